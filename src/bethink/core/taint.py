"""Why a text has its labels. Whether it is untrusted follows from its sources, and from what the owner vouches for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from bethink.core.trust import Labels, Sensitivity

# A source is a host, a repository, `mcp:SERVER`, `tool:NAME`, `file:PATH`, a `session_source`, or one of these three.
UNKNOWN = ""
UNRECORDED = "?"  # in a catalog of format 1, until the session's log has been read again
BY_HEADER = "!"  # a note's header says that it is untrusted
NAMELESS = (UNKNOWN, UNRECORDED, BY_HEADER)
UNKNOWN_NAME = "unknown"  # what the owner is shown for any of them

FILE, NOTE, SESSION = "file:", "note:", "session:"


def session_source(session_id: int, until: float) -> str:
    """Stands for all that a session had read by a time."""
    return f"@{session_id}:{until!r}"


def session_in(source: str) -> tuple[int, float] | None:
    if not source.startswith("@"):
        return None
    session_id, _, until = source[1:].partition(":")
    return int(session_id), float(until)


@dataclass(frozen=True, slots=True)
class Taint:
    """A class, and the sources that may have shaped a text, vouched for or not."""

    sensitivity: Sensitivity = Sensitivity.PUBLIC
    sources: frozenset[str] = frozenset()

    @classmethod
    def of(cls, labels: Labels, source: str = UNKNOWN) -> Taint:
        return cls(labels.sensitivity, frozenset([source] if labels.untrusted else []))

    def __or__(self, other: Taint) -> Taint:
        if other.sensitivity <= self.sensitivity and other.sources <= self.sources:
            return self
        both = self.sources | other.sources
        return Taint(max(self.sensitivity, other.sensitivity), _without_implied(both) if len(both) > 1 else both)

    @property
    def is_restricted(self) -> bool:
        """Whether a file that is written with it has to be remembered."""
        return bool(self.sources) or self.sensitivity is Sensitivity.SECRET


UNTAINTED = Taint()


def _without_implied(sources: Iterable[str]) -> frozenset[str]:
    """What a session had read by a later time includes what it had read before."""
    latest: dict[int, float] = {}
    named = []
    for source in sources:
        if session := session_in(source):
            latest[session[0]] = max(session[1], latest.get(session[0], session[1]))
        else:
            named.append(source)
    return frozenset([*named, *(session_source(*each) for each in latest.items())])
