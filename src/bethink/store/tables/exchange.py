"""The statements that only export and import need."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from bethink.api.types.notes import Change
from bethink.core.checkouts import FilePlace
from bethink.core.projects import Sighting
from bethink.store import changes
from bethink.store.database import Row, Transaction
from bethink.store.tables import history, sessions, turn_facts
from bethink.store.tables.driven_spans import DrivenSpan
from bethink.store.tables.marks import Mark
from bethink.store.tables.passages import content_hash
from bethink.store.tables.turn_facts import Ending, Facts


class TextVersion(NamedTuple):
    revised_at: float
    digest: str
    origin: str  # empty if it was written here


def text_version(db: Transaction, path: str) -> TextVersion | None:
    rows = db.run("SELECT revised_at, digest, origin FROM text_versions WHERE path = ?", (path,))
    return TextVersion(*rows[0]) if rows else None


def save_text_version(db: Transaction, path: str, version: TextVersion) -> None:
    db.run("DELETE FROM text_versions WHERE path = ?", (path,))
    db.run("INSERT INTO text_versions VALUES (?, ?, ?, ?)", (path, *version))


def text_sources(db: Transaction) -> list[int]:
    return [each for (each,) in db.run("SELECT source_id FROM added_texts ORDER BY 1")]


def forgotten_ids(db: Transaction) -> set[str]:
    return {each for (each,) in db.run("SELECT public_id FROM forgotten")}


def sightings(db: Transaction) -> list[Sighting]:
    return [Sighting(*row) for row in db.run("SELECT folder, repository, clone FROM project_folders ORDER BY 1, 2, 3")]


def add_sighting(db: Transaction, sighting: Sighting) -> None:
    db.run("INSERT INTO project_folders VALUES (?, ?, ?) ON CONFLICT DO NOTHING", sighting)


def inherits_until(db: Transaction) -> dict[int, float | None]:
    """Of every session."""
    return dict(db.run("SELECT id, inherits_until FROM sessions ORDER BY id"))


def add_session_project(db: Transaction, session_id: int, folder: str) -> None:
    db.run("INSERT INTO session_projects VALUES (?, ?) ON CONFLICT DO NOTHING", (session_id, folder))


def add_collection_project(db: Transaction, collection_id: int, only_in: str) -> None:
    db.run("INSERT INTO collection_projects VALUES (?, ?) ON CONFLICT DO NOTHING", (collection_id, only_in))


def add_driven_span(db: Transaction, session_id: int, span: DrivenSpan) -> None:
    if not db.run("SELECT 1 FROM driven_spans WHERE session_id = ? AND started_at = ?", (session_id, span.started_at)):
        db.run("INSERT INTO driven_spans VALUES (?, ?, ?, ?)", (session_id, *span))
    sql = "UPDATE driven_spans SET ended_at = ? WHERE session_id = ? AND started_at = ? AND ended_at IS NULL"
    db.run(sql, (span.ended_at, session_id, span.started_at))


def emptied_sessions(db: Transaction) -> set[int]:
    """Those whose every turn the owner has forgotten."""
    silent = db.run("SELECT id FROM sessions s WHERE NOT EXISTS (SELECT 1 FROM passages WHERE thread = -s.id)")
    marks = {sessions.title_mark(each): each for (each,) in silent}
    return {marks[each] for (each,) in db.run_in("SELECT public_id FROM forgotten WHERE public_id IN (*?)", [*marks])}


def sources_with(db: Transaction, kind: str) -> list[int]:
    """Those with passages of a kind, but for the documents that have no file."""
    sql = (
        "SELECT DISTINCT source_id FROM passages p JOIN sources s ON s.id = source_id "
        "WHERE p.kind = ? AND s.kind <> 'text' ORDER BY 1"
    )
    return [each for (each,) in db.run(sql, (kind,))]


def rows_in_thread(db: Transaction, thread: int) -> list[int]:
    return [row for (row,) in db.run("SELECT id FROM passages WHERE thread = ? ORDER BY position, id", (thread,))]


def note_rows(db: Transaction) -> list[int]:
    sql = "SELECT id FROM passages WHERE thread IS NULL AND kind <> 'identity' ORDER BY position"
    return [row for (row,) in db.run(sql)]


def pieces_of_session(db: Transaction, session_id: int) -> list[tuple[str, int, int, float]]:
    """In order: each one's id, row, record and time."""
    sql = "SELECT public_id, id, record, created_at FROM passages WHERE thread = ? ORDER BY position"
    return db.run(sql, (-session_id,))


def said_apart(db: Transaction, session: sessions.SessionRow, time: float, text: str) -> str | None:
    """The id of these words in another log of this session that is kept apart."""
    found: str | None = db.value(
        "SELECT public_id FROM passages p JOIN sessions s ON s.id = session_id WHERE text_hash = ? AND created_at = ? "
        "AND kind = 'turn' AND harness = ? AND name = ? AND scope NOT IN ('', ?)",
        (content_hash(text.encode()), time, session.harness, session.name, session.scope),
    )
    return found


def disown(db: Transaction, rows: Sequence[int]) -> None:
    """These were taken for the owner's words, and are an agent's."""
    sql = "SELECT id FROM passages WHERE role = 'owner' AND id IN (*?)"
    if prompts := [row for (row,) in db.run_in(sql, rows)]:
        db.run_in("UPDATE passages SET role = 'assistant' WHERE id IN (*?)", prompts)
        changes.record(db, "updated", prompts)


def facts_of(db: Transaction, rows: Sequence[int]) -> dict[int, tuple[Facts, Ending]]:
    files, marks = defaultdict(list), defaultdict(list)
    sql = "SELECT passage_id, file, inside, elsewhere FROM changed_files WHERE passage_id IN (*?) ORDER BY file"
    for row, *place in db.run_in(sql, rows):
        files[row].append(FilePlace(*place))
    for row, mark in db.run_in("SELECT passage_id, mark FROM failure_marks WHERE passage_id IN (*?) ORDER BY 2", rows):
        marks[row].append(mark)
    found = db.run_in("SELECT passage_id, branch, action, outcome FROM turn_facts WHERE passage_id IN (*?)", rows)
    return {
        row: (Facts(branch, action, tuple(files[row])), Ending(outcome, marks[row]))
        for row, branch, action, outcome in found
    }


def add_facts(db: Transaction, added: Mapping[int, tuple[Facts, Ending]]) -> None:
    """What is known here stays, unless the other side has seen how the call ended."""
    known = facts_of(db, list(added))
    new = {row: its for row, its in added.items() if row not in known or (its[1].outcome and not known[row][1].outcome)}
    turn_facts.save(db, {row: facts for row, (facts, _) in new.items()})
    turn_facts.end(db, [(row, ending) for row, (_, ending) in new.items()])


def mark_states(db: Transaction) -> dict[tuple[int, str], tuple[float, Mark | None]]:
    """By session and turn: when the owner last decided, and what."""
    times = {(each, turn): time for each, turn, time in db.run("SELECT session_id, turn_id, marked_at FROM mark_times")}
    marks = {
        (each, turn): Mark(*mark)
        for each, turn, *mark in db.run("SELECT session_id, turn_id, status, reason FROM marks")
    }
    return {key: (times.get(key, 0.0), marks.get(key)) for key in sorted({*times, *marks})}


def change_keys(db: Transaction) -> dict[int, str]:
    return dict(db.run("SELECT change_id, public_id FROM change_keys"))


def save_change_keys(db: Transaction, keys: Mapping[int, str]) -> None:
    rows: list[Row] = list(keys.items())
    db.run_many("INSERT INTO change_keys VALUES (?, ?)", rows)


def changes_in_order(db: Transaction) -> Iterator[Change]:
    for (change_id,) in db.run("SELECT id FROM history ORDER BY id"):
        if change := history.by_id(db, change_id):
            yield change
