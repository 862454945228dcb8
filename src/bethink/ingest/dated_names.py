"""The date in a file's name, as daily notes, minutes and scans have it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from pathlib import PurePath
from unicodedata import normalize

from bethink.readers.metadata import in_local_zone

_MONTHS = (
    "january jan januar janvier enero gennaio janeiro januari января ocak",
    "february feb februar février febrero febbraio fevereiro februari февраля şubat",
    "march mar märz mars marzo março maart марта mart",
    "april apr avril abril aprile апреля nisan",
    "may mai mayo maggio maio mei мая mayıs",
    "june jun juni juin junio giugno junho июня haziran",
    "july jul juli juillet julio luglio julho июля temmuz",
    "august aug août agosto augustus августа ağustos",
    "september sep sept septembre septiembre settembre setembro сентября eylül",
    "october oct oktober okt octobre octubre ottobre outubro октября ekim",
    "november nov novembre noviembre novembro ноября kasım",
    "december dec dezember dez décembre diciembre dicembre dezembro декабря aralık",
)
_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_YEAR, _GAP = r"(?P<year>(?:19|20)\d\d)", r"(?:[-–_., ]|de\b){0,4}"
_DAY, _NAME = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", rf"(?<![^\W\d_])(?P<month>{'|'.join(_NUMBERS)})"
_FORMS = (
    rf"{_YEAR}(?P<gap>[-–_. ])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",
    rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:[0-2]\d[0-5]\d(?:[0-5]\d)?)?",
    rf"{_YEAR}[年년] ?(?P<month>\d\d?)[月월] ?(?P<day>\d\d?)",
    rf"{_DAY}{_GAP}{_NAME}{_GAP}{_YEAR}",
    rf"{_NAME}{_GAP}{_DAY}(?!\d){_GAP}{_YEAR}",
    rf"{_YEAR}{_GAP}{_NAME}{_GAP}{_DAY}",
    rf"(?P<day>\d\d?)\.(?P<month>\d\d?)\.{_YEAR}",
    rf"(?P<one>\d\d?)(?P<gap>[-–_. ])(?P<other>\d\d?)(?P=gap){_YEAR}",
    rf"(?P<one>\d\d)(?P<other>\d\d){_YEAR}",
)
_IN_FOLDERS = rf"(?:^|/){_YEAR}[-/](?P<month>\d\d?)/(?P<day>\d\d)(?!\d)[^/]*$"


def date_in_name(path: PurePath) -> datetime | None:
    """Also `2026/03/14.md`. A date whose day and month could be swapped (01-02-2026) is not guessed."""
    for parts in _candidates(path):
        if "one" in parts:
            month, day = sorted((int(parts["one"]), int(parts["other"])))
            if month < day <= 12:
                continue
        else:
            month, day = _NUMBERS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
        try:
            return in_local_zone(datetime(int(parts["year"]), month, day))
        except ValueError:
            continue
    return None


def _candidates(path: PurePath) -> Iterator[dict[str, str]]:
    if re.search(_YEAR, whole := path.as_posix()):
        name = normalize("NFKC", path.name).lower()
        for form in _FORMS:
            yield from (match.groupdict() for match in re.finditer(rf"(?<!\d){form}(?!\d)", name))
        yield from (match.groupdict() for match in re.finditer(_IN_FOLDERS, whole))
