"""Sessions, sources and places, between the catalog's numbers and the names that a file has for them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bethink.core.records import Location
from bethink.core.redaction import redact
from bethink.core.taint import NAMELESS, UNKNOWN, UNKNOWN_NAME, Taint, session_in, session_source
from bethink.core.trust import UNLABELLED, Labels
from bethink.exchange import lines
from bethink.exchange.lines import SessionName, SessionRead, Source
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints, sessions
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.sessions import SessionRow


def label_keys(labels: Labels) -> dict[str, Any]:
    return {"class": str(labels.sensitivity), "untrusted": labels.untrusted}


def place_of(location: Location) -> lines.Place:
    return lines.Place(**{name: getattr(location, name) for name in lines.Place.model_fields})


def location_of(place: lines.Place) -> Location:
    return Location(**dict(place))


def redacted_place(place: str | None) -> str | None:
    """As in a log, only an address is searched for credentials."""
    return redact(place) if place and "://" in place else place


class Names:
    """For writing."""

    def __init__(self, rows: Iterable[SessionRow]) -> None:
        self.sessions = {row.id: SessionName(harness=row.harness, id=row.name, scope=row.scope) for row in rows}

    def source(self, source: str) -> Source:
        if (read := session_in(source)) and read[0] in self.sessions:
            return SessionRead(session=self.sessions[read[0]], until=read[1])
        return UNKNOWN_NAME if read or source in NAMELESS else source

    def sources(self, sources: Iterable[str]) -> tuple[Source, ...]:
        return tuple(sorted(map(self.source, sources), key=str))


class Numbers:
    """For reading. A session is made when it is first named."""

    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._sessions: dict[SessionName, SessionRow] = {}
        self._exposures: dict[int, Exposure] = {}

    def session(self, name: SessionName) -> SessionRow:
        if name not in self._sessions:
            self._sessions[name] = sessions.find_or_create(self._db, name.harness, name.id, name.scope)
        return self._sessions[name]

    def exposure(self, session_id: int) -> Exposure:
        """Only once every read is stored."""
        if session_id not in self._exposures:
            self._exposures[session_id] = Exposure(self._db, session_id)
        return self._exposures[session_id]

    def source(self, source: Source) -> str:
        if isinstance(source, SessionRead):
            return session_source(self.session(source.session).id, source.until)
        is_nameless = source == UNKNOWN_NAME or source in NAMELESS or source.startswith("@")
        return UNKNOWN if is_nameless else redacted_place(source) or UNKNOWN

    def sources(self, sources: Iterable[Source]) -> frozenset[str]:
        """A session that is not known to have read anything explains no label, so it counts as unknown."""
        named = ((each, session_in(each)) for each in map(self.source, sources))
        return frozenset(
            UNKNOWN if read and not self.exposure(read[0]).by(read[1]).sources else each for each, read in named
        )

    def taint(self, line: lines.Sourced, floor: Labels = UNLABELLED) -> Taint:
        """What the other side has vouched for plays no part: the sources are judged by the vouches given here."""
        sources = self.sources(line.sources)
        is_unexplained = line.untrusted and not (sources or floor.untrusted)
        return Taint(line.labels.sensitivity, frozenset([UNKNOWN]) if is_unexplained else sources)


def joined(own: Taint, other: Taint) -> Taint:
    """A file has one word for the sources without a name. That must not hide which of them a text has here."""
    if not own.sources.isdisjoint(NAMELESS):
        other = Taint(other.sensitivity, other.sources - {UNKNOWN})
    return own | other


def tighten(db: Transaction, wanted: dict[int, tuple[Taint, Labels]]) -> list[int]:
    """By row: a copy's taint, and the labels of the file that held it. Gives the rows whose labels rose."""
    changed = []
    for stored in passage_taints.by_rows(db, list(wanted)):
        taint, floor = wanted[stored.row]
        taint |= Taint.of(floor)
        # What its own collection says of it stays the collection's to change.
        if stored.floor.untrusted:
            taint = Taint(taint.sensitivity, taint.sources - {UNKNOWN})
        if taint.sensitivity <= stored.floor.sensitivity:
            taint = Taint(sources=taint.sources)
        if (both := joined(stored.taint, taint)) != stored.taint:
            changed.append((stored, both))
    return passage_taints.assign(db, changed) if changed else []
