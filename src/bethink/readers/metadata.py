"""Titles and dates as files state them."""

from __future__ import annotations

import re
from datetime import UTC, datetime, time

from bethink.core.local_time import local_seconds
from bethink.core.records import to_datetime
from bethink.readers.decoding import storable
from bethink.readers.outline import MAX_HEADING_CHARACTERS

_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)")
_WITH_MONTH_NAME = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")
_PLACEHOLDER = re.compile(
    r"untitled.*|unknown|unspecified|title|\(anonymous\)|(?:word )?document ?\d*|powerpoint presentation"
    r"|microsoft \w+ - .*|.*\.(?:docx?|dvi|pdf|tex|odt|rtf|txt|indd|qxd|pptx?|xlsx?|e?ps)",
    re.IGNORECASE,
)


def clean_name(text: str | None) -> str | None:
    """A title or alias on one line, or None for a blank one."""
    return storable(" ".join((text or "").split(maxsplit=MAX_HEADING_CHARACTERS))[:MAX_HEADING_CHARACTERS]) or None


def stated_title(text: str | None) -> str | None:
    """The title in a file's properties, unless it is the placeholder or file name that a program left there."""
    title = clean_name(text)
    return None if title is None or _PLACEHOLDER.fullmatch(title) else title


def parse_date(text: str | None) -> datetime | None:
    """A date with no zone is local. One whose day and month could be swapped (01/02/2024) is not guessed."""
    date = _parse((text or "").strip(" \t\n[]"))
    if date is None or not 1 < date.year < 9999:  # at either end, a change of zone overflows
        return None
    return date if date.tzinfo else in_local_zone(date)


def in_local_zone(clock: datetime) -> datetime:
    """A bare day becomes its first moment that has the same date in UTC, in which hits show their times."""
    local = to_datetime(local_seconds(clock))
    return max(local, clock.replace(tzinfo=UTC)) if clock.time() == time() else local


def _parse(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if match := _YEAR_FIRST.match(text):
        text, forms = " ".join(match.groups()), ["%Y %m %d"]
    else:
        text, forms = re.sub(r"(?<=\d)(?:st|nd|rd|th)|[,.]", "", text), list(_WITH_MONTH_NAME)
    for form in forms:
        try:
            return datetime.strptime(text, form)
        except ValueError:
            continue
    return None
