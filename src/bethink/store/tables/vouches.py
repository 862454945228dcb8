"""What the owner has vouched for, and which sources that covers."""

from __future__ import annotations

import time
from collections.abc import Iterator

from bethink.core.lazy import lazy_property
from bethink.core.taint import FILE, NAMELESS, Taint, session_in
from bethink.core.trust import Labels
from bethink.store.database import Transaction
from bethink.workspace.paths import folders_above


def every(db: Transaction) -> list[str]:
    return [name for (name,) in db.run("SELECT name FROM vouches ORDER BY vouched_at, name")]


def add(db: Transaction, name: str) -> None:
    db.run("INSERT INTO vouches VALUES (?, ?) ON CONFLICT DO NOTHING", (name, time.time()))


def delete(db: Transaction, name: str) -> None:
    db.run("DELETE FROM vouches WHERE name = ?", (name,))


class Cover:
    """It remembers its answers, so make another once a label has risen."""

    def __init__(self, db: Transaction) -> None:
        self._db = db
        self._sessions: dict[str, bool] = {}

    @lazy_property
    def names(self) -> frozenset[str]:
        return frozenset(every(self._db)) - self._db.damaged("vouches", "name")

    def covers(self, source: str) -> bool:
        """Whether a vouch names the source, or is a pattern for it."""
        return source not in NAMELESS and bool(self.names) and not self.names.isdisjoint(names_covering(source))

    def taints(self, source: str, via: str = "") -> bool:
        """`via` is the note or the file in which the text stood. Vouching for that covers whatever shaped it."""
        if self.covers(via):
            return False
        if (session := session_in(source)) is None:
            return not self.covers(source)
        if source not in self._sessions:
            sql = "SELECT 1 FROM session_rises WHERE session_id = ? AND risen_at <= ? AND untrusted = 1 LIMIT 1"
            self._sessions[source] = not self.names or bool(self._db.run(sql, session))
        return self._sessions[source]

    def labels(self, taint: Taint, via: str = "") -> Labels:
        return Labels(taint.sensitivity, any(self.taints(source, via) for source in taint.sources))


def names_covering(source: str) -> Iterator[str]:
    """The source, the folders above a file, and each pattern in which `*` stands for whole segments of it."""
    yield source
    if source.startswith(FILE):
        yield from (FILE + folder for folder in folders_above(source.removeprefix(FILE)))
    elif "/" in source:
        segments = source.split("/")
        yield from ("/".join([*segments[:count], "*"]) for count in range(1, len(segments)))
    elif ":" not in source:
        labels = source.split(".")
        yield from (".".join(["*", *labels[count:]]) for count in range(1, len(labels)))
