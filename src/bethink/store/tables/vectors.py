"""Stored vectors and word codes, and the queue of passages that still need them. Only turns have codes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bethink.core.errors import ModelError
from bethink.core.kinds import TALK
from bethink.core.records import embedded_text
from bethink.core.trust import Sensitivity
from bethink.store import changes
from bethink.store.catalog import count_up, last_id, set_setting, setting
from bethink.store.database import Transaction

TABLES = ("vectors", "word_codes")

_HAS_VECTOR, _HAS_CODES = (
    f"EXISTS (SELECT 1 FROM {table} v WHERE v.vector_key = p.vector_key AND v.model = ?)" for table in TABLES
)
_IS_WRITING = " AND ".join(f"kind <> '{kind}'" for kind in TALK)  # Only talk is ranked by its words' codes.
_LACKING = f"FROM passages p WHERE vector_key IS NOT NULL AND NOT ({_HAS_VECTOR} AND ({_IS_WRITING} OR {_HAS_CODES}))"
# The queue goes by age. Notes are taken to be newer than all else, and what is seldom the answer a month older.
_AGE = (
    "created_at + CASE WHEN thread IS NULL THEN 1e9 "
    "WHEN role IN ('report', 'attachment', 'artifact') THEN -30 * 86400 ELSE 0 END"
)
_ENQUEUE = f"INSERT INTO embedding_queue SELECT id, {_AGE}, 0 {_LACKING}"
_QUEUED = "queued"  # the queue's length, which is asked for too often to be counted


class Pending(NamedTuple):
    row: int
    key: bytes
    text: str
    is_turn: bool
    has_vector: bool


class Embedded(NamedTuple):
    vector: bytes | None  # None if the stored one stands
    codes: bytes | None  # None unless it is a turn's


def current_model(db: Transaction) -> str:
    return setting(db, "embedder") or ""


def enqueue(db: Transaction, rows: range) -> None:
    model = current_model(db)
    queued = db.run(f"{_ENQUEUE} AND id BETWEEN ? AND ? RETURNING 1", (model, model, rows[0], rows[-1]))
    count_up(db, _QUEUED, len(queued))


def dequeue(db: Transaction, rows: Sequence[int]) -> None:
    if removed := db.run_in("DELETE FROM embedding_queue WHERE passage_id IN (*?) RETURNING 1", rows):
        count_up(db, _QUEUED, -len(removed))


def switch_model(db: Transaction, model: str) -> None:
    """Queue what lacks a vector of this model. Older vectors stay until it is done, so a slip costs nothing."""
    if current_model(db) == model:
        return
    set_setting(db, "embedder", model)
    set_setting(db, "other_vectors", "kept")
    db.run("DELETE FROM embedding_queue")
    db.run(_ENQUEUE, (model, model))
    count_up(db, _QUEUED, db.value("SELECT count(*) FROM embedding_queue") - last_id(db, _QUEUED))


def drop_other_models(db: Transaction, model: str) -> None:
    if current_model(db) == model and setting(db, "other_vectors") == "kept":
        for table in TABLES:
            db.run(f"DELETE FROM {table} WHERE model <> ?", (model,))
        set_setting(db, "other_vectors", "dropped")


def queue_length(db: Transaction, clearance: Sensitivity = Sensitivity.SECRET) -> int:
    if clearance is Sensitivity.SECRET:
        return last_id(db, _QUEUED)
    sql = "SELECT count(*) FROM embedding_queue JOIN passages ON id = passage_id WHERE class <= ?"
    return int(db.value(sql, (int(clearance),)))


def count_missing(db: Transaction, model: str) -> int:
    if current_model(db) == model:
        return queue_length(db)
    return int(db.value(f"SELECT count(*) {_LACKING}", (model, model)))


def claim(db: Transaction, count: int, clearance: Sensitivity, only: Sequence[int] = ()) -> list[Pending]:
    """The first of the queue, or those of `only`.

    A claim just sends a passage to the back of the queue: workers rarely collide, a dead one holds nothing, and a
    text that the model rejects does not block the rest.
    """
    select = (
        f"SELECT id, vector_key, kind, {_HAS_VECTOR}, context, who, body FROM embedding_queue q "
        "JOIN passages p ON id = passage_id JOIN texts ON hash = text_hash WHERE class <= ?"
    )
    given = (current_model(db), int(clearance))
    if only:
        found = db.run_in(f"{select} AND passage_id IN (*?)", only, given)
    else:
        found = db.run(f"{select} ORDER BY claims, q.created_at DESC LIMIT ?", (*given, count))
    db.run_in("UPDATE embedding_queue SET claims = claims + 1 WHERE passage_id IN (*?)", [row[0] for row in found])
    return [
        Pending(row, bytes(key), embedded_text(*parts), kind in TALK, bool(has_vector))
        for row, key, kind, has_vector, *parts in found
    ]


def store(db: Transaction, model: str, made: Mapping[bytes, Embedded]) -> int:
    """Keep what was made for passages that still exist, and return how many passages that completes."""
    if sizes := {len(each.vector) for each in made.values() if each.vector}:
        _check_size(db, model, sizes)
    same_text = db.run_in("SELECT id, vector_key FROM passages WHERE text_hash IN (*?)", [key[:16] for key in made])
    key_of_row = {row: bytes(key) for row, key in same_text if key and bytes(key) in made}
    keys = sorted(set(key_of_row.values()))
    for place, table in enumerate(TABLES):
        kept = [(key, model, made[key][place]) for key in keys if made[key][place] is not None]
        db.run_many(f"INSERT INTO {table} VALUES (?, ?, ?) ON CONFLICT DO NOTHING", kept)
    lacking = db.run_in(f"SELECT id {_LACKING} AND id IN (*?)", list(key_of_row), (model, model))
    complete = list(key_of_row.keys() - {row for (row,) in lacking})
    if current_model(db) == model:
        dequeue(db, complete)
    changes.record(db, "embedded", [row for row, key in key_of_row.items() if made[key].vector])
    return len(complete)


def _check_size(db: Transaction, model: str, sizes: set[int]) -> None:
    """A server can put another model behind the same name."""
    stored = dimensions(db, model)
    if not stored:
        set_setting(db, f"dimensions of {model}", str(min(sizes) // 2))
    elif sizes != {2 * stored}:
        raise ModelError("the embedder's vectors changed in size: set embedder.revision to tell the new model apart")


def dimensions(db: Transaction, model: str) -> int:
    """0 until the model has made a vector."""
    return int(setting(db, f"dimensions of {model}") or 0)


def rows_with_vectors(db: Transaction, model: str, among: Sequence[int] | None = None) -> list[int]:
    sql = "SELECT id FROM passages p JOIN vectors v ON v.vector_key = p.vector_key WHERE model = ?"
    found = db.run(sql, (model,)) if among is None else db.run_in(f"{sql} AND id IN (*?)", among, (model,))
    return [row for (row,) in found]


def of_rows(db: Transaction, model: str, rows: Sequence[int]) -> list[tuple[int, bytes]]:
    return db.run_in(
        "SELECT id, vector FROM passages p JOIN vectors v ON v.vector_key = p.vector_key "
        "WHERE model = ? AND id IN (*?)",
        rows,
        (model,),
    )


def codes_of_rows(db: Transaction, model: str, rows: Sequence[int]) -> dict[int, bytes]:
    sql = "SELECT id, codes FROM passages p JOIN word_codes w ON w.vector_key = p.vector_key WHERE model = ?"
    return dict(db.run_in(f"{sql} AND id IN (*?)", rows, (model,)))
