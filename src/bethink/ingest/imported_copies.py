"""A file that is read here takes the place of its imported copy, and loses none of that copy's labels."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from bethink.core.taint import Taint
from bethink.core.trust import Labels
from bethink.store.database import Transaction
from bethink.store.tables import imported, kept, passage_taints, passages, sources, turns
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import file_stem


def replace_document(db: Transaction, source: SourceRow) -> None:
    """Once its passages are stored and labelled."""
    for copy in same_files(db, source):
        if imported.origin_in(copy.machine):
            tighten(db, source, copy.labels, texts_and_taints(db, copy.id))
            sources.delete(db, [copy.id])
    rows = passages.ids_of_source(db, source.id)
    for passage_id, taint in imported.taints(db, list(rows)).items():
        passage_taints.add(db, [rows[passage_id]], taint)


def replace_turns_kept_apart(db: Transaction, source_id: int) -> None:
    """Other turns have one id on every machine, and the log's reader takes those over."""
    doubled = imported.doubled_turns(db, source_id)
    theirs = {each.row: each for each in passage_taints.by_rows(db, [row for _, row, _ in doubled])}
    for own, other, _ in doubled:
        floor = Taint(theirs[other].floor.sensitivity)
        passage_taints.add(db, [own], theirs[other].taint | floor)
    passages.delete(db, list(theirs))
    for session_id in {session_id for *_, session_id in doubled}:
        turns.close_gaps(db, session_id)


def same_files(db: Transaction, source: SourceRow) -> list[SourceRow]:
    """The documents of other machines and memories that have its name and its bytes."""
    ids = imported.same_files(db, file_stem(source.path), source.content_hash) if source.content_hash else []
    return [each for each in sources.by_ids(db, ids).values() if each.machine != source.machine]


def texts_and_taints(db: Transaction, source_id: int) -> list[tuple[str, Taint]]:
    rows = passages.rows_of_sources(db, [source_id])
    found = passages.by_rows(db, rows)
    return [(found[each.row].text, each.taint) for each in passage_taints.by_rows(db, rows)]


def tighten(db: Transaction, source: SourceRow, floor: Labels, of_copy: Iterable[tuple[str, Taint]]) -> bool:
    """Give a document the labels of its copy as well. Says whether any rose."""
    is_stricter = source.labels | floor != source.labels
    if is_stricter:
        if not imported.origin_in(source.machine):
            kept.keep(db, Collection("", source.machine, source.path, "", floor))
        sources.relabel(db, source, source.labels | floor)
    telling = [
        (text, taint) for text, taint in of_copy if taint.sources or taint.sensitivity > source.labels.sensitivity
    ]
    return (bool(telling) and _taint_passages(db, source.id, telling)) or is_stricter


def _taint_passages(db: Transaction, source_id: int, telling: Sequence[tuple[str, Taint]]) -> bool:
    stored = list(passages.by_rows(db, passages.rows_of_sources(db, [source_id])).values())
    has_risen = False
    for text, taint in telling:
        # Where the copy was cut otherwise, any passage may hold those words.
        holders = [each for each in stored if each.text == text] or stored
        imported.add_taints(db, {each.id: taint for each in holders})
        has_risen |= bool(passage_taints.add(db, [each.row for each in holders], taint))
    return has_risen
