import json
from importlib import resources
from pathlib import Path

from bethink.harnesses.hermes.home import home
from bethink.harnesses.settings.entries import Member, Table
from bethink.harnesses.settings.files import OwnFile, SettingsFile
from bethink.harnesses.settings.launcher import Launcher, is_our_server
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup
from bethink.harnesses.settings.yaml_text import YamlText

_MANIFEST = f"name: {NAME}\ndescription: Briefs each session from bethink's memory, and reports what it reads.\n"


def setup(launcher: Launcher) -> Setup:
    root = Path(home())
    plugin = {
        "installation.json": json.dumps({"command": launcher.words}).encode() + b"\n",
        "plugin.yaml": _MANIFEST.encode(),
        "__init__.py": (resources.files(__package__) / "plugin.py").read_bytes(),
    }
    server = Table(("mcp_servers", NAME), launcher.mcp_server(), is_our_server)
    # The folder also holds Hermes itself, so each database is a collection. The first stop adds one that is new.
    databases = [path for path in (root / "state.db", *sorted(root.glob("profiles/*/state.db"))) if path.is_file()]
    return Setup(
        "Hermes Agent",
        [
            *(OwnFile(root / "plugins" / NAME / file, content) for file, content in plugin.items()),
            SettingsFile(root / "config.yaml", YamlText, [server, Member(("plugins", "enabled"), NAME)]),
        ],
        [LogFolder("hermes", path, ()) for path in databases],
        "Start a new Hermes session. If its gateway runs: hermes gateway restart",
        programs=["hermes-agent"],
        traces=[root / "state.db", root / "SOUL.md"],
    )
