import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from bethink import Config, Engine, StorageError, doctor
from bethink.lexical import Index
from bethink.surfaces.cli import main
from support.fakes import WordEmbedder
from support.folders import write
from support.lived_in import bytes_of, live_in, recalls


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    with Engine.open(folder / "workspace", embedder=WordEmbedder()) as engine:
        live_in(engine, folder / "files")
        engine.reindex()
        return engine.workspace, recalls(engine)


@pytest.fixture
def workspace(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "workspace")


def unwell(workspace, **options):
    findings = doctor(workspace, **options).findings
    return {each.subject: each.state for each in findings if each.state in ("fault", "mended")}


def sql(workspace, statement):
    with closing(sqlite3.connect(workspace / "catalog.db")) as connection, connection:
        connection.execute(statement)


def flip(path, share=0.5):
    data = bytearray(path.read_bytes())
    data[int(len(data) * share)] ^= 1
    path.write_bytes(data)


def recalls_without_embedding(workspace):
    with Engine.open(workspace, embedder=(embedder := WordEmbedder())) as engine:
        found = recalls(engine)
    assert embedder.embedded == []
    return found


def test_a_sound_workspace_is_left_as_it_is_and_nothing_is_fetched(workspace, tmp_path):
    before = bytes_of(workspace)
    checkup = doctor(workspace, model_cache=tmp_path / "models")
    remarks = {each.subject for each in checkup.findings if each.state != "ok"} - {"SQLite"}  # That is the machine's.
    assert (checkup.ok, remarks) == (True, {"embedder", "reranker", "daemon"})
    assert bytes_of(workspace) == before
    assert doctor(tmp_path / "none").ok
    assert not (tmp_path / "models").exists() and not (tmp_path / "none").exists()


@pytest.mark.parametrize("harm", [flip, lambda path: path.write_bytes(b""), lambda path: path.unlink()])
def test_harm_to_any_file_of_an_index_is_found_and_mended(workspace, original, harm):
    for pattern in (
        "keyword-*/*.seg",
        "keyword-*/manifest.json",
        *(f"vectors-*/{n}" for n in ("rows", "scales", "values", "bits", "manifest")),
    ):
        (path,) = (workspace / "index").glob(pattern)
        harm(path)
        assert unwell(workspace) == {"keyword index" if "keyword" in pattern else "vector index": "mended"}
    assert unwell(workspace) == {}
    assert recalls_without_embedding(workspace) == original[1]


def test_a_missing_index_is_built(workspace, original):
    shutil.rmtree(workspace / "index")
    assert doctor(workspace).ok
    assert len(list(workspace.glob("index/*/manifest*"))) == 2
    assert recalls_without_embedding(workspace) == original[1]


def test_sound_indexes_that_disagree_with_the_catalog_are_rebuilt(workspace):
    with Index.open(next(workspace.glob("index/keyword-*"))).writer() as writer:
        writer.delete_by_term("row", 1)
        writer.commit()
    sql(workspace, "UPDATE vectors SET vector = (SELECT max(vector) FROM vectors)")
    assert unwell(workspace) == {"keyword index": "mended", "vector index": "mended"}
    assert unwell(workspace) == {}


def test_reindex_builds_anew_without_the_model(lived_in, embedder):
    before, folders, embedded = recalls(lived_in), set(lived_in.workspace.glob("index/*-*")), len(embedder.embedded)
    assert lived_in.reindex().passages == lived_in.status().passages
    assert len(set(lived_in.workspace.glob("index/*-*")) - folders) == 2
    assert (recalls(lived_in), len(embedder.embedded)) == (before, embedded)


def rewrite(old, new):
    return lambda workspace: write(workspace, {"catalog.db": (workspace / "catalog.db").read_bytes().replace(old, new)})


DAMAGE = {
    "overwritten": lambda workspace: write(workspace, {"catalog.db": "no database" * 500}),
    "cut": lambda workspace: write(workspace, {"catalog.db": (workspace / "catalog.db").read_bytes()[:50_000]}),
    "a letter": rewrite(b"blue book", b"blue boot"),
    "a byte that is no letter": rewrite(b"blue book", b"blue boo\xff"),
    "a byte of the schema": rewrite(b"CREATE TABLE members", b"CREATE T\xffBLE members"),
    "a table": lambda workspace: sql(workspace, "DROP TABLE session_rises"),
    "its settings": lambda workspace: sql(workspace, "DROP TABLE settings"),
    "its texts": lambda workspace: sql(workspace, "DELETE FROM texts"),
    "its counters": lambda workspace: sql(workspace, "DELETE FROM counters"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_catalog_is_reported_and_nothing_is_written_from_it(workspace, damage):
    DAMAGE[damage](workspace)
    before = bytes_of(workspace)
    (fault,) = doctor(workspace).faults
    assert (fault.subject, "restore --force" in fault.remedy) == ("catalog", True)
    assert bytes_of(workspace).items() >= before.items()


def test_a_damaged_catalog_is_not_backed_up_as_if_it_were_sound(workspace, tmp_path):
    DAMAGE["a letter"](workspace)
    with Engine.open(workspace, embedder=WordEmbedder()) as engine:
        with pytest.raises(StorageError, match="damaged"):
            engine.backup(tmp_path / "b.zip")
        assert engine.backup(tmp_path / "plain", plain=True).passages


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_catalog_is_not_replaced_by_an_empty_one(workspace, lose):
    lose(workspace / "catalog.db")
    before = bytes_of(write(workspace, {"catalog.db-wal": "what is left"}))
    with pytest.raises(StorageError, match="missing or has been emptied: restore a backup"):
        Engine.open(workspace)
    assert unwell(workspace) == {"catalog": "fault"}
    assert bytes_of(workspace) == before


def test_no_write_is_acknowledged_into_a_catalog_that_was_deleted(engine):
    engine.note("One.")
    (engine.workspace / "catalog.db").unlink()
    with pytest.raises(StorageError, match="deleted or replaced"):
        engine.note("Two.")


def test_each_other_fault_is_named_with_its_remedy(workspace, tmp_path):
    (workspace / "user.md").unlink()
    (workspace / "user.md").mkdir()
    write(workspace, {"memory.md": bytes(range(256))})
    config = Config.from_dict({"embedder": {"model": str(tmp_path / "gone")}, "answer": {"model": "./gone.gguf"}})
    faults = doctor(workspace, config=config).faults
    assert {fault.subject for fault in faults if fault.remedy} == {"user.md", "memory.md", "embedder", "answer"}
    assert unwell(write(workspace, {"config.toml": "colour = 1"}))["config"] == "fault"


@pytest.fixture
def bethink(workspace, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    write(workspace, {"config.toml": '[embedder]\nmodel = "none"\n'})

    def run(*arguments, status=0):
        actual = main(["--workspace", str(workspace), *map(str, arguments)])
        printed = capsys.readouterr()
        assert actual == status, printed
        return json.loads(printed.out) if "--json" in arguments else printed.out + printed.err

    return run


def test_the_commands_lead_from_damage_back_to_health(bethink, workspace):
    assert "No fault remains." in bethink("doctor")
    path = bethink("backup", "--json")["path"]
    assert "Wrote" in bethink("backup", "--plain")
    flip(next(workspace.glob("index/keyword-*/*.seg")))
    assert "mended  keyword index" in bethink("doctor")
    DAMAGE["overwritten"](workspace)
    assert "bethink doctor" in bethink("recall", "Kafka", status=2)
    assert f"the latest backup is {path}" in bethink("doctor", status=2)
    assert not bethink("doctor", "--json", status=2)["ok"]
    assert "What was replaced is in" in bethink("restore", path, "--force")
    assert bethink("doctor", "--json")["ok"] and "anew" in bethink("reindex")
    assert "We left Kafka" in bethink("recall", "Kafka")


@pytest.mark.parametrize("command", [["doctor"], ["reindex"], ["backup"], ["restore", "b.zip", "--force"]])
def test_upkeep_is_refused_to_an_agent(bethink, monkeypatch, command):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert "for the owner alone" in bethink(*command, status=2)


@pytest.fixture
def untried(monkeypatch):
    """A server takes seconds to start. tests/setup/test_checkup.py has the trials."""
    monkeypatch.setattr("bethink.surfaces.setup.trials.Command._trial", lambda *arguments: None)


@pytest.mark.usefixtures("untried")
@pytest.mark.parametrize("harness", ["claude-code", "codex", "openclaw"])
def test_a_harness_that_runs_a_program_which_is_gone_is_a_fault(bethink, tmp_path, monkeypatch, harness):
    with monkeypatch.context() as moved:
        moved.setattr(sys, "executable", str(tmp_path / "deleted venv/python"))
        bethink("setup", harness)
    assert f"deleted venv/python, which is gone\n{'':23}run `bethink setup {harness}` again" in bethink(
        "doctor", status=2
    )
    bethink("setup", harness)
    assert "is set up" in bethink("doctor")
    assert "uses another workspace" in bethink("doctor", "--workspace", tmp_path / "another")
    bethink("setup", harness, "--remove")
    assert "none is set up" in bethink("doctor")


def test_a_missing_hook_is_a_fault(bethink, untried, tmp_path):
    bethink("setup", "claude-code")
    settings = json.loads((path := tmp_path / "home/.claude/settings.json").read_text())
    del settings["hooks"]["PreToolUse"]
    path.write_text(json.dumps(settings))
    assert "settings.json lacks some" in bethink("doctor", status=2)
    path.write_text(json.dumps(settings)[:-1])
    assert "settings.json is malformed" in bethink("doctor", status=2)
