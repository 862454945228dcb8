"""Sources: the files that have been read, and the collections that hold them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bethink.core.trust import Labels
from bethink.store import changes
from bethink.store.catalog import new_ids
from bethink.store.database import Row, Transaction
from bethink.store.tables import passages, turns, written_files
from bethink.workspace.paths import file_stem

# An `other` file looked like a log by its name and was none. It is remembered so as not to be opened again.
# A `removed` one was un-indexed by the owner, and stays out until it is added again.
# A `text` is a document that has no file.
SourceKind = Literal["document", "log", "other", "removed", "text"]
# The machine of what a program gave with no file. Nothing that syncs or removes a machine's files comes upon it.
NO_MACHINE = "*"

_SELECT = (
    "SELECT s.id, s.machine, path, kind, type, signature, content_hash, fingerprint, problem, resume_at, "
    "s.class, s.untrusted FROM sources s"
)


@dataclass(slots=True)
class SourceRow:
    id: int
    machine: str
    path: str
    kind: SourceKind
    type: str
    signature: str = ""  # size and times when it was last read to its end
    content_hash: bytes | None = None
    fingerprint: str = ""  # of the reader and chunker
    problem: str | None = None  # why it could not be read
    resume_at: str | None = None  # a log reader's cursor
    labels: Labels = Labels()

    def was_cut_by(self, chunker: str) -> bool:
        return self.fingerprint.startswith(chunker + " ")


def by_path(db: Transaction, machine: str, path: str) -> SourceRow | None:
    rows = db.run(f"{_SELECT} WHERE machine = ? AND path = ?", (machine, os.fsencode(path)))
    return _source(rows[0]) if rows else None


def by_ids(db: Transaction, ids: Sequence[int]) -> dict[int, SourceRow]:
    return {row[0]: _source(row) for row in db.run_in(f"{_SELECT} WHERE id IN (*?)", ids)}


def by_stem(db: Transaction, stem: str) -> list[SourceRow]:
    return [_source(row) for row in db.run(f"{_SELECT} WHERE stem = ? ORDER BY path LIMIT 50", (stem.casefold(),))]


def under(db: Transaction, machine: str, root: str) -> list[SourceRow]:
    """The source at a path, and those below it."""
    exact = os.fsencode(root)
    folder = os.fsencode(os.path.join(root, ""))
    after_folder = folder[:-1] + bytes([folder[-1] + 1])
    inside = db.run(f"{_SELECT} WHERE machine = ? AND path >= ? AND path < ?", (machine, folder, after_folder))
    return [_source(row) for row in inside + db.run(f"{_SELECT} WHERE machine = ? AND path = ?", (machine, exact))]


def mail_paths(db: Transaction, machine: str) -> list[str]:
    rows = db.run("SELECT path FROM sources WHERE machine = ? AND type IN ('eml', 'mbox')", (machine,))
    return [os.fsdecode(bytes(path)) for (path,) in rows]


def paths(db: Transaction) -> list[tuple[int, str]]:
    return [(source_id, os.fsdecode(bytes(path))) for source_id, path in db.run("SELECT id, path FROM sources")]


def with_problems(db: Transaction) -> list[SourceRow]:
    return [_source(row) for row in db.run(f"{_SELECT} WHERE problem IS NOT NULL ORDER BY path")]


def logs_to_read_again(db: Transaction, machine: str) -> list[SourceRow]:
    """Those that repeat turns which went with another log."""
    where = "machine = ? AND kind = 'log' AND fingerprint = '' AND resume_at IS NULL"
    return [_source(row) for row in db.run(f"{_SELECT} WHERE {where}", (machine,))]


def collections_cut_otherwise(db: Transaction, chunker: str) -> set[int]:
    """The collections with documents that another chunker cut. A fingerprint starts with the chunker's."""
    sql = (
        "SELECT DISTINCT collection_id FROM members JOIN sources ON id = source_id "
        "WHERE kind = 'document' AND problem IS NULL AND substr(fingerprint, 1, ?) <> ?"
    )
    return {collection_id for (collection_id,) in db.run(sql, (len(chunker) + 1, chunker + " "))}


def save(db: Transaction, source: SourceRow) -> None:
    """Insert a source, giving it an id, or update it. The labels of a stored one change only by `relabel`."""
    state = (source.kind, source.type, source.signature, source.content_hash, source.fingerprint, source.problem)
    if source.id:
        db.run(
            "UPDATE sources SET kind = ?, type = ?, signature = ?, content_hash = ?, fingerprint = ?, problem = ?, "
            "resume_at = ? WHERE id = ?",
            (*state, source.resume_at, source.id),
        )
        return
    source.id = new_ids(db, "sources")[0]
    place = (source.id, source.machine, os.fsencode(source.path), file_stem(source.path).casefold())
    db.run(
        "INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (*place, *state, source.resume_at, *passages.label_columns(source.labels)),
    )


def relabel(db: Transaction, source: SourceRow, labels: Labels) -> None:
    if labels != source.labels:
        source.labels = labels
        db.run("UPDATE sources SET class = ?, untrusted = ? WHERE id = ?", (*passages.label_columns(labels), source.id))
        passages.apply_floor(db, source.id, labels)


def member_ids(db: Transaction, collection_id: int) -> set[int]:
    return {found for (found,) in db.run("SELECT source_id FROM members WHERE collection_id = ?", (collection_id,))}


def collection_names(db: Transaction, source_ids: Sequence[int]) -> dict[int, list[str]]:
    """The collections that hold each source, the innermost first."""
    rows = db.run_in(
        "SELECT source_id, name FROM members JOIN collections ON id = collection_id WHERE source_id IN (*?) "
        "ORDER BY length(root) DESC, name",
        source_ids,
    )
    names: dict[int, list[str]] = {}
    for source_id, name in rows:
        names.setdefault(source_id, []).append(name)
    return names


def join(db: Transaction, collection_id: int, source_ids: Sequence[int]) -> None:
    """Put sources into a collection."""
    sql = "SELECT source_id FROM members WHERE collection_id = ? AND source_id IN (*?)"
    new = sorted(set(source_ids) - {held for (held,) in db.run_in(sql, source_ids, (collection_id,))})
    db.run_many("INSERT INTO members VALUES (?, ?)", [(collection_id, source_id) for source_id in new])
    changes.record(db, "updated", passages.rows_of_sources(db, new) + turns.repeated_by(db, new))


def leave(db: Transaction, collection_id: int, source_ids: Sequence[int]) -> int:
    """Take sources out of a collection, delete those that no other holds, and count the passages deleted."""
    db.run_in("DELETE FROM members WHERE collection_id = ? AND source_id IN (*?)", source_ids, (collection_id,))
    held = {found for (found,) in db.run_in("SELECT source_id FROM members WHERE source_id IN (*?)", source_ids)}
    changes.record(db, "updated", passages.rows_of_sources(db, list(held)) + turns.repeated_by(db, list(held)))
    return delete(db, [source_id for source_id in source_ids if source_id not in held])


def empty(db: Transaction, source_ids: Sequence[int]) -> int:
    """Delete the sources' passages, and count them."""
    count = len(passages.rows_of_sources(db, source_ids))
    turns.delete_of_sources(db, source_ids)
    written_files.drop_ages(db, source_ids)
    passages.delete(db, passages.rows_of_sources(db, source_ids))
    return count


def delete(db: Transaction, source_ids: Sequence[int]) -> int:
    count = empty(db, source_ids)
    db.run_in("DELETE FROM members WHERE source_id IN (*?)", source_ids)
    db.run_in("DELETE FROM sources WHERE id IN (*?)", source_ids)
    return count


def _source(row: Row) -> SourceRow:
    source_id, machine, path, kind, type_, signature, content_hash, fingerprint, problem, resume_at, *labels = row
    return SourceRow(
        *(source_id, machine, os.fsdecode(bytes(path)), kind, type_, signature),
        *(content_hash and bytes(content_hash), fingerprint, problem, resume_at, passages.labels_from(*labels)),
    )
