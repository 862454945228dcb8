import glob
import os

from bethink.harnesses.sessions import Sessions, Shell, folders_of


def data_folder() -> str:
    return folders_of("XDG_DATA_HOME", os.path.join(".local", "share"), "opencode")[0]


def _shell() -> Shell | None:
    session = os.environ.get("OPENCODE_SESSION_ID") or None
    if not (session or os.environ.get("OPENCODE") == "1"):
        return None
    pattern = glob.escape(os.environ.get("OPENCODE_DB", "")) or "opencode*.db"
    logs = glob.glob(os.path.join(glob.escape(data_folder()), pattern)) if session else ()
    return Shell("opencode", session, tuple(logs))


sessions = Sessions(
    _shell,
    mcp_keys=("", "threadId"),
    mcp_client="opencode",
    resume="opencode --session {}",
    log_folders=lambda: (data_folder(),),
)
