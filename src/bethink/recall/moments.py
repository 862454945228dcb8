"""Reads `since` and `until`: a date, a time, an age, or a word such as `yesterday`."""

from __future__ import annotations

import calendar
import re
from datetime import UTC, date, datetime, timedelta

from bethink.api.options import Moment

_DAY = timedelta(days=1)
_UNITS = {
    name: length
    for names, length in (
        ("min mins minute minutes", timedelta(minutes=1)),
        ("h hr hrs hour hours", timedelta(hours=1)),
        ("d day days", _DAY),
        ("w wk wks week weeks", 7 * _DAY),
        ("mo month months", 30 * _DAY),
        ("y yr yrs year years", 365 * _DAY),
    )
    for name in names.split()
}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def period(value: Moment, now: datetime) -> tuple[datetime, int]:
    """Its start and, unless it is an instant, its length in days. Without a zone it is local, as `now` is."""
    text = value.isoformat() if isinstance(value, date) else str.strip(value)
    words = " ".join(re.split(r"[\s_.-]+", text.lower()))
    if (age := re.fullmatch(r"(\d+|an?(?= )) ?([a-z]+)(?: ago)?", text.lower())) and age[2] in _UNITS:
        return now.astimezone(UTC) - (int(age[1]) if age[1].isdigit() else 1) * _UNITS[age[2]], 0
    if named := _named(words, now):
        return named
    if parts := re.fullmatch(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?", text):
        year, month, day = (int(part or 1) for part in parts.groups())
        first = datetime(year, month, day)
        return (first, 1) if parts[3] else _month(first) if parts[2] else _year(first)
    return datetime.fromisoformat(text), 0


def _named(words: str, now: datetime) -> tuple[datetime, int] | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    monday, first = today - today.weekday() * _DAY, today.replace(day=1)
    if (day := words.removeprefix("last ")) in _WEEKDAYS:
        back = (today.weekday() - _WEEKDAYS.index(day)) % 7
        return today - (back or 7 * (day != words)) * _DAY, 1
    return {
        "now": (now, 0),
        "today": (today, 1),
        "yesterday": (today - _DAY, 1),
        "this week": (monday, 7),
        "last week": (monday - 7 * _DAY, 7),
        "this month": _month(first),
        "last month": _month((first - _DAY).replace(day=1)),
        "this year": _year(first.replace(month=1)),
        "last year": _year(first.replace(year=first.year - 1, month=1)),
    }.get(words)


def _month(first: datetime) -> tuple[datetime, int]:
    return first, calendar.monthrange(first.year, first.month)[1]


def _year(first: datetime) -> tuple[datetime, int]:
    return first, 365 + calendar.isleap(first.year)
