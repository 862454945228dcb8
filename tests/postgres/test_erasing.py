"""Forgetting, judged by the server's own files."""

import pytest

from bethink import Config, Engine, StorageError


def files_holding(server, word):
    server.query("CHECKPOINT")
    found = server.query(
        "SELECT name FROM (SELECT 'base/' || oid AS folder FROM pg_database WHERE datname = current_database()) d, "
        f"pg_ls_dir(folder) name WHERE position('{word}'::bytea IN pg_read_binary_file(folder || '/' || name)) > 0"
    )
    return [name for (name,) in found]


def is_unfinished(server):
    return server.query("SELECT count(*) FROM bethink.purges") != [(0,)]


@pytest.mark.parametrize("was_sampled", [False, True])
def test_no_sample_stays_in_the_planners_statistics(engine, server, was_sampled):
    if was_sampled:  # as in a catalog that the first release made
        server.query("ALTER TABLE bethink.texts ALTER body SET STATISTICS -1")
    saved = engine.note("The quorblat is under the mat.")
    engine.note("Another note.")
    server.query("ANALYZE bethink.texts")
    assert len(files_holding(server, "quorblat")) == 1 + was_sampled
    engine.forget(saved.id)
    assert files_holding(server, "quorblat") == []


def test_an_older_snapshot_leaves_the_purge_unfinished(engine, server, monkeypatch):
    import psycopg

    monkeypatch.setattr("bethink.store.backends.postgres_erasing._SECONDS_FOR_OLD_SNAPSHOTS", 0.2)
    saved = engine.note("The vorblat is under the mat.")
    with psycopg.connect(server.url, autocommit=True) as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
        with pytest.raises(StorageError, match=f"not purged.*process {reader.info.backend_pid}"):
            engine.forget(saved.id)
        assert is_unfinished(server) and not engine.session("s").recall("vorblat").results
    monkeypatch.undo()
    engine.sync()
    assert not is_unfinished(server) and files_holding(server, "vorblat") == []


def test_a_role_that_cannot_rewrite_the_tables_says_so(engine, server, tmp_path):
    saved = engine.note("The worblat is under the mat.")
    server.query(
        "CREATE ROLE guest LOGIN; GRANT USAGE ON SCHEMA bethink TO guest; "
        "GRANT ALL ON ALL TABLES IN SCHEMA bethink TO guest"
    )
    config = Config.from_dict({"store": server.url.replace("owner@", "guest@"), "embedder": {"model": "none"}})
    with Engine.open(tmp_path / "guest", config=config) as guest, pytest.raises(StorageError, match="does not own"):
        guest.forget(saved.id)
    assert is_unfinished(server)
    engine.sync()
    assert not is_unfinished(server) and files_holding(server, "worblat") == []
