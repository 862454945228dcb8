"""A session's label at each point of its log: the stricter of what the log has shown and what was stored."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.core.trust import UNLABELLED, Labels, strictest
from bethink.store.tables.sessions import StoredLabelChange


@dataclass(slots=True)
class Timeline:
    """Within a log, order counts for more than time: many turns can share one, and clocks can go back."""

    resumed_with: Labels = UNLABELLED  # what the log had shown where this reading took it up
    before: Labels | None = None  # what logs showed ahead of the turns that were already stored
    shown: Labels = UNLABELLED  # what this reading has shown so far

    def begin(self, rises: list[StoredLabelChange], *, has_turns: bool) -> None:
        if self.before is None:
            self.before = strictest(rise.labels for rise in rises if rise.in_own_log and has_turns)

    def label_at(self, time: float, rises: list[StoredLabelChange]) -> Labels:
        return strictest((rise.labels for rise in rises if rise.time < time), self.shown)

    def label_among_stored_turns(self, time: float, rises: list[StoredLabelChange]) -> Labels:
        # A log rounds its times down, so a turn can seem older than a rise that a hook reported just before it.
        latest = time + (1 if time.is_integer() else 0.001)
        reported = (rise.labels for rise in rises if not rise.in_own_log and rise.time < latest)
        return strictest(reported, self.label_at(time, rises) | self.resumed_with)

    def label_of_new_turn(self, time: float, rises: list[StoredLabelChange]) -> Labels:
        return self.label_among_stored_turns(time, rises) | (self.before or UNLABELLED)
