"""A session's label at each point of its log: the stricter of what the log has shown and what was stored."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.store.sessions import StoredRise
from bethink.trust import UNLABELLED, Labels, strictest


@dataclass(slots=True)
class Timeline:
    """Within a log, order counts for more than time: many turns can share one, and clocks can go back."""

    before: Labels  # what logs showed ahead of the turns that were already stored
    shown: Labels = UNLABELLED  # what this reading has shown so far

    @classmethod
    def starting(cls, rises: list[StoredRise], *, has_turns: bool) -> Timeline:
        return cls(strictest(rise.labels for rise in rises if rise.in_own_log and has_turns))

    def label_at(self, time: float, rises: list[StoredRise]) -> Labels:
        return strictest((rise.labels for rise in rises if rise.time < time), self.shown)

    def label_of_new_turn(self, time: float, rises: list[StoredRise]) -> Labels:
        # A log rounds its times down, so a turn can seem older than a rise that a hook reported just before it.
        latest = time + (1 if time.is_integer() else 0.001)
        reported = (rise.labels for rise in rises if not rise.in_own_log and rise.time < latest)
        return strictest(reported, self.label_at(time, rises) | self.before)
