"""The harnesses by name, and the parts that each may have. Every hook imports this, so it must stay light."""

from __future__ import annotations

import importlib

TYPE_CHECKING = False  # Importing `typing` would take as long as all the rest.
if TYPE_CHECKING:
    from bethink.harnesses.hook import HookFormat
    from bethink.harnesses.logs import Logs
    from bethink.harnesses.sessions import Sessions
    from bethink.harnesses.settings.setup import Planner
    from bethink.harnesses.tools import ToolTable

NAMES = ("claude-code", "codex", "openclaw", "gemini", "copilot", "hermes", "cursor", "opencode", "pi", "cline")
# These share their tools' names with each other, and with logs of no known harness. No other may join: a name that
# is safe in it would become safe everywhere.
_POOL = ("claude-code", "codex", "openclaw")
# These run, or import, the hooks in the usual harness's settings. There they are told nothing: they have their own.
BORROWERS = ("cursor", "copilot", "gemini")
# Format 1 took these harnesses' logs for another's. Turns keep those ids, so none is stored twice or unforgotten.
_NAMES_IN_IDS = {"pi": "openclaw"}


class Harness:
    """The part `logs` is the `logs` in its folder's `logs.py`, and so on. One that it lacks is the one beside this."""

    hook: HookFormat
    logs: Logs
    tools: ToolTable
    sessions: Sessions
    setup: Planner | None

    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, part: str) -> object:
        if part not in Harness.__annotations__:
            raise AttributeError(part)
        found = vars(self)[part] = (self.name and _load(f"{self.name}.{part}".replace("-", "_"))) or _load(part)
        return found


def _load(module: str) -> object:
    try:
        return getattr(importlib.import_module(f"{__package__}.{module}"), module.rpartition(".")[2])
    except ModuleNotFoundError as error:
        if error.name != f"{__package__}.{module}":
            raise
        return None


HARNESSES = {name: Harness(name) for name in NAMES}
USUAL = HARNESSES[NAMES[0]]  # Others have copied its hooks and prompts.
_UNKNOWN = Harness("")


def named(name: str | None) -> Harness:
    return HARNESSES.get(name or "", _UNKNOWN)


def name_meant_by(spelling: str) -> str | None:
    """A harness also goes by its title, and by the names of its program and its package."""
    letters = "".join(filter(str.isalnum, spelling.lower())).removeprefix("github").removeprefix("google")
    endings = ("", "cli", "code", "agent", "codingagent")
    stems = {name: name.partition("-")[0] for name in NAMES}
    return next((name for name, stem in stems.items() if letters in [stem + ending for ending in endings]), None)


def name_in_ids(name: str) -> str:
    return _NAMES_IN_IDS.get(name, name)


def is_harness_memory(path: str) -> bool:
    return any(each.sessions.is_own_memory(path) for each in HARNESSES.values())


def pool_of(name: str) -> list[Harness]:
    """The harnesses by whose tools a call in this one's sessions is read."""
    return [HARNESSES[each] for each in ([name] if name in HARNESSES and name not in _POOL else _POOL)]
