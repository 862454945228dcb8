"""From text that a session is given to the rises that it takes on by reading it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from bethink.core.taint import FILE, NAMELESS, NOTE, SESSION, UNKNOWN, Taint
from bethink.core.trust import Labels
from bethink.policy import LabelChange
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints, passages
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.sessions import StoredLabelChange
from bethink.workspace.paths import is_path, printable_path

_LONGEST_SOURCE = 4200


def rises_of(taint: Taint, cause: str, via: str = "") -> Iterator[StoredLabelChange]:
    """One for each source. The caller gives them their time."""
    if not taint.sources:
        yield StoredLabelChange(0, Labels(taint.sensitivity), cause)
    for source in sorted(taint.sources):
        yield StoredLabelChange(0, Labels(taint.sensitivity), cause, source=source, via=via)


def rise_of(change: LabelChange) -> StoredLabelChange:
    """A source that a call names must not pass for one of those that bethink derives."""
    source = printable_path(change.source[:_LONGEST_SOURCE]) if is_path(change.source) else UNKNOWN
    source = UNKNOWN if source.startswith(("@", NOTE, SESSION)) or source in NAMELESS else source
    return StoredLabelChange(0, change.labels, change.cause, source=source if change.labels.untrusted else None)


def file_source(path: str) -> str:
    return FILE + printable_path(path)


def of_passages(db: Transaction, ids: Sequence[str], cause: str) -> dict[str, list[StoredLabelChange]]:
    """For each that is stored, the rises that name its sources, whether or not those are vouched for."""
    return _of_rows(db, list(passages.rows_by_id(db, ids).values()), cause)


def of_conversation(db: Transaction, session_id: int, cause: str) -> list[StoredLabelChange]:
    """For a session's title or opening, which may draw on any of it."""
    rows = db.run(
        "SELECT min(id), max(id) FROM passages WHERE thread = ? GROUP BY source_id, role, untrusted", (-session_id,)
    )
    of_turns = _of_rows(db, [row for pair in rows for row in pair], cause).values()
    read = rises_of(Taint(sources=Exposure(db, session_id).whole.sources), cause)
    return [rise for rises in (read, *of_turns) for rise in rises if rise.source is not None]


def _of_rows(db: Transaction, wanted: Sequence[int], cause: str) -> dict[str, list[StoredLabelChange]]:
    labelled = passage_taints.by_rows(db, wanted)
    rows = [each.row for each in labelled if each.floor.untrusted or (each.kind == "document" and each.taint.sources)]
    sql = "SELECT p.id, s.path FROM passages p JOIN sources s ON s.id = p.source_id WHERE p.id IN (*?)"
    files = {row: file_source(os.fsdecode(bytes(path))) for row, path in db.run_in(sql, rows)}
    found = {}
    for each in labelled:
        via = files.get(each.row, "") if each.kind == "document" else each.via
        rises = [*rises_of(Taint(sources=each.taint.sources), cause, via)]
        rises += rises_of(Taint(sources=frozenset([files[each.row]])), cause) if each.floor.untrusted else ()
        found[each.id] = [rise for rise in rises if rise.source is not None]
    return found
