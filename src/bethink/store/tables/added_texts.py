"""Documents that have no file. Each is a source of no machine, with its whole text and its metadata."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from bethink.api.types.apps import AddedText
from bethink.core.metadata import INTEGER_BOUND
from bethink.core.records import to_datetime
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import passages, sources
from bethink.store.tables.sources import SourceRow

_PREFIX = "text://"


def source_of(db: Transaction, name: str) -> SourceRow | None:
    return sources.by_path(db, sources.NO_MACHINE, _PREFIX + name)


def every(db: Transaction, limit: int | None = None) -> list[AddedText]:
    """The latest first."""
    sql = "SELECT source_id FROM added_texts ORDER BY added_at DESC, source_id DESC"
    rows = db.run(f"{sql} LIMIT ?", (limit,)) if limit else db.run(sql)
    return by_ids(db, [source_id for (source_id,) in rows])


def by_ids(db: Transaction, ids: Sequence[int]) -> list[AddedText]:
    found, metadata = sources.by_ids(db, ids), metadata_of(db, ids)
    rows = db.run_in("SELECT source_id, body, added_at FROM added_texts WHERE source_id IN (*?)", ids)
    texts = {
        each: AddedText(
            found[each].path.removeprefix(_PREFIX), body, metadata.get(each, {}), found[each].labels, to_datetime(time)
        )
        for each, body, time in rows
    }
    return [texts[each] for each in ids]


def cut_otherwise(db: Transaction, fingerprint: str) -> list[int]:
    """Those that another reader or chunker cut, or whose damaged passages were dropped."""
    sql = "SELECT id FROM sources WHERE machine = ? AND kind = 'text' AND (fingerprint <> ? OR content_hash IS NULL)"
    return [source_id for (source_id,) in db.run(sql, (sources.NO_MACHINE, fingerprint))]


def metadata_of(db: Transaction, source_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    found: dict[int, dict[str, Any]] = {}
    sql = "SELECT source_id, name, value FROM text_metadata WHERE source_id IN (*?) ORDER BY name"
    for source_id, name, value in db.run_in(sql, source_ids):
        found.setdefault(source_id, {})[name] = json.loads(value)
    return found


def packed(value: object) -> str:
    """A value of metadata as it is stored and compared."""
    if isinstance(value, float) and value.is_integer() and abs(value) < INTEGER_BOUND:
        value = int(value)
    return json.dumps(value)


def save(db: Transaction, source_id: int, text: AddedText) -> None:
    _delete_rows(db, source_id)
    db.run("INSERT INTO added_texts VALUES (?, ?, ?)", (source_id, text.content, text.added_at.timestamp()))
    rows = [(source_id, name, packed(value)) for name, value in text.metadata.items()]
    db.run_many("INSERT INTO text_metadata VALUES (?, ?, ?)", rows)
    changes.record(db, "updated", passages.rows_of_sources(db, [source_id]))


def delete(db: Transaction, source_id: int) -> int:
    """Counts its passages."""
    _delete_rows(db, source_id)
    count = sources.delete(db, [source_id])
    passages.collect_garbage(db)
    return count


def _delete_rows(db: Transaction, source_id: int) -> None:
    for table in ("added_texts", "text_metadata"):
        db.run(f"DELETE FROM {table} WHERE source_id = ?", (source_id,))
