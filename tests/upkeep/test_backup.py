import json
import os
import stat
import threading
import zipfile

import pytest

from bethink import Config, Engine, InvalidRequestError, RefusedError, StorageError, doctor, restore
from bethink.workspace import daemon_address
from support.fakes import WordEmbedder
from support.folders import write
from support.lived_in import LONG_TURN, everything
from support.workspaces import holding


def test_a_restored_workspace_is_the_same_and_embeds_nothing(lived_in, archive, tmp_path):
    restore(archive, tmp_path / "new")
    with Engine.open(tmp_path / "new", embedder=(embedder := WordEmbedder())) as restored:
        assert everything(restored) == everything(lived_in)
        report = restored.sync()
    assert (report.added, report.updated, report.removed, embedder.embedded) == (0, 0, 0, [])
    assert {finding.state for finding in doctor(tmp_path / "new").findings} == {"ok", "remark"}


def test_an_archive_is_private_and_holds_config_and_recall_logs_but_no_token_or_index(lived_in, tmp_path):
    token = daemon_address.token(lived_in.workspace, "owner")
    write(lived_in.workspace, {"config.toml": "# mine\n[recall]\ncandidates = 100\n"})
    lived_in.recall("walrus")
    path = lived_in.backup(tmp_path / "b.zip").path
    with zipfile.ZipFile(path) as bundle:
        members = {name: bundle.read(name) for name in bundle.namelist()}
    assert stat.S_IMODE(os.stat(path).st_mode) == 0o600
    assert {name.split("/")[0] for name in members} == {"bethink-backup.json", "config.toml", "tables", "recalls"}
    assert token.encode() not in b"".join(members.values())
    restore(path, tmp_path / "new")
    assert (tmp_path / "new/config.toml").read_text().startswith("# mine\n")
    assert holding(tmp_path / "new/recalls", "walrus") == holding(lived_in.workspace / "recalls", "walrus") != []


def test_settings_that_were_given_in_code_are_kept(tmp_path):
    config = Config.from_dict({"embedder": {"model": "none"}, "trust": {"policy": "strict", "safe_tools": ["Read"]}})
    with Engine.open(tmp_path / "old", config=config) as engine:
        engine.backup(tmp_path / "b.zip")
    restore(tmp_path / "b.zip", tmp_path / "new")
    assert Config.load(tmp_path / "new/config.toml") == config


def test_a_backup_is_one_moment_while_a_writer_runs(engine, tmp_path):
    stop, saved = threading.Event(), []

    def keep_writing():
        while not stop.is_set():
            saved.append(engine.note(f"Note {len(saved)}.").id)

    writer = threading.Thread(target=keep_writing)
    writer.start()
    try:
        taken = [(list(saved), engine.backup(tmp_path)) for _ in range(6)]
    finally:
        stop.set()
        writer.join()
    assert len({backup.path for _, backup in taken}) == 6
    for number, (before, backup) in enumerate(taken):
        assert restore(backup.path, tmp_path / f"new{number}").passages == backup.passages >= len(before)
        notes = (tmp_path / f"new{number}/notes.md").read_text()
        assert [each for each in saved if each in notes] == saved[: backup.passages]


def test_an_edit_that_was_just_saved_is_in_the_backup(engine, tmp_path):
    write(engine.workspace, {"notes.md": "## note\nA walrus.\n"})
    restore(engine.backup(tmp_path).path, tmp_path / "new")
    assert "> A walrus." in (tmp_path / "new/notes.md").read_text()


def test_nothing_is_overwritten_unasked(engine, tmp_path):
    taken = write(tmp_path, {"taken": "mine"}) / "taken"
    for options in ({}, {"plain": True, "overwrite": True}):
        with pytest.raises(RefusedError, match="exists"):
            engine.backup(taken, **options)
    with pytest.raises(InvalidRequestError, match="inside the workspace"):
        engine.backup(engine.workspace / "catalog.db", overwrite=True)
    assert taken.read_text() == "mine"
    engine.backup(taken, overwrite=True)
    assert zipfile.is_zipfile(taken)


@pytest.mark.parametrize("plain", [False, True])
def test_a_backup_that_fails_leaves_nothing_and_spares_the_last(lived_in, tmp_path, monkeypatch, plain):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    write(tmp_path / "saved", {"b.zip": "the last"})
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(StorageError, match="No space left"):
        lived_in.backup(tmp_path / "saved" / ("plain" if plain else "b.zip"), plain=plain, overwrite=True)
    assert [(path.name, path.read_text()) for path in (tmp_path / "saved").iterdir()] == [("b.zip", "the last")]


def test_forget_names_the_backups_that_may_still_exist(engine, tmp_path):
    saved = engine.note("The zorblat is under the mat.")
    kept, deleted, away = (engine.backup(tmp_path / name).path for name in ("kept.zip", "deleted.zip", "drive/b.zip"))
    plain = engine.backup(tmp_path / "plain", plain=True).path
    os.unlink(deleted)
    (tmp_path / "drive").rename(tmp_path / "unplugged")
    assert [copy.path for copy in engine.forget(saved.id).copies] == [kept, away, plain, None]


def turns_in(folder):
    return [json.loads(line) for path in sorted(folder.iterdir()) for line in path.read_bytes().splitlines()]


def test_a_plain_backup_keeps_labels_with_whole_turns_under_safe_names(lived_in, tmp_path):
    lived_in.backup(plain := tmp_path / "plain", plain=True)
    labels = {turn["text"]: (turn["class"], turn["untrusted"]) for turn in turns_in(plain / "transcripts")}
    assert labels[LONG_TURN] == ("private", False)
    assert labels["The tide tables say noon."] == labels["A coupon for you."] == ("private", True)
    assert labels["The vault code changed."] == ("secret", False)
    assert (plain / "notes.md").read_bytes() == (lived_in.workspace / "notes.md").read_bytes()
    assert "private, untrusted" in (plain / "notes.md").read_text()
    assert [path.name[7:] for path in sorted((plain / "transcripts").iterdir())] == [
        *("plain-s-1.jsonl", "plain-s-2.jsonl", "plain-s-1.jsonl")
    ]
    assert not [path for path in (plain, *plain.rglob("*")) if path.stat().st_mode & 0o077]
    assert holding(plain, "zorblat") == []


def test_a_plain_backup_can_start_a_new_workspace(lived_in, tmp_path):
    lived_in.backup(first := tmp_path / "first", plain=True)
    write(tmp_path / "new", {name: (first / name).read_bytes() for name in ("notes.md", "memory.md", "user.md")})
    with Engine.open(tmp_path / "new", embedder=WordEmbedder()) as again:
        assert not again.add(first / "transcripts").not_understood
        again.backup(second := tmp_path / "second", plain=True)
        assert again.memory.identity().user.entries == ("Lives in Porto.",)
        assert [each.note.labels.untrusted for each in again.memory.review().notes] == [True]
    assert turns_in(second / "transcripts") == turns_in(first / "transcripts")


def test_a_plain_backup_is_not_written_where_it_would_be_indexed(lived_in, tmp_path):
    with pytest.raises(RefusedError, match="inside the collection 'notes'"):
        lived_in.backup(tmp_path / "files/notes/plain", plain=True)
