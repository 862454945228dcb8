"""A bit flips in the catalog."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from bethink import Engine, Labels, Sensitivity, StorageError, doctor
from bethink.store.backends.seals import seal_of
from support.fakes import WordEmbedder
from support.folders import write
from support.workspaces import edit, entries, files_of, matches

STRICTEST = Labels(Sensitivity.SECRET, untrusted=True)


def sql(engine, statement):
    with closing(sqlite3.connect(engine.workspace / "catalog.db")) as connection, connection:
        assert connection.execute(statement).rowcount


def repaired(engine):
    assert [fault.subject for fault in doctor(engine.workspace).faults] == ["catalog"]
    return doctor(engine.workspace, repair=True).ok


def test_the_checksum_of_a_row_never_changes():
    assert seal_of(1, 2**40, -0.5, None, "é".encode()) == 5163086980359211957


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE texts SET body = replace(body, '4100', '5100')",
        "UPDATE texts SET body = replace(body, '4100', 'over 5100')",
        "UPDATE passages SET kind = 'nnte' WHERE id = 1",
        "UPDATE passages SET position = 0 WHERE id = 1",
    ],
)
def test_a_damaged_note_is_neither_served_nor_written_and_can_be_restored(engine, harm):
    note, other = engine.note("The total is 4100."), engine.note("Another.")
    sql(engine, harm)
    with pytest.raises(StorageError, match="doctor --repair"):
        engine.show(note.id)
    engine.memory.discard(other.id)
    assert b"> The total is 4100.\n" in files_of(engine)["notes.md"]
    assert repaired(engine)
    assert matches(engine, "4100") and not matches(engine, "5100")
    assert b"> The total is 4100.\n" in (notes := files_of(engine)["notes.md"]) and b"Another" not in notes


def test_a_damaged_entry_is_not_given_to_a_session_nor_put_back_by_an_undo(engine):
    engine.memory.add("memory", "Port 4100.")
    engine.memory.replace("memory", "Port 4100.", "Port 8080.")
    sql(engine, "UPDATE history SET change = replace(change, '4100', '5100')")
    with pytest.raises(StorageError, match="damaged"):
        engine.memory.undo()
    sql(engine, "UPDATE texts SET body = 'Port 9080.' WHERE body = 'Port 8080.'")
    with pytest.raises(StorageError, match="damaged"):
        engine.session("s").identity()
    assert repaired(engine)
    engine.memory.undo()
    assert entries(engine) == ["Port 4100."]


@pytest.mark.parametrize("harm", ["untrusted = 0", "session_id = session_id + 2"])
def test_a_session_whose_label_is_damaged_counts_as_the_strictest(engine, harm):
    engine.session("s").taint("read a web page")
    before = engine.session("s").label
    sql(engine, f"UPDATE session_rises SET {harm}")
    assert engine.session("s").label == STRICTEST
    assert repaired(engine) and engine.session("s").label == before


def test_a_damaged_label_frees_no_text(engine, folder):
    engine.add(write(folder, {"a.md": "The vault code."}), sensitivity="secret")
    sql(engine, "UPDATE collections SET class = 0")
    write(folder, {"b.md": "The vault door."})
    engine.sync()
    assert not matches(engine.session("s"), "vault", include_untrusted=True)
    sql(engine, "UPDATE passages SET class = 1, heading = 'Twice damaged' WHERE id = 1")
    with Engine.open(engine.workspace, embedder=WordEmbedder()) as later:
        later.note("The vault opens at nine.")
        found = later.session("s").recall("vault code")
        assert [hit.content for hit in found.results] == ["The vault opens at nine."]
        assert found.gaps[0].startswith("Left out: 1 damaged passage.")
    assert repaired(engine)
    assert [hit.labels for hit in matches(engine, "code")] == [STRICTEST]


def test_a_damaged_row_number_gives_a_clear_error(engine):
    engine.note("The vault code.")
    engine.recall("vault")
    sql(engine, "UPDATE passages SET id = id + 64")
    with pytest.raises(StorageError, match="damaged"):
        engine.recall("vault", kind="note")


def test_an_edit_is_taken_in_although_the_record_of_its_revision_is_damaged(engine):
    engine.memory.add("memory", "Port 4100.")
    sql(engine, "UPDATE identity_revisions SET entry_ids = 'Z' || entry_ids")
    edit(engine, "memory.md", lambda text: text + "- Host db.\n")
    assert entries(engine) == ["Port 4100.", "Host db."]


def test_a_document_beyond_repair_is_read_again(engine, folder):
    engine.add(write(folder, {"a.md": "The vault code."}))
    sql(engine, "UPDATE texts SET body = 'Garbled'")
    assert repaired(engine)
    engine.sync()
    assert matches(engine, "vault")


def test_text_with_a_nul_and_rows_that_repeat_are_sound(engine):
    with engine._catalog.write() as db:
        db.run("CREATE TABLE later (words TEXT, share REAL)")
    with engine._catalog.write() as db:
        db.run_many("INSERT INTO later VALUES (?, ?)", [("a\0b", 1)] * 2 + [(None, 0.5)])
        db.run("UPDATE later SET share = share + 1")
        assert db.broken_tables() == []
    sql(engine, "UPDATE later SET words = 'a' || char(0) || 'c' WHERE share = 2")
    with engine._catalog.read() as db:
        assert db.broken_tables() == ["later"]


def test_a_short_run_of_flips():
    script = Path(__file__).parents[2] / "benchmarks" / "flips.py"
    done = subprocess.run([sys.executable, script, "--flips", "16"], capture_output=True, text=True)
    assert done.returncode == 0 and "doctor missed 0" in done.stdout, done.stderr
