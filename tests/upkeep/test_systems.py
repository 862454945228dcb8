"""What differs between operating systems, and between versions of SQLite."""

import fcntl
import os
import sqlite3

import pytest

import bethink
from bethink.core import disk, file_locks
from bethink.store.backends import sqlite


def test_macos_is_told_to_flush_the_drives_cache(engine, monkeypatch):
    asked = []
    monkeypatch.setattr(disk.sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", lambda _, command: asked.append(command))
    disk.flush_folder(engine.workspace)
    monkeypatch.undo()
    with engine._catalog.read() as db:
        assert asked == [51] and db.value("PRAGMA fullfsync") == 1


def test_windows_is_asked_again_to_replace_a_file_that_is_open(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(), PermissionError()], os.replace

    def busy_replace(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    (tmp_path / "new").write_text("new")
    monkeypatch.setattr(disk.sys, "platform", "win32")
    monkeypatch.setattr(os, "replace", busy_replace)
    disk.rename(tmp_path / "new", tmp_path / "old")
    monkeypatch.undo()
    assert (tmp_path / "old").read_text() == "new"


def test_too_old_a_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(bethink.StorageError, match=r"needs 3\.35 or later"):
        bethink.Engine.open(tmp_path / "workspace")


@pytest.mark.parametrize(
    ("version", "has_race"),
    [((3, 44, 6), False), ((3, 45, 0), True), ((3, 50, 7), False), ((3, 51, 2), True), ((3, 52, 0), False)],
)
def test_where_checkpoints_can_race_writers_hold_a_lock_and_doctor_says_so(engine, monkeypatch, version, has_race):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", version)
    path, held = engine.workspace / ".catalog.db.lock", []
    commit = sqlite.SealingConnection.commit

    def commit_and_look(connection):
        commit(connection)
        held.append((lock := file_locks.lock_file(path, 0)) is None)
        if lock is not None:
            file_locks.unlock_file(path, lock)

    monkeypatch.setattr(sqlite.SealingConnection, "commit", commit_and_look)
    engine.note("A heron.")
    assert set(held) == {has_race}
    checkup = bethink.doctor(engine.workspace, config=bethink.Config.from_dict({"embedder": {"model": "none"}}))
    assert any(each.subject == "SQLite" for each in checkup.findings) is has_race
