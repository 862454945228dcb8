import os

from bethink.harnesses.sessions import Sessions, Shell, folders_of, logs_of


def _shell() -> Shell | None:
    session = os.environ.get("CODEX_THREAD_ID") or None
    is_inside = session or os.environ.get("CODEX_SANDBOX") or os.environ.get("CODEX_SANDBOX_NETWORK_DISABLED")
    logs = logs_of(session, "CODEX_HOME", ".codex", "sessions/*/*/*/rollout-*-{}.jsonl")
    return Shell("codex", session, logs) if is_inside else None


sessions = Sessions(
    _shell,
    shell_rank=0,
    mcp_keys=("callId", "threadId"),
    resume="codex resume {}",
    one_a_log=True,
    log_folders=lambda: folders_of("CODEX_HOME", ".codex", "sessions", "archived_sessions"),
    notes_repository=True,
)
