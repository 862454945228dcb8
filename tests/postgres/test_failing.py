"""Connections that are cut or pooled, and servers that fail."""

import subprocess
import sys
import threading
from pathlib import Path

import pytest

from bethink import Engine, StorageError
from support.cutting_proxy import CuttingProxy
from support.daemon import eventually
from support.fakes import WordEmbedder
from support.postgres import url_of, use_store

FAULTS = Path(__file__).parents[2] / "benchmarks" / "postgres_faults.py"


@pytest.mark.parametrize("delivered", [False, True])
def test_a_write_whose_commit_is_cut_is_not_made_twice(server, tmp_path, delivered):
    with (
        CuttingProxy(server.port) as proxy,
        Engine.open(use_store(tmp_path / "a", url_of(proxy.port)), embedder=WordEmbedder()) as engine,
    ):
        with pytest.raises(StorageError, match="may have been made"), engine._catalog.write() as db:
            db.run("INSERT INTO forgotten VALUES ('one')")
            proxy.cut(b"COMMIT", delivered=delivered)
        with engine._catalog.write() as db:
            assert db.value("SELECT count(*) FROM forgotten") == delivered


def test_a_write_that_no_standby_confirmed_is_not_acknowledged(engine, server):
    def cancel():
        eventually(
            lambda: server.query("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
        )

    def set_standbys(names):
        server.query(f"ALTER SYSTEM SET synchronous_standby_names = '{names}'")
        server.query("SELECT pg_reload_conf()")

    set_standbys("absent")
    cancelling = threading.Thread(target=cancel)
    cancelling.start()
    try:
        with pytest.raises(StorageError, match="did not confirm"):
            for number in range(1000):  # The setting takes a moment to hold.
                engine.session(f"s{number}").taint()
    finally:
        set_standbys("")
        cancelling.join()


def test_a_transaction_leaves_no_setting_in_its_session(engine):
    """Behind a pooler, the next one may have another."""
    saved = engine.note("A walrus.")
    assert engine.recall("walrus").results[0].id == saved.id
    for connection in engine._catalog.database._idle:
        assert connection.execute("SELECT name FROM pg_settings WHERE source = 'session'").fetchall() == []


@pytest.mark.skipif(sys.platform == "win32", reason="platform: the benchmark forks")
def test_a_standby_that_is_promoted_under_load_loses_nothing_that_was_acknowledged():
    counts = ["--kills", "0", "--cuts", "0", "--restarts", "0", "--promotions", "1"]
    done = subprocess.run([sys.executable, FAULTS, *counts], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "promoted standbys: 1 faults" in done.stdout
