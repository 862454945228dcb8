from pathlib import Path

from bethink.harnesses.cline.sessions import data_folder, log_folder
from bethink.harnesses.plugins.files import plugin_files
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.settings.setup import NAME, LogFolder, Setup, folder_in

_EDITORS = {"vscode": "Code", "insiders": "Code - Insiders", "vscodium": "VSCodium"}


def setup(launcher: Launcher) -> Setup:
    root, data = folder_in("CLINE_DIR") or Path.home() / ".cline", Path(data_folder()).absolute()
    older = [
        LogFolder(name, folder, ("api_conversation_history.json",))
        for name, folder in ({"cline-tasks": data / "tasks"} | _tasks_in_editors()).items()
        if folder.is_dir()
    ]
    return Setup(
        "Cline",
        plugin_files("cline", root / "plugins" / NAME, launcher),
        [LogFolder("cline", Path(log_folder()).absolute(), ("*.messages.json",)), *older],
        "Start a new session of Cline.",
        programs=["cline"],
        traces=[data, *(each.folder for each in older)],
    )


def _tasks_in_editors() -> dict[str, Path]:
    home = Path.home()
    places = (
        folder_in("XDG_CONFIG_HOME") or home / ".config",
        home / "Library/Application Support",
        folder_in("APPDATA"),
    )
    return {
        f"cline-{name}": tasks
        for place in filter(None, places)
        for name, editor in _EDITORS.items()
        if (tasks := place / editor / "User/globalStorage/saoudrizwan.claude-dev/tasks").is_dir()
    }
