import os

from bethink.harnesses.sessions import Sessions, Shell

sessions = Sessions(
    # "tui-local" is a command that the owner typed.
    shell=lambda: None if os.environ.get("OPENCLAW_SHELL", "") in ("", "tui-local") else Shell("openclaw", None),
    mcp_keys=("callId", "threadId"),
    mcp_client="openclaw",
    resume="openclaw agent --session-id {} --message Continue",
    resumes_in_folder=False,
)
