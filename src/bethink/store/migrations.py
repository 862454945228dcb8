"""The steps from each format of the catalog to the next.

schema.sql is format 1 for ever. A new catalog is made from it and then takes every step, so a step is run on both
stores by every test, and a catalog of any past format can be made to receive an archive of that time.
"""

from __future__ import annotations

from collections.abc import Callable

from bethink.store import former_changes
from bethink.store.database import Database, Transaction
from bethink.store.tables import turn_facts

Step = Callable[[Database, Transaction], None]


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
