import os
import re

from bethink.harnesses.hermes.home import home
from bethink.harnesses.sessions import Sessions, Shell

_OWN_MEMORY = re.compile(r"[/\\]memories[/\\](?:MEMORY|USER)\.md$")


def _shell() -> Shell | None:
    session = os.environ.get("HERMES_SESSION_ID") or None
    logs = (os.path.join(home(), "state.db"),) if session else ()
    return Shell("hermes", session, logs) if session or os.environ.get("HERMES_AGENT") == "true" else None


def _is_loaded_at_start(path: str, log: str, folders: list[str]) -> bool:
    its_home = os.path.realpath(os.path.dirname(log) or home())
    return bool(_OWN_MEMORY.search(path)) and os.path.dirname(os.path.dirname(path)) == its_home


sessions = Sessions(
    _shell,
    resume="hermes --resume {}",
    is_own_memory=lambda path: bool(_OWN_MEMORY.search(path)),
    is_loaded_at_start=_is_loaded_at_start,
)
