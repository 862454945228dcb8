"""A date or a time that names no zone is the owner's local one."""

from __future__ import annotations

from datetime import UTC, date, datetime


def local_seconds(clock: datetime) -> float:
    """Seconds since 1970 of a time, in this machine's zone unless it has one."""
    try:
        return clock.timestamp()
    except (OSError, OverflowError, ValueError):  # before 1970 on Windows, and at the calendar's two ends
        return clock.replace(tzinfo=clock.tzinfo or UTC).timestamp()


def local_day(moment: datetime) -> date:
    try:
        return moment.astimezone().date()
    except (OSError, OverflowError, ValueError):
        return moment.date()
