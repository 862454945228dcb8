"""Files that a labelled session wrote, and the folders in which its commands may have written some."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bethink.core.taint import Taint
from bethink.core.trust import STRICTEST, Labels, Sensitivity
from bethink.store import spellings
from bethink.store.database import Row, Transaction, placeholders
from bethink.store.tables.passage_taints import packed, unpacked
from bethink.store.tables.passages import labels_from

_COLUMNS = "path, session_id, written_at, content_hash, class, sources, passages, finished_at, is_settled, approved_at"
NO_WRITER = 0  # the session of a row that only tells how old the passages of an edited file are
_UNAPPROVED = "machine = ? AND (untrusted = 1 OR class = 2)"
_LABELS = "SELECT written_at, machine, path, folded, class, untrusted FROM written_files"


class Seen(NamedTuple):
    """A passage that the file has or once had."""

    changed_at: float  # the file's change time when it was first read with that passage
    taint: Taint


@dataclass
class Written:
    path: str
    session_id: int
    time: float
    content_hash: bytes | None = None  # finds its copies
    taint: Taint = field(default_factory=Taint)  # of all who wrote it since it was approved
    passages: dict[str, Seen] = field(default_factory=dict)
    finished_at: float | None = None  # the file's change time once the last write was reported done
    is_settled: bool = False  # that version has been read, so later changes are someone else's
    approved_at: float = 0

    @property
    def first_time(self) -> float:
        """Since when it is known to have held a labelled session's words."""
        return min([self.time, *(seen.changed_at for seen in self.passages.values() if seen.taint.is_restricted)])


class CommandRun(NamedTuple):
    """A command that may write files below a folder without naming them."""

    folder: str
    session_id: int
    call_id: str
    began: float
    ended: float | None
    taint: Taint


def labels_by_path(db: Transaction, machine: str) -> dict[str, Labels]:
    """As they would be if nothing were vouched for. The oldest comes first."""
    return _restricted(db.run(_LABELS), db.damaged("written_files", "folded"), machine)


def labels_near(db: Transaction, machine: str, at: Iterable[str], below: Iterable[str] = ()) -> dict[str, Labels]:
    """Likewise, of the files at some paths or below some folders, in any spelling."""
    rows = spellings.rows_near(db, _LABELS, at, below)
    return _restricted(rows, db.damaged("written_files", "folded", [row[3] for row in rows]), machine)


def _restricted(rows: list[Row], damaged: set[bytes], wanted: str) -> dict[str, Labels]:
    return {
        os.fsdecode(bytes(path)): STRICTEST if key in damaged else labels_from(sensitivity, untrusted)
        for _, machine, path, key, sensitivity, untrusted in sorted(
            rows, key=lambda row: row[0] if isinstance(row[0], float) else 0
        )
        if key in damaged or (machine == wanted and (untrusted or sensitivity == Sensitivity.SECRET))
    }


def any_unapproved(db: Transaction, machine: str) -> bool:
    return bool(db.run(f"SELECT 1 FROM written_files WHERE {_UNAPPROVED} LIMIT 1", (machine,)))


def by_path(db: Transaction, machine: str, path: str) -> Written | None:
    """Also one that has been approved, or of which only the passages' ages are known."""
    rows = db.run(f"SELECT {_COLUMNS} FROM written_files WHERE machine = ? AND path = ?", (machine, os.fsencode(path)))
    if rows and db.damaged("written_files", "folded", [spellings.key(path)]):
        return Written(path, rows[0][1], 0, taint=Taint.of(STRICTEST))
    return _written(rows[0]) if rows else None


def unapproved(db: Transaction, machine: str) -> list[Written]:
    rows = db.run(f"SELECT {_COLUMNS} FROM written_files WHERE {_UNAPPROVED} ORDER BY written_at", (machine,))
    damaged = db.damaged("written_files", "path")
    return [_written(row) for row in rows if row[0] not in damaged]


def save(db: Transaction, machine: str, written: Written) -> None:
    path, taint = os.fsencode(written.path), written.taint
    seen = {key: (time, its.sensitivity, sorted(its.sources)) for key, (time, its) in written.passages.items()}
    db.run("DELETE FROM written_files WHERE machine = ? AND path = ?", (machine, path))
    db.run(
        f"INSERT INTO written_files (machine, untrusted, {_COLUMNS}, folded) VALUES ({placeholders(13)})",
        (
            *(machine, int(bool(taint.sources)), path, written.session_id, written.time, written.content_hash),
            *(int(taint.sensitivity), packed(taint.sources), json.dumps(seen), written.finished_at),
            *(int(written.is_settled), written.approved_at, spellings.key(written.path)),
        ),
    )


def drop_ages(db: Transaction, source_ids: Sequence[int]) -> None:
    """Of documents that leave the index."""
    db.run_in(
        f"DELETE FROM written_files WHERE session_id = {NO_WRITER} AND class < 2 AND untrusted = 0 "
        "AND (machine, path) IN (SELECT machine, path FROM sources WHERE id IN (*?))",
        source_ids,
    )


def begin_run(db: Transaction, machine: str, run: CommandRun) -> None:
    sql = "SELECT class, sources FROM command_runs WHERE machine = ? AND path = ? AND session_id = ? AND began = ?"
    key = (machine, os.fsencode(run.folder), run.session_id, run.began)
    taint = run.taint | next((_taint(*row) for row in db.run(sql, key)), Taint())
    db.run(
        "INSERT INTO command_runs VALUES (?, ?, ?, ?, ?, NULL, ?, ?) ON CONFLICT (machine, path, session_id, began) "
        "DO UPDATE SET class = excluded.class, sources = excluded.sources",
        (*key, run.call_id, int(taint.sensitivity), packed(taint.sources)),
    )


def end_run(db: Transaction, machine: str, run: CommandRun) -> None:
    db.run(
        "UPDATE command_runs SET ended = ? WHERE machine = ? AND path = ? AND session_id = ? AND began = ?",
        (run.ended, machine, os.fsencode(run.folder), run.session_id, run.began),
    )


def runs(db: Transaction, machine: str, *, unended: bool = False) -> list[CommandRun]:
    rows = db.run(
        "SELECT path, session_id, call_id, began, ended, class, sources FROM command_runs WHERE machine = ?"
        + " AND ended IS NULL" * unended,
        (machine,),
    )
    return [CommandRun(os.fsdecode(bytes(row[0])), row[1], row[2], row[3], row[4], _taint(*row[5:])) for row in rows]


def _taint(sensitivity: int, sources: str) -> Taint:
    return Taint(Sensitivity(sensitivity), unpacked(sources))


def _written(row: Row) -> Written:
    path, session_id, time, digest, sensitivity, sources, passages, finished_at, is_settled, approved_at = row
    seen = {
        key: Seen(changed_at, Taint(Sensitivity(its_class), frozenset(its_sources)))
        for key, (changed_at, its_class, its_sources) in json.loads(passages).items()
    }
    return Written(
        *(os.fsdecode(bytes(path)), session_id, time, digest and bytes(digest), _taint(sensitivity, sources), seen),
        *(finished_at, bool(is_settled), approved_at),
    )
