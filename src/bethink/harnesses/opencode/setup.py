from pathlib import Path

from bethink.harnesses.opencode.sessions import data_folder
from bethink.harnesses.plugins.files import plugin_files
from bethink.harnesses.settings.files import OwnFile
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in

# OpenCode loads every script in plugins/ as a plugin, so the others lie elsewhere.
_ENTRY = f'export {{ default }} from "../{NAME}/index.js";\n'


def setup(launcher: Launcher) -> Setup:
    root = (folder_in("XDG_CONFIG_HOME") or Path.home() / ".config") / "opencode"
    data = Path(data_folder()).absolute()
    return Setup(
        "OpenCode",
        [*plugin_files("opencode", root / NAME, launcher), OwnFile(root / "plugins" / f"{NAME}.js", _ENTRY.encode())],
        [LogFolder("opencode", data, ("/opencode*.db", "storage/session/*/ses_*.json"))],
        "Start OpenCode again. With 2.x, run `opencode reload` first.",
        programs=["opencode", "opencode2"],
        traces=[data],
    )
