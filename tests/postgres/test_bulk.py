"""Vectors are loaded without the graph, and recall is right whatever state the graph and its table are in."""

import numpy as np
import pytest

from bethink import Engine, Sensitivity, StorageError
from support.fakes import WordEmbedder
from support.folders import write
from support.postgres import ON_THE_SERVER, use_store

GRAPHS = "SELECT oid FROM pg_class WHERE relam = (SELECT oid FROM pg_am WHERE amname = 'hnsw')"
TABLE = "SELECT oid::regclass::text FROM pg_class WHERE relname ~ '^nearest_[0-9a-f]+$'"


def thin_machine(folder, url):
    return Engine.open(use_store(folder, url, ON_THE_SERVER), embedder=WordEmbedder())


@pytest.fixture
def engine(tmp_path, store_url):
    with thin_machine(tmp_path / "workspace", store_url) as opened:
        yield opened


@pytest.fixture
def other(tmp_path, store_url):
    with thin_machine(tmp_path / "other", store_url) as opened:
        yield opened


@pytest.fixture
def graph(monkeypatch):
    from bethink.store.backends import postgres_graph

    monkeypatch.setattr("bethink.store.backends.postgres_vectors._LEAST_BULK", 20)
    monkeypatch.setattr("bethink.store.backends.postgres_nearest._EXACT_SCAN_LIMIT", 10)
    return postgres_graph


def parts(start, end):
    return {f"{start}.md": "".join(f"# Part\n\nw{n} w{n // 3} w{n // 7}\n\n" for n in range(start, end))}


def assert_exact(engine, count):
    vector = np.random.default_rng(0).normal(size=len(WordEmbedder().embed_query("w"))).astype(np.float32)
    with engine._search_parts()[0].view(Sensitivity.SECRET) as view:
        rows = np.flatnonzero(view.visible)
        stored = view.vectors(rows)
        assert len(rows) == count and stored.any(axis=1).all()
        assert view.nearest(vector, 5)[1][:5] == pytest.approx(np.sort(stored @ vector)[::-1][:5], abs=0.02)
        assert np.array_equal(view.vectors(rows[::-1]), stored[::-1])


def test_a_few_vectors_join_the_graph_and_many_have_it_built_again(engine, folder, server, graph):
    engine.add(write(folder, parts(0, 60)))
    first = server.query(GRAPHS)
    engine.add(write(folder, parts(60, 65)))
    assert server.query(GRAPHS) == first
    engine.add(write(folder, parts(65, 120)))
    assert len(server.query(GRAPHS)) == 1 and server.query(GRAPHS) != first
    assert_exact(engine, 120)


def test_another_machine_recalls_during_a_build_and_ends_one_that_was_cut_short(
    engine, other, folder, server, graph, monkeypatch
):
    def interrupted(db, table):
        build(db, table)
        assert_exact(other, 60)
        saved = other.note("A walrus came meanwhile.")
        assert (other.recall("walrus").results[0].id, other.recall("walrus").results[0].source) == (saved.id, "hybrid")
        raise KeyboardInterrupt

    build = graph.build
    monkeypatch.setattr(graph, "build", interrupted)
    with pytest.raises(KeyboardInterrupt):
        engine.add(write(folder, parts(0, 60)))
    monkeypatch.setattr(graph, "build", build)
    assert_exact(other, 61)
    assert server.query(GRAPHS) == []
    other.sync()
    assert len(server.query(GRAPHS)) == 1
    assert_exact(engine, 61)


@pytest.mark.parametrize("statement", ["DROP TABLE {}", "DELETE FROM {}"])
def test_recall_is_right_while_another_machine_makes_the_table_anew(engine, folder, server, graph, statement):
    engine.add(write(folder, parts(0, 30)))
    assert_exact(engine, 30)
    server.query(statement.format(server.query(TABLE)[0][0]))
    assert_exact(engine, 30)


def test_pgvector_may_be_in_any_schema_but_not_old(server, tmp_path):
    server.query("CREATE DATABASE hosted")
    url = server.url.removesuffix("postgres") + "hosted"
    server.query('CREATE SCHEMA "Their extensions"; CREATE EXTENSION vector SCHEMA "Their extensions"', url)
    with thin_machine(tmp_path / "hosted", url) as engine:
        engine.add(write(tmp_path / "files", parts(0, 30)))
        engine.forget(engine.note("A walrus.").id)
        assert_exact(engine, 30)
        server.query("UPDATE pg_extension SET extversion = '0.7.4' WHERE extname = 'vector'", url)
        engine.note("An otter.")
        with pytest.raises(StorageError, match=r"pgvector 0\.7\.4.*ALTER EXTENSION"):
            engine.recall("otter")
