"""Where the reading of a log stands in each of its sessions. The latest are saved with the log's cursor."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from bethink.core.taint import Taint
from bethink.core.trust import Sensitivity
from bethink.ingest.conversations.timeline import Timeline

_MOST_SAVED = 20


@dataclass(slots=True)
class Bookmark:
    timeline: Timeline = field(default_factory=Timeline)
    last_turn: str = ""  # the id of the last turn that was passed or stored
    is_among_stored: bool = False  # the last turn of the spine was stored already
    is_after_forgotten: bool = False  # or it was forgotten
    has_own_turn: bool = False  # the session has kept a turn of the spine up to here

    @property
    def is_all_forgotten(self) -> bool:
        """Forgetting a session leaves only its turns' ids, and what it says afterwards is kept again."""
        return self.is_after_forgotten and not self.has_own_turn


class Bookmarks:
    def __init__(self, saved: Mapping[str, Any]) -> None:
        self._by_session = {
            int(session_id): Bookmark(Timeline(Taint(Sensitivity(shown[0]), frozenset(shown[1:]))), *rest)
            for session_id, (shown, *rest) in saved.items()
        }

    def of(self, session_id: int) -> Bookmark:
        bookmark = self._by_session[session_id] = self._by_session.pop(session_id, Bookmark())
        return bookmark

    @property
    def is_in_forgotten_session(self) -> bool:
        return any(bookmark.is_all_forgotten for _, bookmark in self._latest()[-1:])

    def saved(self) -> dict[str, Any]:
        return {
            str(session_id): [
                _listed(each.timeline.resumed_with | each.timeline.shown),
                *(each.last_turn, each.is_among_stored, each.is_after_forgotten, each.has_own_turn),
            ]
            for session_id, each in self._latest()
        }

    def _latest(self) -> list[tuple[int, Bookmark]]:
        return list(self._by_session.items())[-_MOST_SAVED:]


def _listed(taint: Taint) -> list[object]:
    return [int(taint.sensitivity), *sorted(taint.sources)]
