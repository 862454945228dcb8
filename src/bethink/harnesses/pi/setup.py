from pathlib import Path

from bethink.harnesses.pi.sessions import log_folder, root
from bethink.harnesses.plugins.files import plugin_files
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup


def setup(launcher: Launcher) -> Setup:
    folder, logs = Path(root()).absolute(), Path(log_folder()).absolute()
    return Setup(
        "pi",
        plugin_files("pi", folder / "extensions" / NAME, launcher),
        [LogFolder("pi", logs, ("*.jsonl",))],
        "Start pi, or type /reload in it.",
        traces=[logs, folder / "settings.json", folder / "auth.json"],
    )
