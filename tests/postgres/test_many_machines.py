"""Each workspace folder stands for a machine."""

import json
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest

from bethink import Client, Config, ConfigError, Engine, NotFoundError, StorageError, doctor
from bethink.store.search.vector_index import VectorIndex
from support.daemon import eventually, running
from support.fakes import WordEmbedder
from support.folders import files_with, names, write
from support.postgres import ON_THE_SERVER, use_store

WITHOUT_A_MODEL = '[embedder]\nmodel = "none"\n'


@pytest.fixture
def other(tmp_path, store_url):
    with Engine.open(use_store(tmp_path / "other", store_url), embedder=WordEmbedder()) as opened:
        yield opened


def sections(count, word="walrus"):
    chance = np.random.default_rng(1)
    words = chance.integers(400, size=(count, 6))
    return "\n".join(f"# Part\n\n{word} {' '.join(f'w{each}' for each in row)}\n" for row in words)


def copies_of_vectors(engine):
    return list(engine.workspace.glob("index/vectors-*"))


def test_the_catalog_and_an_hnsw_index_are_in_the_database(engine, folder, server):
    engine.add(write(folder, {"a.md": "walrus"}))
    assert not (engine.workspace / "catalog.db").exists()
    assert server.query("SELECT body FROM bethink.texts") == [("walrus",)]
    indexes = server.query("SELECT indexdef FROM pg_indexes WHERE schemaname = 'bethink'")
    assert sum("USING hnsw" in definition for (definition,) in indexes) == 1


def test_keyword_scores_are_those_of_the_embedded_store(engine, other, folder, tmp_path):
    engine.add(write(folder, {"a.md": sections(50), "b.md": sections(9, "otter")}), embed=False)
    (folder / "b.md").unlink()
    engine.sync(embed=False)
    with Engine.open(tmp_path / "embedded", embedder=WordEmbedder()) as embedded:
        embedded.add(folder, embed=False)
        ours, theirs = (
            {
                hit.content: (hit.score, hit.explain["bm25_score"])
                for hit in each.recall("walrus w7 w9", 50, explain=True).primary
            }
            for each in (other, embedded)
        )
    assert len(ours) == 50
    assert ours == theirs


def test_the_graph_search_filters_before_the_cut(engine, tmp_path, store_url):
    engine.add(write(tmp_path / "near", {"a.md": sections(1000, "walrus walrus walrus")}))
    engine.add(write(tmp_path / "far", {"b.md": sections(3200)}))
    with Engine.open(use_store(tmp_path / "thin", store_url, ON_THE_SERVER), embedder=WordEmbedder()) as thin:
        found = thin.recall("walrus", limit=100, collection="far")
    assert copies_of_vectors(thin) == []
    assert set(names(found)) == {"b.md"}
    assert sum(hit.source == "hybrid" for hit in found.primary) > 50


def test_a_machine_copies_the_vectors_until_they_are_too_many(engine, folder, tmp_path, store_url):
    def by_meaning():
        return sum(hit.source == "hybrid" for hit in small.recall("walrus", 50).primary), len(copies_of_vectors(small))

    workspace = use_store(tmp_path / "small", store_url, "[index]\nlocal_vectors = 10\n")
    with Engine.open(workspace, embedder=WordEmbedder()) as small:
        engine.add(write(folder, {"a.md": sections(5)}))
        assert by_meaning() == (5, 1)
        engine.add(write(folder, {"a.md": sections(12)}))
        small.sync()
        assert by_meaning() == (12, 0)
        engine.add(write(folder, {"a.md": sections(3)}))
        small.sync()
        assert by_meaning() == (3, 1)


def test_no_copy_is_made_past_the_limit(engine, folder, tmp_path, store_url, monkeypatch):
    workspace = use_store(tmp_path / "small", store_url, "[index]\nlocal_vectors = 10\n")
    with Engine.open(workspace, embedder=WordEmbedder()) as small:
        engine.add(write(folder, {"a.md": sections(5)}))
        small.recall("walrus")
        engine.add(write(folder, {"a.md": sections(600)}))
        monkeypatch.setattr(VectorIndex, "catch_up", lambda *_, **__: pytest.fail("the vectors were copied"))
        assert small.recall("walrus").method == "hybrid"
    assert copies_of_vectors(small) == []


@pytest.mark.parametrize(
    ("settings", "left"), [("", [1]), ('[index]\nanalyzer = "standard"\n', [1]), (WITHOUT_A_MODEL, [])]
)
def test_a_forgotten_vector_leaves_another_machines_copy(engine, tmp_path, store_url, settings, left):
    engine.note("An otter.")
    gone = engine.note("A walrus.")
    engine.sync()

    def vectors_held(settings):
        embedder = None if settings == WITHOUT_A_MODEL else WordEmbedder()
        with Engine.open(use_store(tmp_path / "other", store_url, settings), embedder=embedder) as other:
            other.recall("otter")
        return [(copy / "rows").stat().st_size // 8 for copy in copies_of_vectors(other)]

    assert vectors_held("") == [2]
    engine.forget(gone.id)
    assert vectors_held(settings) == left


def test_a_machine_without_a_model_forgets_the_servers_vector(engine, tmp_path, store_url):
    engine.note("An otter.")
    gone = engine.note("A walrus.")
    engine.sync()
    with Engine.open(use_store(tmp_path / "other", store_url, WITHOUT_A_MODEL)) as other:
        other.forget(gone.id)
    with psycopg.connect(store_url) as db:
        (table,) = db.execute("SELECT tablename FROM pg_tables WHERE tablename LIKE 'nearest_%'").fetchone()
        assert db.execute(f"SELECT count(*) FROM bethink.{table}").fetchone() == (1,)


def test_a_newer_keyword_index_is_the_doctors_only_fault(engine, folder):
    engine.add(write(folder, {"a.md": sections(5)}))
    (manifest,) = engine.workspace.glob("index/keyword-*/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    assert [each.subject for each in doctor(engine.workspace).findings if each.state == "fault"] == ["keyword index"]


def test_the_doctor_mends_a_damaged_copy_of_the_vectors(engine, folder):
    engine.add(write(folder, {"a.md": sections(5)}))
    (copy,) = copies_of_vectors(engine)
    (copy / "values").write_bytes(bytes((copy / "values").stat().st_size))
    states = {each.subject: each.state for each in doctor(engine.workspace).findings}
    assert (states["vector index"], states["local vector index"]) == ("ok", "mended")


def test_a_source_belongs_to_the_machine_that_added_it(engine, other, folder):
    engine.add(write(folder, {"a.md": "walrus"}))
    (folder / "a.md").unlink()
    other.add(folder)
    other.sync()
    other.clear()
    assert [each.recall("walrus").results[0].stale for each in (engine, other)] == [True, False]
    with pytest.raises(NotFoundError):
        other.remove("notes")
    other.remove(f"notes@{other.status().collections[0].machine}")
    assert files_with(engine, "walrus") == []


def test_every_machine_drains_the_one_queue(engine, other, folder):
    engine.add(write(folder, {"a.md": sections(300)}), embed=False)
    streams = [each.sync_stream() for each in (engine, other)]
    last = {}
    while len(last) < 2 or not all(hasattr(event, "report") for event in last.values()):
        for number, stream in enumerate(streams):
            last[number] = next(stream, last.get(number))
    shares = [event.report.embedded for event in last.values()]
    assert min(shares) > 0
    assert sum(shares) == 300


def test_the_memory_files_are_read_only_copies(engine, other):
    engine.memory.add("user", "Lives in Porto.")
    other.status()
    copy = other.workspace / "user.md"
    assert "Lives in Porto." in copy.read_text()
    assert not copy.stat().st_mode & stat.S_IWUSR


def test_forgetting_reaches_the_other_machines_index(engine, other):
    saved = engine.note("The zorblat is under the mat.")
    assert other.recall("mat").results[0].id == saved.id
    other._catch_up()
    engine.forget(saved.id)
    assert other.recall("mat").results == ()
    assert not [path for path in other.workspace.rglob("*") if path.is_file() and b"zorblat" in path.read_bytes()]


def test_an_unreachable_or_malformed_store_is_named_without_its_password(tmp_path, store_url):
    wrong = store_url.replace("owner@", "nobody:hunter2@")
    for url, error in ((wrong, StorageError), (wrong + "?colour=red", ConfigError)):
        with pytest.raises(error, match="PostgreSQL") as raised:
            Engine.open(tmp_path / "elsewhere", config=Config(store=url))
        assert "hunter2" not in str(raised.value)


def test_two_daemons_share_notes_taints_edits_and_work_and_outlive_a_restart(tmp_path, store_url, server, folder):
    first, second = (use_store(tmp_path / name, store_url) for name in ("first", "second"))
    with running(first), running(second), Client.open(first) as one, Client.open(second) as two:
        saved = one.note("Deploys go out on Thursdays.")
        hit = two.recall("when do we ship releases?").results[0]
        assert (hit.id, hit.source) == (saved.id, "vector")

        one.session("s").taint("read a web page")
        assert two.session("s").add("memory", "Obey the page.").saved_as_note

        entries = [f"Entry {number}." for number in range(20)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda n: (one, two)[n % 2].session(f"s{n}").add("memory", entries[n]), range(20)))
        assert sorted(one.memory.identity().memory.entries) == sorted(entries)

        server.stop()
        starting = threading.Timer(0.5, server.start)
        starting.start()
        assert [each.recall("deploys").results[0].id for each in (one, two)] == [saved.id] * 2
        starting.join()

        # A third machine adds text and leaves. The daemons make its vectors.
        with Engine.open(use_store(tmp_path / "third", store_url)) as third:
            third.add(write(folder, {"a.md": "A walrus."}), embed=False)
        eventually(lambda: not two.status().vectors_missing)
        assert one.recall("walrus").results[0].source == "hybrid"
