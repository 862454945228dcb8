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
from bethink.workspace.daemon_address import Address

_SECONDS_TO_STOP = 30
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
                raise _in_the_way(workspace) from None
            # It has the lock open, or has just answered the knock, so the number is still its own.
            if (address := _lock_holder(workspace) or daemon_address.find(workspace)) and address.pid not in told:
                told.add(address.pid)
                with contextlib.suppress(ProcessLookupError):
                    os.kill(address.pid, signal.SIGTERM)
                    if hasattr(signal, "SIGCONT"):
                        os.kill(address.pid, signal.SIGCONT)  # A stopped process acts on nothing else.
    try:
        yield bool(told)
    finally:
        lock.release()


def silent(workspace: Path) -> Address | None:
    """For when none answers: the daemon that lives all the same, as its lock shows."""
    address = daemon_address.published(workspace)
    return address if address and _is_held(workspace) else None


def _lock_holder(workspace: Path) -> Address | None:
    """Only Linux shows which files a process has open."""
    if address := daemon_address.published(workspace):
        for descriptor in Path(f"/proc/{address.pid}/fd").glob("*"):
            with contextlib.suppress(OSError):
                if address.pid != os.getpid() and descriptor.samefile(daemon_address.path_of(workspace, "lock")):
                    return address
    return None


def _in_the_way(workspace: Path) -> DaemonError:
    if address := daemon_address.published(workspace):
        return DaemonError(f"the daemon has not stopped: end process {address.pid} yourself")
    return DaemonError("a daemon or another restore is using the workspace: end it, and try again")


def check(workspace: Path) -> Finding:
    if address := daemon_address.find(workspace, _SECONDS_TO_ANSWER):
        return Finding("daemon", "ok", f"running at {address.url} (process {address.pid})")
    if (address := silent(workspace)) is None:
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
