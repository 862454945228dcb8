"""Passages, and the texts that they share. Every write here also enters the change log."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from typing import Any

from bethink.core.errors import StorageError
from bethink.core.kinds import traits_of
from bethink.core.records import Location, Passage
from bethink.core.trust import STRICTEST, UNLABELLED, Labels, Sensitivity
from bethink.store import changes
from bethink.store.catalog import new_ids
from bethink.store.database import Row, Transaction, placeholders
from bethink.store.tables import turn_facts, vectors

# What the indexes hold never changes in place: another text or context is another passage.
_FIXED = "id, public_id, text_hash, vector_key, length, thread, kind, context, aliases, who, source_id, session_id"
_CHANGEABLE = (
    "type, position, created_at, class, untrusted, own_class, own_untrusted, heading, first_line, last_line, "
    "start_byte, end_byte, page, paragraph, tags, project, role, epoch, record, ref, pinned, importance, "
    "only_in, status, superseded_by, part"
)
_COLUMNS = f"{_FIXED}, {_CHANGEABLE}"
_INSERT = f"INSERT INTO passages ({_COLUMNS}) VALUES ({placeholders(_COLUMNS.count(',') + 1)})"
_UPDATE = f"UPDATE passages SET {_CHANGEABLE.replace(',', ' = ?,')} = ? WHERE id = ?"
_SELECT = f"SELECT body, {_COLUMNS} FROM passages LEFT JOIN texts ON hash = text_hash"
_SAME_TEXT = (
    "SELECT other.id FROM passages p JOIN passages other ON other.text_hash = p.text_hash "
    "WHERE other.id <> p.id AND other.class = p.class AND other.untrusted = p.untrusted"
)


class DamagedPassagesError(StorageError):
    """It names the rows, so that a search can go on without them."""

    def __init__(self, rows: set[int]) -> None:
        super().__init__(*damage_error("a passage").args)
        self.rows = frozenset(rows)


def content_hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def labels_from(sensitivity: int, untrusted: int) -> Labels:
    return Labels(Sensitivity(sensitivity), bool(untrusted))


def label_columns(labels: Labels) -> tuple[int, int]:
    return int(labels.sensitivity), int(labels.untrusted)


def insert(db: Transaction, passages: Sequence[Passage]) -> None:
    """Store new passages, and give each its `row`."""
    if not passages:
        return
    floors = _floors(db, passages)
    hashes = [content_hash(passage.text.encode()) for passage in passages]
    rows = new_ids(db, "passages", len(passages))
    for passage, row in zip(passages, rows, strict=True):
        passage.row = row
    db.run_many(
        "INSERT INTO texts VALUES (?, ?) ON CONFLICT DO NOTHING",
        [(text_hash, passage.text) for text_hash, passage in zip(hashes, passages, strict=True)],
    )
    db.run_many(
        _INSERT,
        [
            _fixed_columns(passage, text_hash) + _changeable_columns(passage, floors[passage.source_id])
            for text_hash, passage in zip(hashes, passages, strict=True)
        ],
    )
    vectors.enqueue(db, rows)
    changes.record(db, "added", rows)


def update(db: Transaction, passages: Sequence[Passage]) -> None:
    """Store new places, times and labels for passages that have a `row`. Their text and context stay."""
    floors = _floors(db, passages)
    db.run_many(_UPDATE, [(*_changeable_columns(each, floors[each.source_id]), each.row) for each in passages])
    changes.record(db, "updated", [passage.row for passage in passages])


def delete(db: Transaction, rows: Sequence[int]) -> None:
    """Their texts and vectors stay until `collect_garbage`."""
    db.run_in("INSERT INTO released_texts SELECT text_hash FROM passages WHERE id IN (*?) ON CONFLICT DO NOTHING", rows)
    vectors.dequeue(db, rows)
    turn_facts.delete(db, rows)
    with_a_file = "SELECT public_id FROM passages WHERE source_id IS NOT NULL AND id IN (*?)"
    db.run_in(f"DELETE FROM passage_taints WHERE public_id IN ({with_a_file})", rows)
    db.run_in("DELETE FROM passages WHERE id IN (*?)", rows)
    changes.record(db, "removed", rows)


def collect_garbage(db: Transaction) -> None:
    """Delete the texts and vectors that no passage uses any more."""
    released = [bytes(text_hash) for (text_hash,) in db.run("SELECT hash FROM released_texts")]
    for table in vectors.TABLES:
        db.run_many(
            f"DELETE FROM {table} WHERE vector_key BETWEEN ? AND ? AND NOT EXISTS "
            f"(SELECT 1 FROM passages p WHERE p.text_hash = ? AND p.vector_key = {table}.vector_key)",
            [(text_hash, text_hash + b"\xff" * 16, text_hash) for text_hash in released],
        )
    db.run_in(
        "DELETE FROM texts WHERE NOT EXISTS (SELECT 1 FROM passages WHERE text_hash = hash) AND hash IN (*?)", released
    )
    db.run("DELETE FROM released_texts")


def apply_floor(db: Transaction, source_id: int, floor: Labels) -> None:
    """Label a source's passages anew after its own labels changed."""
    sensitivity, untrusted = label_columns(floor)
    db.run(
        "UPDATE passages SET class = CASE WHEN own_class > ? THEN own_class ELSE ? END, "
        "untrusted = own_untrusted | ? WHERE source_id = ?",
        (sensitivity, sensitivity, untrusted, source_id),
    )
    changes.record(db, "updated", rows_of_sources(db, [source_id]))


def by_rows(db: Transaction, rows: Sequence[int]) -> dict[int, Passage]:
    """A passage whose text, labels or any other part fails its checksum raises, so that none is taken for sound."""
    found, damaged = db.run_in(f"{_SELECT} WHERE id IN (*?)", rows), db.damaged("passages", "id", rows)
    damaged |= {row for body, row, _, digest, *_ in found if not matches_hash(body, digest)}
    if damaged and not db.is_salvaging:
        raise DamagedPassagesError(damaged)
    return {each[1]: _salvaged(each) if each[1] in damaged else _passage(each) for each in found}


def texts(db: Transaction, rows: Sequence[int]) -> list[str]:
    """Unchecked, so only for what is computed from them."""
    sql = "SELECT body FROM passages JOIN texts ON hash = text_hash WHERE id IN (*?)"
    return [body for (body,) in db.run_in(sql, rows) if isinstance(body, str)]


def matches_hash(body: object, digest: bytes) -> bool:
    return isinstance(body, str) and content_hash(body.encode()) == digest


def damage_error(what: str) -> StorageError:
    return StorageError(f"the catalog is damaged ({what} does not match its checksum): run `bethink doctor --repair`")


def rows_by_id(db: Transaction, ids: Sequence[str]) -> dict[str, int]:
    return dict(db.run_in("SELECT public_id, id FROM passages WHERE public_id IN (*?)", ids))


def ids_of_source(db: Transaction, source_id: int) -> dict[str, int]:
    return dict(db.run("SELECT public_id, id FROM passages WHERE source_id = ?", (source_id,)))


def searched_beside_text(db: Transaction, source_id: int) -> dict[str, tuple[str, str]]:
    """The context and the aliases of a source's passages, by id."""
    found = db.run("SELECT public_id, context, aliases FROM passages WHERE source_id = ?", (source_id,))
    return {public_id: (context, aliases) for public_id, context, aliases in found}


def table_head(db: Transaction, passage: Passage) -> int | None:
    """For a later part of a table, the row of the passage in which the table starts with its column names."""
    if passage.kind != "document" or "\n" not in passage.context:
        return None
    sql = "SELECT id FROM passages WHERE thread = ? AND position < ? AND context <> ? ORDER BY position DESC LIMIT 1"
    return next((row for (row,) in db.run(sql, (passage.thread, passage.position, passage.context))), None)


def rows_of_sources(db: Transaction, source_ids: Sequence[int]) -> list[int]:
    return [row for (row,) in db.run_in("SELECT id FROM passages WHERE source_id IN (*?)", source_ids)]


def all_rows(db: Transaction) -> list[int]:
    return [row for (row,) in db.run("SELECT id FROM passages ORDER BY id")]


def headings(db: Transaction, source_id: int, limit: int) -> list[tuple[int, str | None]]:
    """The first passages of a document, in order, each with its heading."""
    return db.run("SELECT id, heading FROM passages WHERE thread = ? ORDER BY position LIMIT ?", (source_id, limit))


def rows_with_same_text(db: Transaction, row: int, limit: int) -> list[int]:
    """Other passages with this one's text and labels."""
    found = db.run(f"{_SAME_TEXT} AND p.id = ? ORDER BY other.public_id LIMIT ?", (row, limit))
    return [other for (other,) in found]


def repeated_among(db: Transaction, rows: Sequence[int]) -> set[int]:
    """Those whose text another passage has too."""
    other = "SELECT 1 FROM passages other WHERE other.text_hash = p.text_hash AND other.id <> p.id"
    return {row for (row,) in db.run_in(f"SELECT id FROM passages p WHERE EXISTS ({other}) AND id IN (*?)", rows)}


def copies_of(db: Transaction, rows: Sequence[int]) -> list[int]:
    """Every other passage of a document that has the text and labels of one of these."""
    found = db.run_in(f"{_SAME_TEXT} AND p.kind = 'document' AND other.kind = 'document' AND p.id IN (*?)", rows)
    return [other for (other,) in found]


def forgotten_among(db: Transaction, ids: Sequence[str]) -> set[str]:
    return {found for (found,) in db.run_in("SELECT public_id FROM forgotten WHERE public_id IN (*?)", ids)}


def is_any_forgotten(db: Transaction) -> bool:
    return bool(db.run("SELECT 1 FROM forgotten LIMIT 1"))


def count_by_kind(db: Transaction) -> dict[str, int]:
    return dict(db.run("SELECT kind, count(*) FROM passages GROUP BY kind ORDER BY kind"))


def _floors(db: Transaction, passages: Sequence[Passage]) -> dict[int | None, Labels]:
    source_ids = list({passage.source_id for passage in passages} - {None})
    found = db.run_in("SELECT id, class, untrusted FROM sources WHERE id IN (*?)", source_ids)
    return {None: UNLABELLED} | {source_id: labels_from(*labels) for source_id, *labels in found}


def _fixed_columns(passage: Passage, text_hash: bytes) -> Row:
    vector_key = None
    if passage.embed and traits_of(passage.kind).is_embedded:
        vector_key = text_hash + content_hash(f"{passage.context}\n{passage.who or ''}".encode())[:8]
    return (
        *(passage.row, passage.id, text_hash, vector_key, len(passage.text), passage.thread, passage.kind),
        *(passage.context, passage.aliases, passage.who, passage.source_id, passage.session_id),
    )


def _changeable_columns(passage: Passage, floor: Labels) -> Row:
    where = passage.location
    # Newlines at both ends let a filter match one whole tag.
    tags = "".join(f"\n{' '.join(tag.split())}" for tag in passage.tags) + "\n" if passage.tags else ""
    return (
        *(passage.type, passage.position, passage.created_at),
        *label_columns(passage.labels | floor),
        *label_columns(passage.labels),
        passage.heading,
        *(where.lines or (None, None)),
        *(where.bytes or (None, None)),
        *(where.page, where.paragraph, tags, passage.project, passage.role, passage.epoch, passage.record),
        *(passage.ref, int(passage.pinned), passage.importance, passage.only_in, passage.status, passage.superseded_by),
        where.part,
    )


_NAMES = ["body", *_COLUMNS.split(", ")]
_SAME_NAME = (
    *("kind", "type", "created_at", "position", "context", "aliases", "heading", "project", "who", "role"),
    *("epoch", "record", "ref", "importance", "source_id", "session_id", "only_in", "status", "superseded_by"),
)


def _salvaged(row: Row) -> Passage:
    mended = dict(zip(_NAMES, row, strict=True)) | {"body": f"[damaged] {row[0] or ''}"}
    mended["class"], mended["untrusted"] = label_columns(STRICTEST)
    return _passage(tuple(mended.values()))


def _passage(row: Row) -> Passage:
    column: dict[str, Any] = dict(zip(_NAMES, row, strict=True))
    return Passage(
        id=column["public_id"],
        row=column["id"],
        text=column["body"],
        labels=labels_from(column["class"], column["untrusted"]),
        embed=column["vector_key"] is not None,
        location=Location(
            lines=None if column["first_line"] is None else (column["first_line"], column["last_line"]),
            bytes=None if column["start_byte"] is None else (column["start_byte"], column["end_byte"]),
            page=column["page"],
            paragraph=column["paragraph"],
            part=column["part"],
        ),
        tags=tuple(column["tags"].split("\n")[1:-1]),
        pinned=bool(column["pinned"]),
        **{name: column[name] for name in _SAME_NAME},
    )
