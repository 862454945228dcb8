"""What forgetting needs from the catalog: finding a text's traces, and remembering that a purge is unfinished."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from bethink.store import changes
from bethink.store.catalog import new_ids
from bethink.store.database import Transaction
from bethink.store.tables import sessions

_PAGE = 2000


def begin(db: Transaction, traces: str) -> None:
    db.run("INSERT INTO purges VALUES (?, ?)", (new_ids(db, "purges")[0], traces))
    changes.record(db, "purged", [])


def unfinished(db: Transaction) -> dict[int, str | None]:
    return dict(db.run("SELECT id, traces FROM purges"))


def drop_traces(db: Transaction, ids: Sequence[int]) -> None:
    db.run_in("UPDATE purges SET traces = NULL WHERE id IN (*?)", ids)


def finish(db: Transaction, ids: Sequence[int]) -> None:
    db.run_in("DELETE FROM purges WHERE id IN (*?)", ids)


def retire(db: Transaction, ids: Sequence[str]) -> None:
    """Keep passages from coming back, out of a log or an editor that still holds them."""
    db.run_many("INSERT INTO forgotten VALUES (?) ON CONFLICT DO NOTHING", [(each,) for each in ids])


def reinstate(db: Transaction, ids: Sequence[str]) -> None:
    db.run_in("DELETE FROM forgotten WHERE public_id IN (*?)", ids)


def all_texts(db: Transaction) -> Iterator[tuple[int, str]]:
    sql = "SELECT id, body FROM passages JOIN texts ON hash = text_hash WHERE id > ? ORDER BY id LIMIT ?"
    last = 0
    while rows := db.run(sql, (last, _PAGE)):
        yield from rows
        last = rows[-1][0]


def turn_rows(db: Transaction, session_id: int, record: int | None = None) -> list[int]:
    """All of a session's turns, or the pieces of one."""
    rows = db.run("SELECT id, record FROM passages WHERE thread = ?", (-session_id,))
    return [row for row, its_record in rows if record in (None, its_record)]


def subagents(db: Transaction, session_id: int) -> list[int]:
    rows = db.run("SELECT id FROM sessions WHERE parent_id = ? AND is_subagent = 1", (session_id,))
    return [child for (child,) in rows]


def logs_repeating(db: Transaction, source_ids: Sequence[int]) -> list[int]:
    return [each for (each,) in db.run_in("SELECT source_id FROM repeated_logs WHERE holder_id IN (*?)", source_ids)]


def clear_titles(db: Transaction, session_ids: Sequence[int], quotes: Callable[[str], bool]) -> None:
    """These sessions' titles, and any other that quotes forgotten text. Reading a log again restores none."""
    titled = db.run("SELECT id, title FROM sessions WHERE title <> ''")
    cleared = [*session_ids, *(session_id for session_id, title in titled if quotes(title))]
    db.run_in("UPDATE sessions SET title = '' WHERE id IN (*?)", cleared)
    retire(db, [sessions.title_mark(session_id) for session_id in cleared])


def clear_causes(db: Transaction, session_ids: Sequence[int], quotes: Callable[[str], bool]) -> None:
    """The rises themselves stay, since a label never falls."""
    causes = [cause for (cause,) in db.run("SELECT DISTINCT cause FROM session_rises") if quotes(cause)]
    db.run_in("UPDATE session_rises SET cause = 'forgotten' WHERE cause IN (*?)", causes)
    db.run_in("UPDATE session_rises SET cause = 'forgotten' WHERE session_id IN (*?)", session_ids)
    # A source is an address or a path. One that is vouched for stays, since its labels must not change.
    named = "untrusted = 1 AND substr(source, 1, 1) <> '@'"
    quoting = [each for (each,) in db.run(f"SELECT DISTINCT source FROM session_rises WHERE {named}") if quotes(each)]
    db.run_in(f"UPDATE session_rises SET source = '' WHERE {named} AND source IN (*?)", quoting)
    db.run_in(f"UPDATE session_rises SET source = '' WHERE {named} AND session_id IN (*?)", session_ids)
