"""Waiting for the write lock: for long behind a holder that works, and only for seconds behind one that is stopped."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

LONGEST_WAIT_SECONDS = 120.0
SILENT_SECONDS = 4.0  # A holder that gives no sign of life for so long is taken to be stopped.
STOPPED_ADVICE = "the program that holds its write lock is stopped or idle; resume it or end it, and try again"
BUSY_ADVICE = "other processes have kept it busy for too long; try again"

_PULSE_SECONDS = 0.5


@contextmanager
def showing_life(sign: Callable[[], None]) -> Iterator[None]:
    """Give a sign twice a second for as long as this lasts, however long the work in hand takes."""
    done = threading.Event()

    def pulse() -> None:
        while not done.wait(_PULSE_SECONDS):
            sign()

    thread = threading.Thread(target=pulse, daemon=True)
    try:
        thread.start()
    except RuntimeError:  # No thread is to be had under a tight memory cap, or at exit. The write matters more.
        yield
        return
    try:
        yield
    finally:
        done.set()
        thread.join()
