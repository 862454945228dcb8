"""Looks for input on which a parser takes more than linear time, by repeating a piece of a seed."""

import time

from fuzz.mutation import PIECE

_BYTES = 4000
_FACTOR = 4
_TOO_QUICK_TO_TELL = 0.004  # seconds


def superlinear_input(target, rng):
    """One try. The time has to grow well beyond the size twice in a row, which noise seldom makes it do."""
    pieces = PIECE.findall(rng.choice(target.seeds))
    start = rng.randrange(len(pieces))
    end = start + rng.choice([1, 1, 2, 2, 3, 4, 6, 10])
    before, unit, after = b"".join(pieces[:start]), b"".join(pieces[start:end]), b"".join(pieces[end:])
    if rng.random() < 0.3:
        unit = unit[-1:]
    if rng.random() < 0.5 and not before.startswith((b"{", b"[")):
        after = b""  # so that what was opened is never closed
    previous = 0.0
    for step in range(3):
        data = before + unit * (_BYTES * _FACTOR**step // len(unit) + 1) + after
        started = time.process_time()
        target.check(data)
        seconds = time.process_time() - started
        if step and (seconds < _TOO_QUICK_TO_TELL or seconds < 2 * _FACTOR * previous):
            return None
        previous = seconds
    return data
