"""The plugin that the owner can install from the repository's marketplace, in place of a set-up."""

from contextlib import suppress
from pathlib import Path

from bethink.harnesses.settings.files import data_in
from bethink.harnesses.settings.json_text import JsonText
from bethink.harnesses.settings.setup import NAME


def program(root: Path) -> tuple[str, ...]:
    """What it runs, if it is enabled for the user."""
    with suppress(AttributeError, LookupError, TypeError):
        for name, is_enabled in data_in(root / "settings.json", JsonText)["enabledPlugins"].items():
            if is_enabled and name.partition("@")[0] == NAME:
                installed = data_in(root / "plugins" / "installed_plugins.json", JsonText)["plugins"][name]
                return "sh", str(Path(installed[0]["installPath"], "run.sh"))
    return ()
