"""What a coding set's figures stand beside: SQLite's FTS5 over the logs' strings, knowing nothing of their format."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Iterable, Iterator

from bethink.eval.raw_logs import RawLog

_PIECE, _OVERLAP, _HITS = 600, 70, 30


class Fts5Baseline:
    def __init__(self, logs: Iterable[RawLog]) -> None:
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE pieces USING fts5(text, tokenize = 'porter unicode61')")
        distinct = dict.fromkeys(piece for log in logs for _, record in log.lines() for piece in _pieces(record))
        self._db.executemany("INSERT INTO pieces VALUES (?)", ((piece,) for piece in distinct))

    def search(self, question: str) -> str:
        """The best pieces by BM25 that have any of its words, one after another."""
        if not (words := re.findall(r"[^\W_]+", question)):
            return ""
        sql = "SELECT text FROM pieces WHERE pieces MATCH ? ORDER BY rank LIMIT ?"
        return "\n".join(text for (text,) in self._db.execute(sql, (" OR ".join(map('"{}"'.format, words)), _HITS)))

    def close(self) -> None:
        self._db.close()


def _pieces(value: object) -> Iterator[str]:
    match value:
        case str() if " " in value:  # The others are ids, times and encoded data.
            text = value.encode(errors="replace").decode()  # SQLite refuses half a surrogate pair.
            yield from (text[start : start + _PIECE] for start in range(0, len(text), _PIECE - _OVERLAP))
        case dict():
            yield from _pieces(list(value.values()))
        case list():
            for inner in value:
                yield from _pieces(inner)
