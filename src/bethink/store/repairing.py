"""Mends the embedded catalog. A checksum tells the right value from every wrong one, so it can be searched for."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from bethink.store import changes
from bethink.store.backends.seals import Layout, seal_of
from bethink.store.backends.sqlite import SqliteTransaction
from bethink.store.tables import memory_files, passages

_LONGEST_SEARCHED = 30_000  # bytes; the search is quadratic
_STRICTEST = {"class": 2, "own_class": 2, "untrusted": 1, "own_untrusted": 1}


def repair(db: SqliteTransaction, known_texts: Iterable[str]) -> Counter[str]:
    """Counts what was done, by a description of it. `known_texts` are what the owner's files hold."""
    done: Counter[str] = Counter()
    for layout in db.connection.layouts.values():
        done.update(_repair_rows(db, layout))
    done.update(_repair_texts(db, {passages.content_hash(data): data for data in map(str.encode, known_texts)}))
    if done:
        changes.record(db, "reset", [])  # The indexes may have been built from the damage.
        memory_files.revise(db, memory_files.NOTES)
    return done


def _repair_texts(db: SqliteTransaction, known: dict[bytes, bytes]) -> Iterator[str]:
    stored = db.connection.execute("SELECT hash, CAST(body AS BLOB), typeof(body) = 'text' FROM texts")
    for digest, body in [row[:2] for row in stored if not row[2] or passages.content_hash(row[1] or b"") != row[0]]:
        candidates = chain([known.get(digest, body or b"")], _with_one_bit_changed(body or b""))
        if right := next((each for each in candidates if passages.content_hash(each) == digest), None):
            db.run("UPDATE texts SET body = CAST(? AS TEXT) WHERE hash = ?", (right, digest))
            yield "texts restored"
            continue
        holders = db.run("SELECT id, kind, source_id FROM passages WHERE text_hash = ?", (digest,))
        if all(kind == "document" for _, kind, _ in holders):
            files = [source_id for *_, source_id in holders]
            db.run_in("UPDATE sources SET signature = '', content_hash = NULL WHERE id IN (*?)", files)
            passages.delete(db, [row for row, *_ in holders])
            db.run("DELETE FROM texts WHERE hash = ?", (digest,))
            yield "texts of documents left for `bethink sync` to read again"


def _repair_rows(db: SqliteTransaction, layout: Layout) -> Iterator[str]:
    table = layout.table
    held = db.connection.execute(f"SELECT seal({layout.values('t')}) FROM {table} t")
    strays = {seal for (seal,) in db.run("SELECT seal FROM seals WHERE name = ?", (table,))} - {
        seal for (seal,) in held
    }
    unsealed = f"SELECT rowid, {layout.values('t')} FROM {table} t WHERE NOT EXISTS (SELECT 1 {layout.finding('t')})"
    for rowid, *values in db.run(unsealed):
        guesses = (
            (place, other)
            for place, value in enumerate(values)
            for other in _with_one_bit_changed(value)
            if seal_of(*values[:place], other, *values[place + 1 :]) in strays
        )
        if right := next(guesses if strays else iter(()), None):
            place, value = right
            given = "CAST(? AS TEXT)" if layout.types[place] == "TEXT" else "?"
            db.run(f'UPDATE {table} SET "{layout.columns[place]}" = {given} WHERE rowid = ?', (value, rowid))
            yield "rows restored"
        elif labels := [f"{name} = {value}" for name, value in _STRICTEST.items() if name in layout.columns]:
            db.run(f"UPDATE {table} SET {', '.join(labels)} WHERE rowid = ?", (rowid,))
            _seal_in_place_of_a_stray(db, layout, rowid)
            yield "rows that could not be restored, and now count as secret and untrusted"


def _seal_in_place_of_a_stray(db: SqliteTransaction, layout: Layout, rowid: int) -> None:
    table = layout.table
    db.run(
        f"DELETE FROM seals WHERE name = '{table}' AND place = (SELECT {layout.place('t')} FROM {table} t "
        f"WHERE rowid = ?) AND seal NOT IN (SELECT seal({layout.values('t')}) FROM {table} t "
        f"WHERE {layout.place('t')} = seals.place)",
        (rowid,),
    )
    db.run(f"INSERT OR IGNORE INTO seals SELECT {layout.entry('t')} FROM {table} t WHERE rowid = ?", (rowid,))


def _with_one_bit_changed(value: Any) -> Iterator[Any]:
    if isinstance(value, int | float):
        form = "<q" if isinstance(value, int) else "<d"
        yield from (struct.unpack(form, each)[0] for each in _with_one_bit_changed(struct.pack(form, value)))
    elif isinstance(value, bytes) and len(value) <= _LONGEST_SEARCHED:
        for at, byte in enumerate(value):
            yield from (value[:at] + bytes([byte ^ 1 << bit]) + value[at + 1 :] for bit in range(8))
