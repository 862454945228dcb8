"""Writes a set's logs again as they grew, so that each prompt meets only its own past."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bethink.api.types.sync import Progress
from bethink.engine import Engine
from bethink.eval.coding_sets import CodingSet, Prompt
from bethink.eval.raw_logs import RawLog, time_of
from bethink.eval.scratch import add, require_indexed


class GrowingLogs:
    def __init__(self, logs: Sequence[RawLog], folder: Path) -> None:
        folder.mkdir(parents=True)
        self._unwritten = {folder / log.name: _timed_lines(log) for log in logs}

    def grow(self, until: float) -> None:
        """Append to each copy up to its first line of that time or later."""
        for path, lines in self._unwritten.items():
            if lines and lines[0][0] < until:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as copy:
                    while lines and lines[0][0] < until:
                        copy.write(lines.popleft()[1])


def replay(
    engine: Engine, coding: CodingSet, folder: Path, on_progress: Callable[[Progress], None] = lambda _: None
) -> Iterator[Prompt]:
    """Each prompt, while the engine holds what came before it. At the end it holds everything.

    The copies grow in `folder`, which must not exist yet.
    """
    logs = GrowingLogs(coding.logs, folder)
    for done, prompt in enumerate(coding.prompts):
        on_progress(Progress("replaying", done, len(coding.prompts)))
        logs.grow(prompt.time)
        add(engine, folder, on_progress)
        yield prompt
    logs.grow(math.inf)
    require_indexed(engine, add(engine, folder, on_progress))


def submit(engine: Engine, prompt: Prompt, folder: Path) -> str:
    """What the prompt's hook injects. `folder` is that of the replay."""
    event = {"harness": prompt.log.harness, "sessionKey": prompt.session, "userMessage": prompt.text}
    event |= {"project": prompt.log.project or "", "transcriptPath": str(folder / prompt.log.name)}
    return engine.hooks.handle("user-prompt-submit", event)["inject"] or ""


def _timed_lines(log: RawLog) -> deque[tuple[float, bytes]]:
    """A line without a time goes with the one before it, or at the start with the first that has one."""
    found = [(time_of(record), line) for line, record in log.lines()]
    time = next((stated for stated, _ in found if stated is not None), -math.inf)
    timed: deque[tuple[float, bytes]] = deque()
    for stated, line in found:
        time = time if stated is None else stated
        timed.append((time, line))
    return timed
