"""What a session had read by each moment, as the taint of what it wrote then."""

from __future__ import annotations

from bisect import bisect_left, bisect_right

from bethink.core.taint import Taint, session_source
from bethink.core.trust import STRICTEST
from bethink.store.database import Transaction
from bethink.store.tables import sessions
from bethink.store.tables.sessions import StoredLabelChange


class Exposure:
    def __init__(self, db: Transaction, session_id: int) -> None:
        is_damaged = sessions.is_damaged(db, session_id)
        self.rises = [] if is_damaged else sessions.rises(db, session_id)
        self._times = [rise.time for rise in self.rises]
        self._reported = [rise.time for rise in self.rises if not rise.in_own_log]
        self._taints = [Taint.of(STRICTEST) if is_damaged else Taint()]
        for rise in self.rises:
            last = self._taints[-1]
            sources = frozenset([session_source(session_id, rise.time)]) if rise.is_reading else last.sources
            self._taints.append(Taint(max(last.sensitivity, rise.labels.sensitivity), sources))
        self._reported_taints = [Taint()]
        for rise in (rise for rise in self.rises if not rise.in_own_log):
            self._reported_taints.append(self._reported_taints[-1] | self.of(rise))

    @property
    def whole(self) -> Taint:
        return self._taints[-1]

    def by(self, time: float) -> Taint:
        return self._taints[bisect_right(self._times, time)]

    def before(self, time: float) -> Taint:
        return self._taints[bisect_left(self._times, time)]

    def of(self, rise: StoredLabelChange) -> Taint:
        """What a rise that is stored, or that adds nothing to those, means for the words after it."""
        return Taint(rise.labels.sensitivity, self.by(rise.time).sources if rise.is_reading else frozenset())

    def reported_before(self, time: float) -> Taint:
        """What hooks, calls and relatives had told of."""
        return self._reported_taints[bisect_left(self._reported, time)]
