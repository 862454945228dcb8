import hashlib
import json
import random
import zipfile
from pathlib import Path

import pytest

from bethink import Client, ConfigError, Engine, FormatVersionError, RefusedError, StorageError, doctor, restore
from bethink.store.backends import opening
from bethink.store.migrations import current_format
from bethink.workspace import daemon_address
from support.daemon import running
from support.fakes import WordEmbedder
from support.folders import write
from support.lived_in import bytes_of, everything, live_in
from support.workspaces import matches

MANIFEST = "bethink-backup.json"


def forged(archive, change):
    """An archive that someone has changed, and given the right checksums."""
    with zipfile.ZipFile(archive) as bundle:
        members = {name: bundle.read(name) for name in bundle.namelist()}
    manifest = json.loads(members.pop(MANIFEST))
    change(manifest, members)
    manifest.setdefault("sha256", {}).update({name: hashlib.sha256(data).hexdigest() for name, data in members.items()})
    with zipfile.ZipFile(path := archive.with_name("forged.zip"), "w") as bundle:
        for name, data in (members | {MANIFEST: json.dumps(manifest)}).items():
            bundle.writestr(name, data)
    return path


def replacing(table, old, new):
    name = f"tables/{table}.jsonl"
    return lambda _, members: members.update({name: members[name].replace(old, new, 1)})


def adding(name, data=b"[]\n"):
    return lambda _, members: members.update({name: members.get(name, b"") + data})


FORGERIES = {
    "a path that climbs out": adding("recalls/../../escaped.jsonl"),
    "an absolute path": adding("/escaped"),
    "a token": adding("daemon/owner.token"),
    "a table's name": lambda manifest, _: manifest["columns"].update({"texts; DROP TABLE passages": ["hash"]}),
    "a column's name": lambda manifest, _: manifest["columns"].update(texts=["hash", "body) --"]),
    "a missing table": lambda _, members: members.pop("tables/session_rises.jsonl"),
    "a short row": adding("tables/texts.jsonl"),
    "a row twice": adding("tables/forgotten.jsonl", b'["a"]\n["a"]\n'),
    "a row without its key": adding("tables/purges.jsonl", b"[null,null]\n"),
    "a value of another type": adding("tables/counters.jsonl", b'["more","1"]\n'),
    "a number too large": adding("tables/counters.jsonl", b'["more",99999999999999999999]\n'),
    "half a character": adding("tables/forgotten.jsonl", b'["\\ud800"]\n'),
    "endless nesting": adding("tables/forgotten.jsonl", b"[" * 100_000),
    "an unknown class": adding("tables/session_rises.jsonl", b'[1,0.0,7,0,"why",0,null,"","",null]\n'),
    "another text": replacing("texts", b"Kafka", b"Kefka"),
    "an unknown kind": replacing("passages", b'"turn"', b'"rumour"'),
    "no texts": lambda _, members: members.update({"tables/texts.jsonl": b""}),
    "a format in words": lambda manifest, _: manifest.update(format="one"),
}


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with Engine.open(folder / "workspace", embedder=WordEmbedder()) as engine:
        live_in(engine, folder / "files")
        return Path(engine.backup(folder / "sound.zip").path)


@pytest.fixture
def occupied(tmp_path):
    with Engine.open(tmp_path / "occupied", embedder=WordEmbedder()) as engine:
        engine.note("A walrus lives here.")
        engine.recall("walrus")
    return engine.workspace


@pytest.mark.parametrize("forgery", FORGERIES)
def test_a_hostile_archive_is_refused_and_nothing_changes(sound, occupied, tmp_path, forgery):
    path, before = forged(sound, FORGERIES[forgery]), bytes_of(tmp_path)
    with pytest.raises(StorageError, match=r"damaged or is no backup .*nothing was changed"):
        restore(path, occupied, force=True)
    assert bytes_of(tmp_path) == before


def test_a_cut_or_changed_archive_is_refused_or_restores_the_same(sound, tmp_path):
    data, chance, refused = sound.read_bytes(), random.Random(8), 0
    restore(sound, tmp_path / "true")
    cut = [data[:size] for size in range(0, len(data), len(data) // 20)]
    places = [chance.randrange(len(data)) for _ in range(60)]
    for number, damaged in enumerate([*cut, *(data[:at] + bytes([data[at] ^ 0x21]) + data[at + 1 :] for at in places)]):
        workspace = tmp_path / str(number)
        try:
            restore(write(tmp_path, {"damaged.zip": damaged}) / "damaged.zip", workspace)
        except StorageError:
            refused += 1
            assert bytes_of(workspace) == {}
        else:  # A byte that means nothing, such as a member's date.
            assert (workspace / "notes.md").read_bytes() == (tmp_path / "true/notes.md").read_bytes()
    assert refused > len(cut) + len(places) // 2


def test_a_member_that_was_swapped_fails_its_checksum(sound, tmp_path):
    with zipfile.ZipFile(sound) as bundle, zipfile.ZipFile(tmp_path / "swapped.zip", "w") as swapped:
        for name in bundle.namelist():
            swapped.writestr(name, b"" if "session_rises" in name else bundle.read(name))
    with pytest.raises(StorageError, match=r"session_rises\.jsonl does not match its checksum"):
        restore(tmp_path / "swapped.zip", tmp_path / "new")


@pytest.mark.parametrize("key", ["format", "catalog_format"])
def test_a_newer_archive_is_refused_by_name(sound, tmp_path, key):
    with pytest.raises(FormatVersionError, match=r"forged\.zip has (archive )?format 99, .* upgrade bethink"):
        restore(forged(sound, lambda manifest, _: manifest.update({key: 99})), tmp_path / "new")


def test_an_archive_cannot_choose_the_store(sound, tmp_path):
    restore(forged(sound, lambda _, members: members.update({"config.toml": b'store = "postgresql://x"'})), tmp_path)
    assert "postgresql" not in (tmp_path / "config.toml").read_text()
    with pytest.raises(ConfigError, match="config in the backup"):
        restore(forged(sound, adding("config.toml", b"colour = 1")), tmp_path / "new")


def test_a_workspace_that_holds_anything_is_refused(sound, occupied, tmp_path):
    with Engine.open(tmp_path / "tainted", embedder=WordEmbedder()) as engine:
        engine.session("s").taint("read a web page")
    for workspace in (occupied, engine.workspace, write(tmp_path / "written", {"user.md": "- Lives in Porto."})):
        with pytest.raises(RefusedError, match="not empty"):
            restore(sound, workspace)


def test_a_workspace_that_was_only_opened_is_empty_and_its_open_engine_sees_the_result(sound, engine):
    assert engine.recall("Kafka").results == ()
    restore(sound, engine.workspace)
    assert len(matches(engine, "Kafka")) == 3


def test_force_sets_aside_what_was_there_and_that_can_be_restored(lived_in, archive, tmp_path):
    before = everything(lived_in)
    later = lived_in.note("A walrus came later.")
    after = everything(lived_in)
    set_aside = Path(restore(archive, lived_in.workspace, force=True).set_aside)
    assert everything(lived_in) == before
    assert later.id in (set_aside / "notes.md").read_text()
    restore(set_aside / "backup.zip", lived_in.workspace, force=True)
    assert everything(lived_in) == after
    assert str(set_aside) in [copy.path for copy in lived_in.forget(later.id).copies if copy.kind == "backup"]


def test_a_restore_that_ends_just_after_its_commit_leaves_no_index_of_the_old_catalog(sound, occupied, monkeypatch):
    monkeypatch.setattr(opening, "mark_as_made", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        restore(sound, occupied, force=True)
    assert {finding.state for finding in doctor(occupied).findings} == {"ok", "remark"}


DAMAGE = {
    "overwritten": lambda data: b"no database" * 500,
    "cut": lambda data: data[: len(data) // 2],
    "holed": lambda data: data[:8192] + bytes(len(data) - 8192),
    "emptied": lambda data: b"",
    "newer": lambda data: data.replace(b"format%d" % current_format(), b"format7"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_force_restores_over_a_damaged_catalog_and_keeps_it(sound, occupied, damage):
    catalog = occupied / "catalog.db"
    catalog.write_bytes(damaged := DAMAGE[damage](catalog.read_bytes()))
    with pytest.raises(RefusedError, match="--force"):
        restore(sound, occupied)
    set_aside = Path(restore(sound, occupied, force=True).set_aside)
    assert (set_aside / "catalog.db").read_bytes() == damaged
    assert "walrus" in (set_aside / "notes.md").read_text()
    with Engine.open(occupied, embedder=WordEmbedder()) as engine:
        assert (len(matches(engine, "Kafka")), matches(engine, "walrus")) == (3, [])


def test_a_running_daemon_is_stopped_first(tmp_path):
    workspace = write(tmp_path / "served", {"config.toml": '[embedder]\nmodel = "none"\n'})
    with running(workspace) as daemon, Client(workspace, start=False) as client:
        client.note("A walrus came first.")
        backup = client.backup(tmp_path / "b.zip")
        client.note("A walrus came later.")
        assert client.reindex().passages == 2
        assert daemon.post("/api/backup", {"path": str(tmp_path)}, role="agent").status == 403
        with pytest.raises(RefusedError):
            restore(backup.path, workspace)
        assert daemon_address.find(workspace, 30)
        assert restore(backup.path, workspace, force=True).stopped_daemon
        assert daemon.process.wait(60) == 0
    with Engine.open(workspace) as engine:
        assert [hit.content for hit in matches(engine, "walrus")] == ["A walrus came first."]
