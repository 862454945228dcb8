"""The steps from each format of the catalog to the next.

schema.sql is format 1 for ever. A new catalog is made from it and then takes every step, so a step is run on both
stores by every test, and a catalog of any past format can be made to receive an archive of that time.
"""

from __future__ import annotations

from collections.abc import Callable

from bethink.core.projects import sighting_of
from bethink.store import former_changes
from bethink.store.database import Database, Transaction
from bethink.store.tables import turn_facts

Step = Callable[[Database, Transaction], None]


def _add_projects_and_corrections(database: Database, db: Transaction) -> None:
    """Format 1's notes belong to every project, whatever their `project` says."""
    for statement in (
        "ALTER TABLE passages ADD COLUMN only_in TEXT",
        "ALTER TABLE passages ADD COLUMN status TEXT NOT NULL DEFAULT 'current'",
        "ALTER TABLE passages ADD COLUMN superseded_by TEXT",
        "CREATE INDEX passages_history ON passages (status) WHERE status <> 'current'",
        "CREATE TABLE project_folders (folder TEXT NOT NULL, repository TEXT NOT NULL, clone TEXT NOT NULL, "
        "PRIMARY KEY (folder, repository, clone))",
        "CREATE TABLE session_projects (session_id INTEGER PRIMARY KEY, folder TEXT NOT NULL)",
        "CREATE TABLE collection_projects (collection_id INTEGER PRIMARY KEY, only_in TEXT NOT NULL)",
        # `turn_id` is empty where the whole session is marked.
        "CREATE TABLE marks (session_id INTEGER NOT NULL, turn_id TEXT NOT NULL, status TEXT NOT NULL, "
        "reason TEXT NOT NULL, PRIMARY KEY (session_id, turn_id))",
        # The notes of MCP clients that have no hooks, and so a new session at each start.
        "CREATE TABLE client_notes (client TEXT NOT NULL, public_id TEXT NOT NULL, PRIMARY KEY (client, public_id))",
    ):
        database.create(db, statement)
    folders = db.run("SELECT DISTINCT project FROM passages WHERE project IS NOT NULL")
    db.run_many("INSERT INTO project_folders VALUES (?, ?, ?)", [sighting_of(folder) for (folder,) in folders])


def _to_format_2(database: Database, db: Transaction) -> None:
    """Adds word codes and two indexes. Turns go back into the queue for their codes, and keep their vectors."""
    # Keyed as vectors are. The codes are empty where the model gives none.
    database.create(
        db,
        "CREATE TABLE word_codes (vector_key BLOB NOT NULL, model TEXT NOT NULL, codes BLOB NOT NULL, "
        "PRIMARY KEY (vector_key, model))",
    )
    # The times of the first and the last turn that a log repeats. They are filled in when it is read again.
    for column in ("first_time", "last_time"):
        database.create(db, f"ALTER TABLE repeated_logs ADD COLUMN {column} REAL")
    _add_projects_and_corrections(database, db)
    database.create(db, "CREATE INDEX passages_requests ON passages (thread, position) WHERE role = 'owner'")
    database.create(db, "CREATE INDEX sessions_by_prefix ON sessions (substr(name, 1, 8))")
    for statement in turn_facts.SCHEMA:
        database.create(db, statement)
    former_changes.fill_in(db)
    db.run(
        "INSERT INTO embedding_queue SELECT id, created_at, 0 FROM passages "
        "WHERE kind = 'turn' AND vector_key IS NOT NULL AND id NOT IN (SELECT passage_id FROM embedding_queue)"
    )
    db.run("UPDATE counters SET value = (SELECT count(*) FROM embedding_queue) WHERE name = 'queued'")


# By the format that each leads to, from 2 without gaps. A step changes the schema through `Database.create`.
STEPS: dict[int, Step] = {2: _to_format_2}


def current_format() -> int:
    return max(STEPS, default=1)
