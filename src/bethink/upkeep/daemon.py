"""A workspace's daemon, as upkeep has to deal with it."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from bethink import __version__
from bethink.api.types.upkeep import Finding
from bethink.core.errors import DaemonError
from bethink.workspace import daemon_address

_SECONDS_TO_STOP = 60
_SECONDS_TO_ANSWER = 5


@contextlib.contextmanager
def kept_away(workspace: Path) -> Iterator[bool]:
    """Stop the daemon, and let none start until this ends. Gives whether one was running."""
    daemon_address.make_folder(workspace)
    lock, deadline, told = _lock(workspace), time.monotonic() + _SECONDS_TO_STOP, set[int]()
    while not lock.is_locked:
        try:
            lock.acquire(timeout=0.1)
        except Timeout:
            if time.monotonic() > deadline:
                raise DaemonError("a daemon or another restore is using the workspace: end it, and try again") from None
            if (address := daemon_address.find(workspace)) and address.pid not in told:
                told.add(address.pid)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(address.pid, signal.SIGTERM)  # It has just answered the knock, so the number is its own.
    try:
        yield bool(told)
    finally:
        lock.release()


def check(workspace: Path) -> Finding:
    if address := daemon_address.find(workspace, _SECONDS_TO_ANSWER):
        return Finding("daemon", "ok", f"running at {address.url} (process {address.pid})")
    address = daemon_address.published(workspace)
    if address is None or not _is_held(workspace):
        return Finding("daemon", "remark", "not running; it starts by itself when an agent needs it")
    problem = "does not answer" if address.version == __version__ else f"is release {address.version}"
    return Finding(
        "daemon", "fault", f"the daemon {problem}", f"end process {address.pid}; a new one starts when needed"
    )


def _is_held(workspace: Path) -> bool:
    try:
        with _lock(workspace).acquire(timeout=1):
            return False
    except Timeout:
        return True


def _lock(workspace: Path) -> FileLock:
    return FileLock(daemon_address.path_of(workspace, "lock"))
