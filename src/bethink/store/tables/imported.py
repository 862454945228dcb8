"""What came from other memories. An origin is the name of such a memory.

Its files and collections are stored as those of a machine that is never this one, so no sync touches them.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from bethink.core.records import passage_id
from bethink.core.taint import Taint
from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction
from bethink.store.tables import passage_taints, sources
from bethink.store.tables.sources import SourceRow

_MACHINE = "imported:"
_IS_IMPORTED = f"substr(machine, 1, {len(_MACHINE)}) = '{_MACHINE}'"


def machine_of(origin: str) -> str:
    return _MACHINE + origin


def origin_in(machine: str) -> str | None:
    return machine.removeprefix(_MACHINE) if machine.startswith(_MACHINE) else None


def has_documents(db: Transaction) -> bool:
    return bool(db.run("SELECT 1 FROM imported_documents LIMIT 1"))


def origin_of(db: Transaction, public_id: str, source: SourceRow | None) -> str | None:
    """Of a passage."""
    if source and source.kind == "text":
        sql = "SELECT origin FROM text_versions JOIN added_texts ON source_id = ? AND added_at <= revised_at"
        return db.value(f"{sql} WHERE path = ?", (source.id, source.path)) or None
    return origin_in(source.machine) if source else origins_of_notes(db, [public_id]).get(public_id)


def origin_of_session(db: Transaction, session_id: int) -> str | None:
    """Of its last turn."""
    sql = "SELECT machine FROM passages p JOIN sources s ON s.id = source_id WHERE thread = ? ORDER BY position DESC"
    return origin_in(db.value(f"{sql} LIMIT 1", (-session_id,)) or "")


def origins_of_notes(db: Transaction, ids: Sequence[str]) -> dict[str, str]:
    return dict(db.run_in("SELECT public_id, origin FROM imported_notes WHERE public_id IN (*?)", ids))


def save_note(db: Transaction, note_id: str, origin: str) -> None:
    db.run("INSERT INTO imported_notes VALUES (?, ?) ON CONFLICT DO NOTHING", (note_id, origin))


def forgettings(db: Transaction) -> set[str]:
    return {each for (each,) in db.run("SELECT public_id FROM imported_forgettings")}


def save_forgettings(db: Transaction, ids: Sequence[str]) -> None:
    db.run_many("INSERT INTO imported_forgettings VALUES (?) ON CONFLICT DO NOTHING", [(each,) for each in ids])


def drop_forgettings(db: Transaction) -> None:
    db.run("DELETE FROM imported_forgettings")


def document_seen_at(db: Transaction, origin: str, path: str) -> float:
    sql = "SELECT seen_at FROM imported_documents WHERE origin = ? AND path = ?"
    return float(db.value(sql, (origin, os.fsencode(path))) or 0)


def see_document(db: Transaction, origin: str, path: str, time: float) -> None:
    db.run(
        "INSERT INTO imported_documents VALUES (?, ?, ?) "
        "ON CONFLICT (origin, path) DO UPDATE SET seen_at = excluded.seen_at",
        (origin, os.fsencode(path), time),
    )


def taints(db: Transaction, ids: Sequence[str]) -> dict[str, Taint]:
    rows = db.run_in("SELECT public_id, class, sources FROM imported_taints WHERE public_id IN (*?)", ids)
    return {each: Taint(Sensitivity(level), passage_taints.unpacked(its)) for each, level, its in rows}


def add_taints(db: Transaction, added: Mapping[str, Taint]) -> None:
    known = taints(db, list(added))
    joined = {each: known.get(each, Taint()) | taint for each, taint in added.items()}
    db.run_in("DELETE FROM imported_taints WHERE public_id IN (*?)", list(known))
    rows = [(each, int(taint.sensitivity), passage_taints.packed(taint.sources)) for each, taint in joined.items()]
    db.run_many("INSERT INTO imported_taints VALUES (?, ?, ?)", rows)


def free_ids(db: Transaction, ids: Sequence[str]) -> None:
    """Give other ids to the imported passages that have these. Two machines can have a file at one path."""
    sql = f"SELECT public_id, p.id FROM passages p JOIN sources s ON s.id = source_id WHERE {_IS_IMPORTED}"
    renamed = [(passage_id(old, row), old) for old, row in db.run_in(f"{sql} AND public_id IN (*?)", ids)]
    for table in ("passages", "passage_taints"):
        db.run_many(f"UPDATE {table} SET public_id = ? WHERE public_id = ?", renamed)


def same_files(db: Transaction, stem: str, content_hash: bytes) -> list[int]:
    """The documents of any machine that have this name and these bytes."""
    sql = "SELECT id FROM sources WHERE stem = ? AND content_hash = ? AND kind = 'document' ORDER BY id"
    return [each for (each,) in db.run(sql, (stem.casefold(), content_hash))]


def doubled_turns(db: Transaction, source_id: int) -> list[tuple[int, int, int]]:
    """Where a log that is kept apart has the words of an imported one: its row, the other row, and that one's session.

    The ids of such turns follow from the log's path, so they differ between machines.
    """
    if not _has_imports(db):  # The query reads every turn of the log.
        return []
    return db.run(
        "SELECT p.id, q.id, q.session_id FROM passages p JOIN sessions a ON a.id = p.session_id AND a.scope <> '' "
        "JOIN sessions b ON b.harness = a.harness AND b.name = a.name AND b.scope NOT IN ('', a.scope) "
        "JOIN passages q ON q.text_hash = p.text_hash AND q.session_id = b.id AND q.created_at = p.created_at "
        f"JOIN sources s ON s.id = q.source_id WHERE p.source_id = ? AND {_IS_IMPORTED}",
        (source_id,),
    )


def drop_emptied(db: Transaction) -> None:
    """The imported files and collections that have nothing left."""
    emptied = (
        f"SELECT id FROM sources s WHERE {_IS_IMPORTED} AND NOT EXISTS (SELECT 1 FROM passages WHERE source_id = s.id)"
    )
    if db.run(f"SELECT 1 FROM collections WHERE {_IS_IMPORTED} LIMIT 1"):
        sources.delete(db, [each for (each,) in db.run(emptied)])
        db.run(f"DELETE FROM collections WHERE {_IS_IMPORTED} AND id NOT IN (SELECT collection_id FROM members)")


def _has_imports(db: Transaction) -> bool:
    """Steps through the index from one machine to the next, and so reads no row for each file."""
    machine = ""
    while machine := db.value("SELECT min(machine) FROM sources WHERE machine > ?", (machine,)):
        if machine.startswith(_MACHINE):
            return True
    return False


def open_vouches(db: Transaction) -> dict[str, str]:
    """Those that the owner has not answered, each with its origin."""
    where = "is_settled = 0 AND name NOT IN (SELECT name FROM vouches)"
    return dict(db.run(f"SELECT name, origin FROM imported_vouches WHERE {where} ORDER BY name"))


def offer_vouch(db: Transaction, name: str, origin: str) -> None:
    db.run("INSERT INTO imported_vouches VALUES (?, ?, 0) ON CONFLICT DO NOTHING", (name, origin))


def settle_vouch(db: Transaction, name: str) -> None:
    db.run("UPDATE imported_vouches SET is_settled = 1 WHERE name = ?", (name,))


def drop_offer(db: Transaction, name: str) -> None:
    db.run("DELETE FROM imported_vouches WHERE name = ? AND is_settled = 0", (name,))
