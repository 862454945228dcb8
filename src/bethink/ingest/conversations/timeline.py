"""A session's taint at each point of its log: the join of what the log has shown and what was stored."""

from __future__ import annotations

import math
import time as clock
from dataclasses import dataclass

from bethink.core.taint import UNTAINTED, Taint
from bethink.store.tables.exposure import Exposure

# Records of one moment can reach a log out of order.
_JITTER_SECONDS = 5.0


@dataclass(slots=True)
class Timeline:
    """Within a log, order counts for more than time: many turns can share one, and clocks can go back."""

    resumed_with: Taint = UNTAINTED  # what the log had shown where this reading took it up
    before: Taint | None = None  # what logs showed ahead of the turns that were already stored
    shown: Taint = UNTAINTED  # what this reading has shown so far

    def begin(self, exposure: Exposure, *, has_turns: bool) -> None:
        if self.before is None:
            self.before = Taint()
            for rise in exposure.rises:
                if rise.in_own_log and has_turns:
                    self.before |= exposure.of(rise)

    def at(self, time: float, exposure: Exposure) -> Taint:
        return exposure.before(time) | self.shown

    def among_stored_turns(self, time: float, exposure: Exposure) -> Taint:
        # A log rounds its times down, so a turn can seem older than a rise that a hook reported just before it.
        latest = time + (1 if time.is_integer() else 0.001)
        return exposure.reported_before(latest) | self.at(time, exposure) | self.resumed_with

    def of_new_turn(self, time: float, previous: float | None, exposure: Exposure) -> Taint:
        """Once the clock has gone back, a turn's time cannot show that it came before what was reported."""
        newest = exposure.rises[-1].time if exposure.rises else -math.inf
        if time < (previous or time) - _JITTER_SECONDS or newest > clock.time() + _JITTER_SECONDS:
            self.shown |= exposure.reported_before(math.inf)
        self.shown |= self.among_stored_turns(time, exposure)
        return self.shown | (self.before or Taint())
