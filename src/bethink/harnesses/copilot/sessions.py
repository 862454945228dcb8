import os

from bethink.harnesses.copilot.hook import log_of, root
from bethink.harnesses.sessions import Sessions, Shell

_UUID_LENGTH = 36


def _shell() -> Shell | None:
    """A subagent's shell has an id that neither the hooks nor the log ever name, so it counts as having none."""
    session = os.environ.get("COPILOT_AGENT_SESSION_ID", "")
    if log := log_of(session):
        return Shell("copilot", session, (log,))
    return Shell("copilot", None) if session or os.environ.get("COPILOT_CLI") == "1" else None


sessions = Sessions(
    _shell,
    resume="copilot --resume {}",
    log_folders=lambda: (os.path.join(root(), "session-state"),),
    subagent_name=lambda session, agent: agent if len(agent) == _UUID_LENGTH else f"{session}/agent-{agent}",
)
