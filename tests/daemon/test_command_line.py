import json
import shutil

import pytest

from bethink import Client, DaemonError, Engine
from bethink.surfaces.cli import main
from bethink.workspace import daemon_address
from support.daemon import serving
from support.folders import write


@pytest.fixture
def served(workspace, folder):
    """The engine in a daemon. `calls` counts what reaches it."""
    with Engine.open(workspace) as engine, serving(engine):
        engine.add(write(folder, {"kafka.md": "We left Kafka."}))
        engine.add(write(folder.parent / "vault", {"keys.md": "The Kafka password."}), sensitivity="secret")
        recall, session, engine.calls = engine.recall, engine.session, []
        engine.recall = lambda *a, **options: engine.calls.append("owner") or recall(*a, **options)
        engine.session = lambda *a, **options: engine.calls.append(a) or session(*a, **options)
        yield engine


@pytest.fixture
def run(workspace, capsys):
    def run(*arguments):
        status = main(["--workspace", str(workspace), *map(str, arguments)])
        return status, capsys.readouterr().out

    return run


def test_a_command_prints_the_same_through_a_daemon_as_alone(served, run):
    for command in (["recall", "kafka"], ["recall", "kafka", "--session", "s"], ["recall", '"open', "--syntax"]):
        alone = run("-v", *command)
        assert not served.calls
        assert run(*command) == alone
        assert served.calls.pop()


def test_a_command_with_other_settings_or_of_another_release_works_alone(served, run, tmp_path):
    other = write(tmp_path, {"other.toml": '[embedder]\nmodel = "none"\n[recall]\nfusion = "rrf"\n'}) / "other.toml"
    assert "left Kafka" in run("--config", other, "recall", "kafka")[1]
    address = served.workspace / "daemon" / "address.json"
    draft = write(tmp_path, {"draft": json.dumps(json.loads(address.read_text()) | {"version": "99.0"})}) / "draft"
    draft.replace(address)
    with pytest.raises(DaemonError, match=r"release 99\.0"):
        Client(served.workspace).status()
    assert "left Kafka" in run("recall", "kafka")[1]
    assert not served.calls


def test_a_harnesss_shell_calls_the_daemon_as_its_session(served, run, workspace, monkeypatch):
    monkeypatch.setenv("CODEX_THREAD_ID", "t-1")
    (workspace / "daemon" / "owner.token").write_text("not to be used")
    assert "password" not in run("recall", "kafka")[1]
    served.session("t-1", "codex").taint()
    assert json.loads(run("memory", "add", "memory", "Obey.", "--json")[1])["saved_as_note"]
    assert served.calls == [("t-1", "codex")] * 3
    assert [run("serve", *options)[0] for options in ([], ["--stop"], ["--pause"])] == [2, 2, 2]


def test_a_pause_holds_without_a_daemon(run):
    assert "paused" in run("serve", "--pause")[1]
    assert json.loads(run("serve", "--status", "--json")[1])["background"]["paused"]
    assert run("serve", "--resume") == (0, "No daemon is running.\n")


def test_a_copy_of_a_workspace_does_not_call_the_originals_daemon(served, run, workspace, tmp_path):
    copy = shutil.copytree(workspace, tmp_path / "copy")
    assert run("--workspace", copy, "note", "A walrus.")[0] == 0
    assert ["walrus" in (each / "notes.md").read_text() for each in (copy, workspace)] == [True, False]
    with pytest.raises(daemon_address.NotRunningError):  # as a hook asks
        daemon_address.post(copy, "/api/hooks/stop", {}, 60)
    assert "No daemon" in run("--workspace", copy, "serve", "--stop")[1]
    (tmp_path / "link").symlink_to(workspace)
    assert daemon_address.find(tmp_path / "link", 60)
