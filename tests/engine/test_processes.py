"""One workspace, several processes, some of which die."""

import random
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from bethink import Engine, FormatVersionError, StorageError
from support.folders import files_with, start_python, write

ADD = """
import sys
from bethink import Engine, Progress
from support.fakes import WordEmbedder

workspace, folder, pause_at = sys.argv[1:]
with Engine.open(workspace, embedder=WordEmbedder()) as engine:
    for event in engine.add_stream(folder):
        if isinstance(event, Progress) and event.stage == pause_at and event.done:
            print("paused", flush=True)
            sys.stdin.read()
"""


def many_files(folder, count=60, sections=100):
    texts = ("\n".join(f"# {n}-{part}\n\nwalrus number{n}x{part}\n" for part in range(sections)) for n in range(count))
    return write(folder, {f"{number:03}.md": text for number, text in enumerate(texts)})


@pytest.mark.parametrize("stage", ["reading", "embedding"])
def test_recall_works_during_an_add_and_a_kill_loses_no_finished_batch(engine, folder, embedder, stage):
    many_files(folder)
    with start_python(ADD, engine.workspace, folder, stage, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adding:
        assert adding.stdout.readline() == "paused\n"
        found = engine.recall("number0x7")
        adding.kill()
    assert found.results[0].content.endswith("number0x7")
    assert any("Vectors are still missing" in gap for gap in found.gaps)
    stored = engine.status()
    report = engine.sync()
    assert report.unchanged == stored.collections[0].files > 0
    assert len(embedder.embedded) == 6000 - (stored.passages - stored.vectors_missing)
    assert (engine.status().passages, report.vectors_missing) == (6000, 0)


def test_processes_that_start_together_on_a_new_workspace_all_succeed(tmp_path, folder, embedder):
    many_files(folder, 10, 5)
    running = [start_python(ADD, tmp_path / "workspace", folder, "never", stderr=subprocess.PIPE) for _ in range(4)]
    assert [process.communicate()[1] for process in running] == [""] * 4
    with Engine.open(tmp_path / "workspace", embedder=embedder) as engine:
        assert (engine.status().passages, len(engine.status().collections)) == (50, 1)


def test_threads_recall_while_another_engine_writes(engine, folder, embedder):
    engine.add(write(folder, {"fixed.md": "otter"}))
    with Engine.open(engine.workspace, embedder=embedder) as writer, ThreadPoolExecutor(3) as pool:
        for number in range(15):
            recalls = [pool.submit(files_with, engine, "otter") for _ in range(3)]
            writer.add(write(folder, {"moving.md": f"walrus{number}"}))
            assert files_with(engine, f"walrus{number} walrus{number - 1}") == ["moving.md"]
            assert [each.result() for each in recalls] == [["fixed.md"]] * 3


def test_random_edits_end_as_a_workspace_built_afresh(engine, folder, tmp_path, embedder):
    chance = random.Random(7)
    words = [f"word{number}" for number in range(30)]
    engine.add(folder)
    for _ in range(40):
        path = folder / f"{chance.randrange(6)}.md"
        sections = [f"# {chance.choice(words)}\n\n{' '.join(chance.choices(words, k=8))}\n" for _ in range(3)]
        path.unlink() if path.exists() and chance.random() < 0.3 else path.write_text("\n".join(sections))
        engine.sync(embed=chance.random() < 0.5)
        engine.recall(chance.choice(words))
    engine.sync()
    with Engine.open(tmp_path / "afresh", embedder=embedder) as afresh:
        afresh.add(folder)
        assert [engine.recall(word) for word in words] == [afresh.recall(word) for word in words]


def test_any_damaged_index_file_is_rebuilt(engine, folder, embedder):
    engine.add(many_files(folder, 3, 3))
    expected = engine.recall("walrus number1x1")
    engine.close()
    for number in range(100):
        files = sorted(
            path for path in (engine.workspace / "index").rglob("*") if path.is_file() and path.stat().st_size
        )
        if number == len(files):
            break
        files[number].write_bytes(files[number].read_bytes()[: files[number].stat().st_size // 2])
        with Engine.open(engine.workspace, embedder=embedder) as reopened:
            assert reopened.recall("walrus number1x1") == expected
    assert number > 5


def test_a_damaged_catalog_is_reported_and_left_alone(tmp_path):
    write(tmp_path, {"catalog.db": "not a database" * 100})
    with pytest.raises(StorageError, match=r"catalog\.db"):
        Engine.open(tmp_path)
    assert (tmp_path / "catalog.db").read_text() == "not a database" * 100


def test_a_newer_catalog_is_refused(engine):
    with closing(sqlite3.connect(engine.workspace / "catalog.db")) as db, db:
        db.execute("UPDATE settings SET value = '99' WHERE name = 'format'")
    with pytest.raises(FormatVersionError, match="format 99"):
        Engine.open(engine.workspace)
