"""Logs that are databases whose rows are changed, copied and deleted.

No place in such a log stays put. So a session whose stamp has changed is parsed whole, and compared with what was given
of it before. If it only grew, the rest is given. Otherwise all of it is, and the stored turns are known by their keys.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bethink.harnesses.logs import FileFormat, fields
from bethink.harnesses.logs.events import Cursor, Record
from bethink.harnesses.logs.sqlite import Database, connected
from bethink.harnesses.logs.streams import SQLITE_MAGIC


class Listed(NamedTuple):
    name: str
    stamp: object  # its `repr` differs whenever the session's records would
    parent: str = ""


class Tables(ABC):
    """Turns the rows of one harness's database into records."""

    def __init__(self, database: Database, unread: Counter[str], row_limit: int) -> None:
        self._database = database
        self._unread = unread
        self._row_limit = row_limit

    @staticmethod
    @abstractmethod
    def recognises(database: Database) -> bool: ...

    @abstractmethod
    def sessions(self) -> Iterable[Listed]:
        """The oldest first. This runs at every change to the database, so it must not read the messages' text."""

    @abstractmethod
    def records(self, session: Listed) -> Iterable[Record | None]:
        """From the session's start. A row's copies must have its key, and words still being written must wait."""

    def _fits(self, value: str | bytes) -> bool:
        if len(value) > self._row_limit:
            self._unread["row over limits.transcript_line_mb"] += 1
        return len(value) <= self._row_limit

    def _object(self, value: object) -> fields.Json:
        """A column that holds a JSON object."""
        text = value.decode(errors="replace") if isinstance(value, bytes) else fields.text(value)
        if not text or not self._fits(text):
            return {}
        if not (found := fields.embedded_json(text)) and text.strip() != "{}":
            self._unread["row that is not a JSON object"] += 1
        return found


def database_format(tables: type[Tables]) -> FileFormat:
    def recognises(path: Path, start: bytes) -> bool:
        if start != SQLITE_MAGIC:
            return False
        with connected(path) as database:
            return tables.recognises(database)

    return FileFormat(recognises, partial(DatabaseLog, tables))


class _Place(NamedTuple):
    stamp: str = ""  # empty until the session is read to its end
    records: int = 0
    digest: str = ""  # of those records


class DatabaseLog:
    """A cursor with `only` keeps to that session and its children. `lost` says that rows once read are gone."""

    def __init__(self, tables: type[Tables], path: Path, cursor: Cursor, row_limit: int) -> None:
        self.unread: Counter[str] = Counter()
        self._tables, self._path, self._row_limit = tables, path, row_limit
        self._only: str = cursor.get("only", "")
        self._has_lost: bool = cursor.get("lost", False)
        self._places = {name: _Place(*place) for name, place in cursor.get("places", {}).items()}

    def cursor(self) -> Cursor:
        return {"places": self._places, "only": self._only, "lost": self._has_lost}

    def records(self) -> Iterator[Record | None]:
        with connected(self._path) as database:
            listed = {each.name: each for each in self._tables(database, self.unread, self._row_limit).sessions()}
        for name in self._places.keys() - listed.keys():
            self._has_lost |= self._places.pop(name).records > 0
        for session in listed.values():
            # The stamp is older than the rows, so a change between the two is read again and never missed.
            stamp, place = fields.digest(repr(session.stamp)), self._places.get(session.name, _Place())
            if stamp != place.stamp and self._only in ("", session.name, session.parent):
                yield from self._news(session, place)
                self._places[session.name] = self._places[session.name]._replace(stamp=stamp)
                yield None

    def _news(self, session: Listed, known: _Place) -> Iterator[Record]:
        unread, counted, place = Counter[str](), Counter[str](), _Place()
        news: list[tuple[Record, _Place]] = []
        last, start = None, place
        with connected(self._path) as database:
            for last, mark in _without_copies(self._tables(database, unread, self._row_limit).records(session)):
                place = _Place("", place.records + 1, fields.digest(place.digest, mark))
                news.append((last, place))
                if place.digest == known.digest:
                    news, start, counted = [], place, unread.copy()
        self.unread += unread - counted
        self._has_lost |= start.digest != known.digest
        self._places[session.name] = start
        for record, self._places[session.name] in news:
            yield record
        if last and not news:  # Its title may be new.
            yield replace(last, events=[])


def _without_copies(records: Iterable[Record | None]) -> Iterator[tuple[Record, str]]:
    """Each with a digest. A copy stands later than its original, which would take on what was read in between."""
    seen: set[str] = set()
    for record in filter(None, records):
        if (mark := fields.digest(repr((record.key, record.events, record.labels)))) not in seen:
            seen.add(mark)
            yield record, mark
