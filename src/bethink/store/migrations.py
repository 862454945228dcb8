"""The steps from each format of the catalog to the next.

schema.sql is format 1 for ever. A new catalog is made from it and then takes every step, so a step is run on both
stores by every test, and a catalog of any past format can be made to receive an archive of that time.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable

from bethink.core.projects import sighting_of
from bethink.core.taint import UNKNOWN, UNRECORDED, session_source
from bethink.store import former_changes, spellings
from bethink.store.database import Database, Transaction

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
        # The changes in the history that reword, supersede or retire a note. Others can be far too large to search.
        "CREATE TABLE corrections (change_id INTEGER PRIMARY KEY)",
        # `turn_id` is empty where the whole session is marked.
        "CREATE TABLE marks (session_id INTEGER NOT NULL, turn_id TEXT NOT NULL, status TEXT NOT NULL, "
        "reason TEXT NOT NULL, PRIMARY KEY (session_id, turn_id))",
        # The notes of MCP clients that have no hooks, and so a new session at each start.
        "CREATE TABLE client_notes (client TEXT NOT NULL, public_id TEXT NOT NULL, PRIMARY KEY (client, public_id))",
    ):
        database.create(db, statement)
    folders = db.run("SELECT DISTINCT project FROM passages WHERE project IS NOT NULL")
    db.run_many("INSERT INTO project_folders VALUES (?, ?, ?)", [sighting_of(folder) for (folder,) in folders])


# See tables/turn_facts.py. told_failures has the errors whose remedy a session has been told.
_TURN_FACTS = (
    "CREATE TABLE turn_facts (passage_id INTEGER PRIMARY KEY, branch TEXT NOT NULL, action TEXT NOT NULL, "
    "outcome TEXT NOT NULL)",
    "CREATE TABLE changed_files (passage_id INTEGER NOT NULL, file TEXT NOT NULL, inside TEXT NOT NULL, "
    "elsewhere TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (passage_id, file))",
    "CREATE INDEX changed_files_by_name ON changed_files (name)",
    "CREATE TABLE failure_marks (passage_id INTEGER NOT NULL, mark INTEGER NOT NULL, PRIMARY KEY (passage_id, mark))",
    "CREATE INDEX failure_marks_by_mark ON failure_marks (mark)",
    "CREATE TABLE told_failures (session_id INTEGER NOT NULL, mark INTEGER NOT NULL, PRIMARY KEY (session_id, mark))",
)


# What export and import keep. See tables/imported.py.
_EXCHANGE = (
    "CREATE TABLE imported_notes (public_id TEXT PRIMARY KEY, origin TEXT NOT NULL)",
    # Of the ids in `forgotten`, those that were forgotten in another memory. Their text may still be here.
    "CREATE TABLE imported_forgettings (public_id TEXT PRIMARY KEY)",
    # When its origin had the latest version that is known here, which need not be stored.
    "CREATE TABLE imported_documents (origin TEXT NOT NULL, path BLOB NOT NULL, seen_at REAL NOT NULL, "
    "PRIMARY KEY (origin, path))",
    # What another memory knew of a document's passage. Reading the file again would otherwise lose it.
    "CREATE TABLE imported_taints (public_id TEXT PRIMARY KEY, class INTEGER NOT NULL, sources TEXT NOT NULL)",
    "CREATE TABLE imported_vouches (name TEXT PRIMARY KEY, origin TEXT NOT NULL, is_settled INTEGER NOT NULL)",
    # The id that a change of the history has in every memory.
    "CREATE TABLE change_keys (change_id INTEGER PRIMARY KEY, public_id TEXT NOT NULL UNIQUE)",
    # The last version of a document without a file that was exported or imported. It outlasts the document.
    "CREATE TABLE text_versions (path TEXT PRIMARY KEY, revised_at REAL NOT NULL, digest TEXT NOT NULL, "
    "origin TEXT NOT NULL)",
    "CREATE TABLE lifted_mutes (public_id TEXT PRIMARY KEY, lifted_at REAL NOT NULL)",
    # When a mark was last put on or taken off.
    "CREATE TABLE mark_times (session_id INTEGER NOT NULL, turn_id TEXT NOT NULL, marked_at REAL NOT NULL, "
    "PRIMARY KEY (session_id, turn_id))",
)


def _to_format_2(database: Database, db: Transaction) -> None:
    """Turns go back into the embedding queue for their word codes, and keep their vectors."""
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
    database.create(db, "CREATE INDEX passages_turns_by_time ON passages (created_at, thread) WHERE thread < 0")
    database.create(db, "CREATE INDEX sessions_by_prefix ON sessions (substr(name, 1, 8))")
    for statement in (*_TURN_FACTS, *_EXCHANGE):
        database.create(db, statement)
    former_changes.fill_in(db)
    db.run(
        "INSERT INTO embedding_queue SELECT id, created_at, 0 FROM passages "
        "WHERE kind = 'turn' AND vector_key IS NOT NULL AND id NOT IN (SELECT passage_id FROM embedding_queue)"
    )
    db.run("UPDATE counters SET value = (SELECT count(*) FROM embedding_queue) WHERE name = 'queued'")
    _add_taint_sources(database, db)
    _add_what_is_kept(database, db)
    _add_parts_and_code(database, db)
    _add_spellings(database, db)
    _add_deliveries(database, db)
    _add_what_has_no_file(database, db)


def _add_deliveries(database: Database, db: Transaction) -> None:
    for statement in (
        "CREATE TABLE deliveries (id INTEGER PRIMARY KEY, session_id INTEGER NOT NULL, given_at REAL NOT NULL, "
        "occasion TEXT NOT NULL, characters INTEGER NOT NULL)",
        "CREATE INDEX deliveries_by_session ON deliveries (session_id)",
        "CREATE INDEX deliveries_by_time ON deliveries (given_at)",
        "CREATE TABLE delivered_lines (delivery_id INTEGER NOT NULL, place INTEGER NOT NULL, public_id TEXT NOT NULL, "
        "withheld INTEGER NOT NULL, opened INTEGER NOT NULL, PRIMARY KEY (delivery_id, place))",
        "CREATE TABLE mutes (public_id TEXT PRIMARY KEY, muted_at REAL NOT NULL)",
    ):
        database.create(db, statement)


def _add_what_has_no_file(database: Database, db: Transaction) -> None:
    """See given_messages.py and added_texts.py in store/tables."""
    for statement in (
        "CREATE TABLE given_messages (session_id INTEGER NOT NULL, position INTEGER NOT NULL, digest TEXT NOT NULL, "
        "is_speech INTEGER NOT NULL, ref TEXT NOT NULL, stated_time REAL, turn_id TEXT NOT NULL, "
        "PRIMARY KEY (session_id, position))",
        "CREATE INDEX given_messages_by_digest ON given_messages (digest)",
        "CREATE TABLE added_texts (source_id INTEGER PRIMARY KEY, body TEXT NOT NULL, added_at REAL NOT NULL)",
        "CREATE TABLE text_metadata (source_id INTEGER NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, "
        "PRIMARY KEY (source_id, name))",
    ):
        database.create(db, statement)


def _add_spellings(database: Database, db: Transaction) -> None:
    for table, column in (("collections", "root"), ("written_files", "path")):
        database.create(db, f"ALTER TABLE {table} ADD COLUMN folded BLOB")
        paths = db.run(f"SELECT machine, {column} FROM {table}")
        keys = [(spellings.key(os.fsdecode(path)), machine, path) for machine, path in paths]
        db.run_many(f"UPDATE {table} SET folded = ? WHERE machine = ? AND {column} = ?", keys)
        database.create(db, f"CREATE INDEX {table}_by_spelling ON {table} (folded)")


def _add_parts_and_code(database: Database, db: Transaction) -> None:
    for statement in (
        "ALTER TABLE passages ADD COLUMN part TEXT",
        "ALTER TABLE collections ADD COLUMN code INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX sources_of_mail ON sources (machine) WHERE type IN ('eml', 'mbox')",
        "CREATE TABLE passed_over (collection_id INTEGER NOT NULL, path BLOB NOT NULL, reason TEXT NOT NULL, "
        "PRIMARY KEY (collection_id, path))",
    ):
        database.create(db, statement)


def _add_what_is_kept(database: Database, db: Transaction) -> None:
    """Each table is described by the module of store/tables that uses it."""
    for statement in (
        "CREATE TABLE kept_labels (machine TEXT NOT NULL, path BLOB NOT NULL, class INTEGER NOT NULL, "
        "untrusted INTEGER NOT NULL, include TEXT NOT NULL, exclude TEXT NOT NULL, "
        "PRIMARY KEY (machine, path, class, untrusted, include, exclude))",
        "CREATE TABLE shortened_logs (source_id INTEGER PRIMARY KEY)",
        "CREATE TABLE likenesses (machine TEXT NOT NULL, path BLOB NOT NULL, inode TEXT NOT NULL, "
        "birth TEXT NOT NULL, signature TEXT NOT NULL, sketch BLOB NOT NULL, missed_at REAL, "
        "PRIMARY KEY (machine, path, inode, signature))",
        "CREATE INDEX likenesses_by_inode ON likenesses (inode)",
        "CREATE TABLE id_paths (machine TEXT NOT NULL, path BLOB NOT NULL, id_path BLOB NOT NULL, "
        "PRIMARY KEY (machine, path))",
    ):
        database.create(db, statement)


def _add_taint_sources(database: Database, db: Transaction) -> None:
    """Format 1 named no sources, so nothing that it labelled can be covered by a pattern yet."""
    for statement in (
        # `source` is NULL where only the class rose. `untrusted` now says whether the source taints, given the vouches.
        "ALTER TABLE session_rises ADD COLUMN source TEXT",
        "ALTER TABLE session_rises ADD COLUMN via TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE session_rises ADD COLUMN vouch TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE session_rises ADD COLUMN vouched_until REAL",
        "ALTER TABLE written_files ADD COLUMN sources TEXT NOT NULL DEFAULT '[]'",
        "ALTER TABLE written_files ADD COLUMN passages TEXT NOT NULL DEFAULT '{}'",
        "ALTER TABLE written_files ADD COLUMN finished_at REAL",
        "ALTER TABLE written_files ADD COLUMN is_settled INTEGER NOT NULL DEFAULT 0",
        "ALTER TABLE written_files ADD COLUMN approved_at REAL NOT NULL DEFAULT 0",
        "CREATE TABLE vouches (name TEXT PRIMARY KEY, vouched_at REAL NOT NULL)",
        "CREATE TABLE passage_taints (public_id TEXT PRIMARY KEY, sources TEXT NOT NULL)",
        "CREATE TABLE driven_spans (session_id INTEGER NOT NULL, after_time REAL NOT NULL, started_at REAL NOT NULL, "
        "ended_at REAL)",
        "CREATE TABLE command_runs (machine TEXT NOT NULL, path BLOB NOT NULL, session_id INTEGER NOT NULL, "
        "began REAL NOT NULL, call_id TEXT NOT NULL, ended REAL, class INTEGER NOT NULL, sources TEXT NOT NULL, "
        "PRIMARY KEY (machine, path, session_id, began))",
        "CREATE INDEX session_rises_by_source ON session_rises (source)",
        "CREATE INDEX command_runs_unended ON command_runs (machine) WHERE ended IS NULL",
    ):
        database.create(db, statement)
    db.run("UPDATE session_rises SET source = ? WHERE untrusted = 1", (UNRECORDED,))
    db.run("UPDATE written_files SET sources = ? WHERE untrusted = 1", (json.dumps([UNKNOWN]),))
    db.run(  # A writer's labels were part of the file's floor, and are now each passage's own.
        "UPDATE passages SET own_class = class, own_untrusted = untrusted WHERE kind = 'document' AND source_id IN "
        "(SELECT id FROM sources s JOIN written_files w ON w.machine = s.machine AND w.path = s.path)"
    )
    written = db.run(
        "SELECT public_id, p.session_id, since FROM passages p JOIN (SELECT session_id, min(risen_at) AS since "
        "FROM session_rises WHERE untrusted = 1 GROUP BY session_id) r ON r.session_id = p.session_id "
        "WHERE own_untrusted = 1 AND since <= created_at + 1 AND (kind = 'note' OR role NOT IN ('owner', 'other'))"
    )
    rows = [(public_id, json.dumps([session_source(*read)])) for public_id, *read in written]
    db.run_many("INSERT INTO passage_taints VALUES (?, ?)", rows)


# By the format that each leads to, from 2 without gaps. A step changes the schema through `Database.create`.
STEPS: dict[int, Step] = {2: _to_format_2}


def current_format() -> int:
    return max(STEPS, default=1)
