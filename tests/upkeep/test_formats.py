import json
import re
import shutil
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from bethink import BethinkError, Engine, Labels, Sensitivity, StorageError, doctor, restore
from bethink.models.protocols import Reading
from bethink.store import migrations
from support.fakes import WordEmbedder
from support.folders import start_python, write
from support.lived_in import QUERIES, everything
from support.workspaces import edit, holding

CURRENT = migrations.current_format()
NEXT = CURRENT + 1


def add_moods(database, db):
    database.create(db, "CREATE TABLE moods (passage_id INTEGER PRIMARY KEY, mood TEXT NOT NULL)")
    db.run("INSERT INTO moods SELECT id, 'calm' FROM passages")


def reopened(workspace):
    return Engine.open(workspace, embedder=WordEmbedder())


def format_and_moods(workspace):
    with reopened(workspace) as engine, engine._catalog.read() as db:
        return db.value("SELECT value FROM settings WHERE name = 'format'"), db.value("SELECT count(*) FROM moods")


FIXTURES = Path(__file__).parent.parent / "fixtures"


@pytest.mark.parametrize("source", ["workspace", "backup"])
@pytest.mark.parametrize("version", range(1, NEXT))
def test_what_each_format_wrote_can_still_be_used(tmp_path, version, source):
    fixture, workspace = FIXTURES / f"format-{version}" / f"{source}.zip", tmp_path / "workspace"
    (restore if source == "backup" else shutil.unpack_archive)(fixture, workspace)
    with Engine.open(workspace, embedder=(embedder := WordEmbedder())) as engine:
        assert damage_to(workspace) == []
        hits = {hit.content: hit for query in QUERIES for hit in engine.recall(query).primary}
        assert hits["The vault code is in the blue book."].labels == Labels(Sensitivity.SECRET)
        assert hits["The tide tables say noon."].labels.untrusted and engine.session("tainted").label.untrusted
        assert hits["Kafka's bill doubled in March."].source == "hybrid"
        assert embedder.embedded == [] and len(engine.memory.review().notes) == 1
        engine.memory.undo(engine.memory.history("user")[0].id)
        assert engine.memory.identity().user.entries == ("Lives in Lisbon.",)
        engine.forget(hits["A coupon for you."].id)
        engine.add(write(tmp_path / "new", {"a.md": "A walrus."}))
    assert damage_to(workspace) == []


def damage_to(workspace):
    return [finding for finding in doctor(workspace).findings if finding.state in ("fault", "mended")]


def test_the_schema_changes_only_by_a_new_step(engine, tmp_path):
    def schema(workspace):
        with closing(sqlite3.connect(workspace / "catalog.db")) as connection:
            return sorted(
                " ".join(sql.split()) for (sql,) in connection.execute("SELECT sql FROM sqlite_master") if sql
            )

    shutil.unpack_archive(FIXTURES / "format-1/workspace.zip", tmp_path / "old")
    reopened(tmp_path / "old").close()
    assert schema(engine.workspace) == schema(tmp_path / "old")


def newer_catalog(engine):
    with closing(sqlite3.connect(engine.workspace / "catalog.db")) as connection, connection:
        connection.execute("UPDATE settings SET value = '99' WHERE name = 'format'")


def newer_index(engine):
    (path,) = engine.workspace.glob("index/keyword-*/manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))


NEWER = {
    "catalog": newer_catalog,
    "keyword": newer_index,
    "notes.md": lambda engine: edit(engine, "notes.md", lambda text: text.replace("format 1,", "format 99,")),
    "config": lambda engine: write(engine.workspace, {"config.toml": "format = 99\nnovelty = true\n"}),
}


@pytest.mark.parametrize("part", NEWER)
def test_a_newer_format_is_refused_by_name(engine, part):
    engine.note("A walrus.")
    engine.recall("walrus")
    NEWER[part](engine)
    notes, named = (engine.workspace / "notes.md").read_bytes(), rf"{part}.* format (is |version )?99.* upgrade bethink"
    with pytest.raises(BethinkError, match=named), reopened(engine.workspace) as later:
        later.recall("walrus")
        later.note("An otter.")
    (fault,) = doctor(engine.workspace).faults
    assert re.search(named, fault.message)
    assert (engine.workspace / "notes.md").read_bytes() == notes


def test_a_catalog_is_backed_up_and_then_migrated(lived_in, tmp_path, monkeypatch):
    before, count = everything(lived_in), lived_in.status().passages
    with monkeypatch.context() as next_release:
        next_release.setitem(migrations.STEPS, NEXT, add_moods)
        assert any(f"has format {CURRENT}" in each.message for each in doctor(lived_in.workspace).findings)
        assert not (lived_in.workspace / "before-migration").exists()
        assert format_and_moods(lived_in.workspace) == (str(NEXT), count)
        assert format_and_moods(tmp_path / "new") == (str(NEXT), 0)
        assert doctor(lived_in.workspace).ok
    restore(lived_in.workspace / f"before-migration/format-{CURRENT}.zip", lived_in.workspace, force=True)
    with reopened(lived_in.workspace) as earlier_release:
        assert everything(earlier_release) == before


def test_steps_that_fail_leave_the_catalog_as_it_was(lived_in, monkeypatch):
    before = everything(lived_in)
    with monkeypatch.context() as next_release:
        next_release.setattr(
            migrations, "STEPS", migrations.STEPS | {NEXT: add_moods, NEXT + 1: lambda database, db: 1 / 0}
        )
        with pytest.raises(ZeroDivisionError):
            reopened(lived_in.workspace)
    with reopened(lived_in.workspace) as engine, engine._catalog.read() as db:
        assert "moods" not in engine._catalog.database.tables(db)
        assert everything(engine) == before


def test_nothing_is_migrated_without_its_backup(engine, monkeypatch):
    write(engine.workspace, {"before-migration": "in the way"})
    with monkeypatch.context() as next_release:
        next_release.setitem(migrations.STEPS, NEXT, add_moods)
        with pytest.raises(StorageError, match="backed up before it is migrated"):
            reopened(engine.workspace)
    reopened(engine.workspace).close()


MIGRATING = """
import sys, time
from bethink import Engine
from bethink.store import migrations

migrations.STEPS[migrations.current_format() + 1] = lambda database, db: (print("migrated"), time.sleep(0.3))
print("ready", flush=True)
sys.stdin.read()
Engine.open(sys.argv[1]).close()
"""


def test_of_processes_that_start_together_one_migrates(engine):
    processes = [
        start_python(MIGRATING, engine.workspace, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in "abc"
    ]
    assert [process.stdout.readline() for process in processes] == ["ready\n"] * 3
    for process in processes:
        process.stdin.close()
    printed = []
    for process in processes:
        with process:
            printed.append((process.stdout.read(), process.wait()))
    assert sorted(printed) == [("", 0), ("", 0), ("migrated\n", 0)]


def test_an_older_archive_is_migrated_as_it_is_restored(lived_in, archive, tmp_path, monkeypatch):
    count = lived_in.status().passages
    monkeypatch.setitem(migrations.STEPS, NEXT, add_moods)
    restore(archive, tmp_path / "new")
    assert format_and_moods(tmp_path / "new") == (str(NEXT), count)
    with reopened(tmp_path / "new") as engine, zipfile.ZipFile(engine.backup(tmp_path).path) as bundle:
        assert bundle.read("tables/moods.jsonl").count(b"calm") == count


def test_forget_deletes_the_backup_that_a_migration_made(engine, monkeypatch):
    saved = engine.note("The zorblat is under the mat.")
    monkeypatch.setitem(migrations.STEPS, NEXT, add_moods)
    with reopened(engine.workspace) as migrated:
        assert list(engine.workspace.rglob("*.zip"))
        migrated.forget(saved.id)
    assert (list(engine.workspace.rglob("*.zip")), holding(engine.workspace, "zorblat")) == ([], [])


class ReadingEmbedder(WordEmbedder):
    def read_passages(self, texts):
        vectors = self.embed_passages(texts)
        return [Reading(vector, ("word",), vector[None]) for vector in vectors]


@pytest.mark.parametrize("reads_words", [True, False])
def test_format_1s_turns_gain_word_codes_at_the_next_sync_and_are_found_meanwhile(tmp_path, reads_words):
    shutil.unpack_archive(FIXTURES / "format-1/workspace.zip", tmp_path)
    with Engine.open(tmp_path, embedder=(embedder := ReadingEmbedder() if reads_words else WordEmbedder())) as engine:
        before = [engine.recall(query).results for query in QUERIES]
        assert any(hit.kind == "turn" and hit.source == "hybrid" for hits in before for hit in hits)
        assert engine.sync().vectors_missing == 0
        assert [engine.recall(query).results for query in QUERIES] == before
        with engine._catalog.read() as db:
            turns = db.value("SELECT count(DISTINCT vector_key) FROM passages WHERE kind = 'turn'")
            codes = db.value("SELECT count(*) FROM word_codes WHERE length(codes) > 0")
        assert turns and len(embedder.embedded) == codes == turns * reads_words
        engine.clear(drop_conversations=True)
        with engine._catalog.read() as db:
            assert db.value("SELECT count(*) FROM word_codes") == 0
