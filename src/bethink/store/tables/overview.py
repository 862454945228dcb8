"""Questions about a whole conversation, a whole project or the whole catalog. They heed no clearance."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.store import changes
from bethink.store.database import Row, Transaction

# What can change for the owner to see, while no passage does.
_BESIDE_PASSAGES = (
    "SELECT name, value FROM counters ORDER BY name",
    "SELECT * FROM collections ORDER BY id",
    "SELECT * FROM collection_projects ORDER BY collection_id",
    "SELECT * FROM marks ORDER BY session_id, turn_id",
    "SELECT name FROM vouches ORDER BY name",
    "SELECT name, is_settled FROM imported_vouches ORDER BY name",
    "SELECT count(*), sum(untrusted) FROM session_rises",
    "SELECT count(*), max(written_at), max(approved_at) FROM written_files",
)


def state(db: Transaction) -> list[object]:
    """Values that differ after a change, and that take little work however many passages there are."""
    return [changes.head(db), *map(db.run, _BESIDE_PASSAGES)]


def turn_times(db: Transaction, session_id: int) -> list[tuple[int, float]]:
    """Each turn's record and time, in order."""
    sql = "SELECT record, min(created_at) FROM passages WHERE thread = ? GROUP BY record ORDER BY record"
    return db.run(sql, (-session_id,))


def turn_rows(db: Transaction, session_id: int, first_record: int, last_record: int) -> list[int]:
    sql = "SELECT id FROM passages WHERE thread = ? AND record BETWEEN ? AND ? ORDER BY position"
    return [row for (row,) in db.run(sql, (-session_id, first_record, last_record))]


def belongings(db: Transaction) -> list[tuple[str, str, int]]:
    """How many current notes and entries each project has to itself: `only_in`, kind and count."""
    return db.run(
        "SELECT only_in, kind, count(*) FROM passages WHERE thread IS NULL AND only_in IS NOT NULL "
        "AND status = 'current' AND kind IN ('note', 'identity') GROUP BY only_in, kind ORDER BY only_in, kind"
    )


def most_changed(db: Transaction, folders: Sequence[str], limit: int) -> list[Row]:
    """For files inside these projects: the path, the changes, the sessions that made them, and the last time."""
    return db.run_in(
        "SELECT inside, count(*), count(DISTINCT session_id), max(created_at) FROM changed_files "
        "JOIN passages ON id = passage_id WHERE inside <> '' AND coalesce(nullif(elsewhere, ''), project) IN (*?) "
        f"GROUP BY inside ORDER BY count(*) DESC, inside LIMIT {limit:d}",
        folders,
    )
