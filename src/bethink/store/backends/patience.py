"""Waiting for the write lock: for long behind a holder that works, and only for seconds behind one that is stopped."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

LONGEST_WAIT_SECONDS = 120.0
SILENT_SECONDS = 4.0  # A holder that gives no sign of life for so long is taken to be stopped.
STOPPED_ADVICE = "the program that holds its write lock is stopped or idle; resume it or end it, and try again"
BUSY_ADVICE = "other processes have kept it busy for too long; try again"

_PULSE_SECONDS = 0.5


class _Pulse(threading.Thread):
    def __init__(self, sign: Callable[[], None]) -> None:
        super().__init__(daemon=True)
        self._sign, self.done = sign, threading.Event()

    def run(self) -> None:
        self._sign()
        while not self.done.wait(_PULSE_SECONDS):
            self._sign()


class _Writes:
    """Most writes end before a sign is due. So one thread watches them all, and gives a pulse to those that last."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._signs: dict[object, Callable[[], None]] = {}
        self._pulses: dict[object, _Pulse] = {}
        self._is_watched = False

    def begin(self, write: object, sign: Callable[[], None]) -> None:
        # No thread is to be had under a tight memory cap, or at exit. The write matters more.
        with self._lock, suppress(RuntimeError):
            self._signs[write] = sign
            if not self._is_watched:
                threading.Thread(target=self._watch, daemon=True).start()
                self._is_watched = True

    def end(self, write: object) -> None:
        with self._lock:
            self._signs.pop(write, None)
            pulse = self._pulses.pop(write, None)
        if pulse:
            pulse.done.set()
            pulse.join()

    def _watch(self) -> None:
        while True:
            time.sleep(_PULSE_SECONDS)
            with self._lock, suppress(RuntimeError):
                if not self._signs:
                    self._is_watched = False
                    return
                for write in self._signs.keys() - self._pulses.keys():
                    (pulse := _Pulse(self._signs[write])).start()
                    self._pulses[write] = pulse


_writes = _Writes()

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Writes.__init__(_writes))


@contextmanager
def showing_life(sign: Callable[[], None]) -> Iterator[None]:
    """Give a sign twice a second for as long as this lasts, however long the work in hand takes."""
    write = object()
    try:
        _writes.begin(write, sign)
        yield
    finally:
        _writes.end(write)
