import os

from bethink.harnesses.sessions import Sessions, Shell


def root() -> str:
    return os.path.expanduser(os.environ.get("PI_CODING_AGENT_DIR") or os.path.join("~", ".pi", "agent"))


def log_folder() -> str:
    return os.path.expanduser(os.environ.get("PI_CODING_AGENT_SESSION_DIR") or os.path.join(root(), "sessions"))


def _shell() -> Shell | None:
    session, log = os.environ.get("PI_SESSION_ID") or None, os.environ.get("PI_SESSION_FILE")
    return Shell("pi", session, (log,) if log else ()) if session or os.environ.get("PI_CODING_AGENT") else None


sessions = Sessions(
    _shell,
    mcp_keys=("", "threadId"),
    mcp_client="pi",
    resume="pi --session {}",
    one_a_log=True,
    log_folders=lambda: (log_folder(),),
)
