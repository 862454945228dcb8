"""Threads take turns at work that is mostly Python, first come first served.

Python runs one thread at a time, and changes to another at each SQLite row and most NumPy calls. Sixteen searches at
once therefore take several times as long as sixteen in a row. A turn guards no data. One that lasts too long ends by
itself, so a thread that blocks in its turn holds up nobody for long, and turns cannot deadlock.
"""

from __future__ import annotations

import heapq
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

_LONGEST_SECONDS = 0.25
_SLICE_SECONDS = 0.01  # of long work, while others wait
_HEAD_START_SECONDS = 30.0  # of urgent work. It has a limit, so that the rest is never put off for ever.


class _Ticket:
    """A thread's place in the line: the lower, the sooner."""

    def __init__(self, *, urgent: bool) -> None:
        self.is_urgent = urgent
        self.place = time.monotonic() - urgent * _HEAD_START_SECONDS
        self.called = threading.Lock()  # released when its turn has come

    def __lt__(self, other: _Ticket) -> bool:
        return self.place < other.place


class _Line:
    def __init__(self, *, expires: bool = True) -> None:
        self._expires = expires
        self._lock = threading.RLock()  # A signal's handler, or garbage that is collected, may make a call.
        self.waiting: list[_Ticket] = []
        self._holder: _Ticket | None = None
        self._since = 0.0

    @property
    def is_free(self) -> bool:
        return self._holder is None

    @property
    def seconds_held(self) -> float:
        return time.monotonic() - self._since

    def enter(self, ticket: _Ticket) -> None:
        ticket.called.acquire(blocking=False)
        with self._lock:
            heapq.heappush(self.waiting, ticket)
        while True:
            with self._lock:
                if self.is_free or (self._expires and self.seconds_held >= _LONGEST_SECONDS):
                    self._call_next()
            seconds = max(0.001, _LONGEST_SECONDS - self.seconds_held) if self._expires else -1
            if ticket.called.acquire(timeout=seconds):
                return

    def leave(self, ticket: _Ticket) -> None:
        with self._lock:
            if self._holder is ticket:
                self._call_next()
            elif ticket in self.waiting:  # Its wait was interrupted.
                self.waiting.remove(ticket)
                heapq.heapify(self.waiting)

    def _call_next(self) -> None:
        self._holder, self._since = heapq.heappop(self.waiting) if self.waiting else None, time.monotonic()
        if self._holder:
            self._holder.called.release()


class _Own(threading.local):
    ticket: _Ticket | None = None


_line, _own = _Line(), _Own()


def _start_afresh() -> None:
    """A forked child has none of the threads that were waiting."""
    global _line
    _line = _Line()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)


@contextmanager
def taken(*, urgent: bool = False) -> Iterator[None]:
    """Wait for a turn, unless this thread has one or Python has no such limit. `urgent` is for work with a deadline."""
    if _own.ticket or not getattr(sys, "_is_gil_enabled", lambda: True)():
        yield
        return
    ticket = _own.ticket = _Ticket(urgent=urgent)
    try:
        _line.enter(ticket)
        yield
    finally:
        _own.ticket = None
        _line.leave(ticket)


@contextmanager
def aside(*, then_first: bool = False) -> Iterator[None]:
    """Let others work while this thread waits for a disk, a lock or a model. It keeps its place in the line.

    `then_first` is for one that comes back holding a lock which the others may need.
    """
    if not (ticket := _own.ticket):
        yield
        return
    _own.ticket = None
    _line.leave(ticket)
    try:
        yield
    finally:
        _own.ticket, place = ticket, ticket.place
        ticket.place = -1.0 * sys.maxsize if then_first else place
        _line.enter(ticket)
        ticket.place = place


class Lock:
    """A true lock, which goes to threads with urgent turns first. They step aside while they wait for it."""

    def __init__(self) -> None:
        self._line = _Line(expires=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        ticket = _Ticket(urgent=bool(_own.ticket and _own.ticket.is_urgent))
        try:
            with nullcontext() if self._line.is_free else aside(then_first=True):
                self._line.enter(ticket)
            yield
        finally:
            self._line.leave(ticket)


def let_others_go() -> None:
    """Long work calls this often, where it holds no lock that a search needs. It goes to the end of the line."""
    if _line.waiting and (ticket := _own.ticket) and _line.seconds_held >= _SLICE_SECONDS:
        _line.leave(ticket)
        ticket.place = time.monotonic()
        _line.enter(ticket)
