"""`restore` between the two stores, and upkeep's own tests on PostgreSQL."""

import zipfile
from pathlib import Path

import pytest

from bethink import Config, Engine, RefusedError, StorageError, doctor, restore
from support import logs
from support.fakes import WordEmbedder
from support.folders import write
from support.lived_in import everything, live_in
from support.postgres import use_store
from support.workspaces import matches
from upkeep.conftest import archive, lived_in  # noqa: F401
from upkeep.test_backup import test_a_backup_is_one_moment_while_a_writer_runs  # noqa: F401
from upkeep.test_formats import (  # noqa: F401
    test_a_catalog_is_backed_up_and_then_migrated,
    test_of_processes_that_start_together_one_migrates,
    test_steps_that_fail_leave_the_catalog_as_it_was,
)
from upkeep.test_restore import adding, forged, test_force_sets_aside_what_was_there_and_that_can_be_restored  # noqa: F401


def opened(workspace):
    return Engine.open(workspace, embedder=WordEmbedder())


def likeness(engine):
    """The stores round cosines differently, and two syncs may end in different seconds."""
    seen = everything(engine)
    seen["collections"] = [each | {"synced_at": None} for each in seen["collections"]]
    shown = ("id", "content", "class", "untrusted", "stale", "provenance")
    hits = [sorted(found["results"], key=lambda hit: hit["id"]) for found in seen.pop("recalls")]
    return seen, [[{key: hit[key] for key in shown} for hit in found] for found in hits]


def test_a_workspace_moves_to_postgresql_and_back(tmp_path, store_url):
    with opened(tmp_path / "embedded") as first:
        live_in(first, tmp_path / "files")
        restore(first.backup(tmp_path).path, use_store(tmp_path / "shared", store_url))
        with Engine.open(tmp_path / "shared", embedder=(embedder := WordEmbedder())) as second:
            assert second.config.store == store_url and not (second.workspace / "catalog.db").exists()
            assert likeness(second) == likeness(first)
            back = second.backup(tmp_path).path
            assert (second.sync().unchanged, embedder.embedded) == (5, [])
            assert doctor(second.workspace).ok
        with zipfile.ZipFile(back) as bundle:
            assert b"postgresql" not in bundle.read("config.toml")
        restore(back, tmp_path / "again")
        with opened(tmp_path / "again") as third:
            assert everything(third) == everything(first)


def test_ids_and_forgetting_outlast_a_move_when_files_are_read_again(tmp_path, store_url):
    with opened(tmp_path / "embedded") as first:
        live_in(first, files := tmp_path / "files")
        restore(first.backup(tmp_path).path, use_store(tmp_path / "shared", store_url))
        with (files / "notes/kafka.md").open("a") as file:
            file.write("\n# Later\n\nKafka is gone.\n")
        log = files / "inbox/theirs.jsonl"
        log.write_text(logs.jsonl([logs.plain(5, "owner", "An earlier coupon.")]) + log.read_text())
        with opened(tmp_path / "shared") as second:
            assert first.sync().updated == second.sync().updated == 2
            assert likeness(second) == likeness(first)
            assert not matches(second, "zorblat")


def test_other_machines_keep_their_collections_and_follow_a_restore(engine, tmp_path, store_url):
    with opened(use_store(tmp_path / "other", store_url)) as other:
        engine.add(write(tmp_path / "ours", {"a.md": "Our walrus."}))
        other.add(write(tmp_path / "theirs", {"b.md": "Their walrus."}))
        path = other.backup(tmp_path).path
        other.note("A later walrus.")
        assert len(matches(other, "walrus")) == 3
        with pytest.raises(RefusedError):
            restore(path, use_store(tmp_path / "third", store_url))
        restore(path, engine.workspace, force=True)
        assert [each.sync().collections for each in (engine, other)] == [["ours"], ["theirs"]]
        assert len(matches(other, "walrus")) == 2
        assert "later" not in (other.workspace / "notes.md").read_text()


def test_what_postgresql_cannot_hold_is_refused_and_nothing_is_lost(lived_in, archive):  # noqa: F811
    before = everything(lived_in)
    with pytest.raises(StorageError, match="NUL"):
        restore(forged(archive, adding("tables/forgotten.jsonl", b'["\\u0000"]\n')), lived_in.workspace, force=True)
    assert everything(lived_in) == before


def test_a_damaged_schema_is_set_aside(engine, server, tmp_path):
    engine.note("A walrus.")
    path = engine.backup(tmp_path).path
    server.query("DROP TABLE bethink.history")
    assert "lacks the table history" in doctor(engine.workspace).faults[0].message
    schema = Path(restore(path, engine.workspace, force=True).set_aside, "catalog.txt").read_text().split()[9]
    assert server.query(f"SELECT body FROM {schema}.texts") == [("A walrus.",)]
    assert doctor(engine.workspace).ok and matches(engine, "walrus")


def test_an_emptied_database_does_not_empty_the_copies(engine, server):
    engine.note("A walrus.")
    server.emptied()
    with pytest.raises(StorageError, match="missing or has been emptied"):
        opened(engine.workspace)
    assert "A walrus." in (engine.workspace / "notes.md").read_text()


def test_doctor_rebuilds_the_search_table(lived_in, server):  # noqa: F811
    before = everything(lived_in)
    ((table,),) = server.query(
        "SELECT tablename FROM pg_tables WHERE tablename LIKE 'nearest%' AND schemaname = 'bethink'"
    )
    server.query(f"DELETE FROM bethink.{table} WHERE id = 1")
    for mended in (["vector index"], []):
        assert [each.subject for each in doctor(lived_in.workspace).findings if each.state == "mended"] == mended
    lived_in.reindex()
    assert everything(lived_in) == before


def test_doctor_names_a_store_that_refuses_it(tmp_path, store_url):
    (fault,) = doctor(tmp_path, config=Config(store=store_url.replace("owner@", "nobody:hunter2@"))).faults
    assert "check the server" in fault.message and "hunter2" not in fault.message
