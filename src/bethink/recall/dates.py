"""Finds the time that a question is about: "last week", "in May 2023", "before the 14th", "2023年5月".

Days are the owner's local ones.
"""

# ruff: noqa: SIM905
from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from bethink.core.local_time import local_seconds

DAY = 86_400.0
_YEARS_BACK = 10  # "in May" is any May
_MONTHS = "january february march april may june july august september october november december".split()
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = {"a": 1, "an": 1, "a couple of": 2, "a few": 3} | {
    word: count
    for count, word in enumerate("one two three four five six seven eight nine ten eleven twelve".split(), 1)
}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_CHINESE = {"今天": "today", "昨天": "yesterday", "前天": "2 days ago", "本周": "this week", "这周": "this week"}
_CHINESE |= {"上周": "last week", "本月": "this month", "这个月": "this month", "上个月": "last month"}
_CHINESE |= {"今年": "this year", "去年": "last year"}

_MONTH = rf"(?P<month>{'|'.join(_MONTHS)}|sept|{'|'.join(name[:3] for name in _MONTHS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = r"(?P<unit>day|week|month|year)s?"
# By themselves "may", "march" and "2000" are as often something else.
_CUED = "(?:" + "|".join(f"(?<=\\b{cue} )" for cue in "in during since before after until last this".split()) + ")"
_ANY_DATE = rf"\d|day|week|month|year|night|morning|noon|evening|[天周月年]|\b{_MONTH}"
_OPEN_END = r"\b(?:(?P<before>before|prior to)|(?P<until>until|by)|(?P<after>after)|since) (?:the )?$"
_JOINED = r" ?(?:and|to|through|until|-|–) ?(?:the )?"


class Period(NamedTuple):
    """Seconds since 1970, half-open. An open end is infinite."""

    start: float
    end: float


class Dates(NamedTuple):
    periods: tuple[Period, ...] = ()  # any of them may be meant; the likeliest is first
    words: str = ""  # that named them


class _Mention(NamedTuple):
    start: int
    end: int
    periods: list[Period]


def dates_in(text: str, now: float) -> Dates:
    text = " ".join(text.lower().split())
    if not re.search(_ANY_DATE, text):  # which spares most processes the compiling of all forms
        return Dates()
    mentions = sorted(_mentions(text, datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)))
    periods: list[Period] = []
    for previous, mention in zip([None, *mentions], mentions, strict=False):
        if previous and re.fullmatch(_JOINED, text[previous.end : mention.start]):
            periods.insert(0, _spanning(previous, mention))
        elif cue := re.search(_OPEN_END, text[max(0, mention.start - 20) : mention.start]):
            periods.append(_open_ended(mention.periods[0], cue))
        else:
            periods += mention.periods
    return Dates(tuple(periods), " ".join(text[mention.start : mention.end] for mention in mentions))


def _spanning(first: _Mention, second: _Mention) -> Period:
    """In "from May 3 to May 9, 2023" the first date takes its year from the second."""
    last = second.periods[0]
    start = next((period.start for period in first.periods if period.start <= last.start), last.start)
    return Period(start, last.end)


def _open_ended(period: Period, cue: re.Match[str]) -> Period:
    if cue["before"] or cue["until"]:
        return Period(-math.inf, period.start if cue["before"] else period.end)
    return Period(period.end if cue["after"] else period.start, math.inf)


def _mentions(text: str, today: datetime) -> Iterator[_Mention]:
    for pattern, read in _LONGEST_FIRST:
        for match in re.finditer(pattern, text):
            # A shorter form must not find part of this one again, even if this one is no real date.
            text = text[: match.start()] + "\0" * len(match[0]) + text[match.end() :]
            if periods := read(match.groupdict(), today):
                yield _Mention(match.start(), match.end(), periods)


def _days(first: datetime, count: float) -> Period:
    return Period(local_seconds(first), local_seconds(first + timedelta(days=count)))


def _months(year: int, month: int, count: int) -> Period:
    """The month may be out of range: month 0 is the December before."""
    ends = (divmod(year * 12 + month - 1 + step, 12) for step in (0, count))
    return Period(*(local_seconds(datetime(year, month + 1, 1)) for year, month in ends))


def _day_of(year: int, month: int, day: int) -> list[Period]:
    """The month may be out of range, as for `_months`. Empty if it has no such day."""
    year, month = divmod(year * 12 + month - 1, 12)
    first = datetime(year, month + 1, 1) + timedelta(days=day - 1)
    return [_days(first, 1)] if first.month == month + 1 else []


def _calendar(parts: dict[str, str], today: datetime) -> list[Period]:
    name, day = parts.get("month"), parts.get("day")
    if not name:
        return [_months(int(parts["year"]), 1, 12)]
    month = int(name) if name.isdigit() else [full[:3] for full in _MONTHS].index(name[:3]) + 1
    years = [int(parts["year"])] if parts.get("year") else range(today.year, today.year - _YEARS_BACK, -1)
    if not 1 <= month <= 12:
        return []
    periods = [
        each for year in years for each in (_day_of(year, month, int(day)) if day else [_months(year, month, 1)])
    ]
    return [period for period in periods if parts.get("year") or period.start <= local_seconds(today)]


def _day_of_month(parts: dict[str, str], today: datetime) -> list[Period]:
    days = (day for back in range(3) for day in _day_of(today.year, today.month - back, int(parts["day"])))
    return [day for day in days if day.start <= local_seconds(today)][:1]


def _count(parts: dict[str, str]) -> int:
    count = parts["count"] or "1"
    return _COUNTS.get(count) or int(count)


def _ago(parts: dict[str, str], today: datetime) -> list[Period]:
    days = _UNIT_DAYS[parts["unit"]]
    middle = local_seconds(today) + (0.5 - _count(parts) * days) * DAY
    return [Period(middle - days * DAY / 2, middle + days * DAY / 2)]


def _past(parts: dict[str, str], today: datetime) -> list[Period]:
    return [Period(local_seconds(today) - _count(parts) * _UNIT_DAYS[parts["unit"]] * DAY, local_seconds(today) + DAY)]


def _relative(parts: dict[str, str], today: datetime) -> list[Period]:
    back, unit = int(parts["which"] == "last"), parts["unit"]
    monday = today - timedelta(days=today.weekday())
    if unit == "week":
        return [_days(monday - timedelta(weeks=back), 7)]
    if unit == "weekend":
        return [_days(monday + timedelta(days=5 if today.weekday() >= 5 and not back else -2), 2)]
    if unit == "month":
        return [_months(today.year, today.month - back, 1)]
    if unit == "year":
        return [_months(today.year - back, 1, 12)]
    if unit in _WEEKDAYS:
        return [_days(today - timedelta(days=(today.weekday() - _WEEKDAYS.index(unit)) % 7 or 7 * back), 1)]
    return [_days(today - timedelta(days=back), 1)]  # a part of a day


def _named_day(parts: dict[str, str], today: datetime) -> list[Period]:
    return [_days(today - timedelta(days=parts["name"].count("yesterday") + parts["name"].count("before")), 1)]


def _chinese(parts: dict[str, str], today: datetime) -> list[Period]:
    return next(_mentions(_CHINESE[parts["name"]], today)).periods


_Read = Callable[[dict[str, str], datetime], list[Period]]
_LONGEST_FIRST: list[tuple[str, _Read]] = [
    (r"(?<![\w./-])(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)(?:[-/](?P<day>\d\d))?(?![\d-])", _calendar),
    (r"(?<!\d)(?:(?P<year>(?:19|20)\d\d)年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?", _calendar),
    (r"(?<!\d)(?P<year>(?:19|20)\d\d)年", _calendar),
    (rf"\b{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?", _calendar),
    (rf"\b{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"\b{_DAY} (?:of )?{_MONTH}(?! (?:be|have|not)\b)", _calendar),
    (rf"(?:{_CUED}|(?<=\bof )){_MONTH}", _calendar),
    (rf"{_CUED}{_YEAR}", _calendar),
    (r"\bthe (?P<day>\d\d?)(?:st|nd|rd|th)\b(?= ?(?:$|[^\w ]|(?:and|to|about|at|in|on|when)\b))", _day_of_month),
    (rf"\b{_COUNT} {_UNIT} ago\b", _ago),
    (rf"\b(?:past |(?<=in the )last |last (?=\w+ (?:day|week|month|year)s\b))(?:{_COUNT} )?{_UNIT}\b(?! of)", _past),
    (rf"\b(?P<which>last|this|on) (?P<unit>{'|'.join(_WEEKDAYS)})\b", _relative),
    (r"\b(?P<which>last|this) (?P<unit>weekend|week|month|year|night|morning|afternoon|evening)\b(?! of)", _relative),
    (r"\b(?P<name>today|day before yesterday|yesterday)\b", _named_day),
    (f"(?P<name>{'|'.join(_CHINESE)})", _chinese),
]
