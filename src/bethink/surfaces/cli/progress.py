"""Shows long work on stderr, with its rate and the time left."""

from __future__ import annotations

import shutil
import sys
import time

from bethink.api.types.sync import Progress
from bethink.core.closing import Closing

_UNITS = {"reading": "B", "embedding": " passages", "asking": " questions", "replaying": " prompts"}
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_LINES = 5.0


class ProgressDisplay(Closing):
    """A terminal gets one line that is redrawn. A file or a pipe gets a new line every few seconds."""

    def __init__(self) -> None:
        self._redraws = sys.stderr.isatty()
        self._last: dict[str, Progress] = {}
        self._began: dict[str, float] = {}  # by stage, since one may go on after another has cut in
        self._last_event = self._last_shown = time.monotonic()
        self._is_drawn = False

    def update(self, progress: Progress) -> None:
        now, last = time.monotonic(), self._last.get(progress.stage)
        if last is None or not progress.done or last.done > progress.done or last.done >= last.total:
            self._began[progress.stage] = self._last_event if progress.done else now
        self._last[progress.stage], self._last_event = progress, now
        seconds = now - self._began[progress.stage]
        is_due = now - self._last_shown >= (0.1 if self._redraws else _SECONDS_BETWEEN_LINES)
        if is_due and seconds >= _QUIET_SECONDS:
            self._show(progress, seconds)
            self._last_shown = now

    def erase(self) -> None:
        if self._is_drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._is_drawn = False

    close = erase

    def _show(self, progress: Progress, seconds: float) -> None:
        from tqdm import tqdm

        bar = " {bar} " if self._redraws else " "
        line = tqdm.format_meter(
            progress.done,
            progress.total,
            seconds,
            ncols=min(100, shutil.get_terminal_size().columns - 1) if self._redraws else None,
            prefix=progress.stage,
            unit=_UNITS[progress.stage],
            unit_scale=progress.stage == "reading",
            bar_format="{desc}" + bar + "{n_fmt}/{total_fmt}, {rate_noinv_fmt}, {remaining} left",
        )
        print(f"\r{line}\x1b[K" if self._redraws else f"{line}\n", end="", file=sys.stderr, flush=True)
        self._is_drawn = self._redraws
