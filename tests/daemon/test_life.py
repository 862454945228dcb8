"""The real program, in processes of its own."""

import json
import os
import signal
import socket
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from bethink import Client, DaemonError, Engine
from bethink.surfaces.cli import main
from bethink.surfaces.http.background import Background
from bethink.surfaces.http.daemon import Freshness, Launch
from bethink.surfaces.http.server import Server
from bethink.workspace import daemon_address
from bethink.workspace.folder import Workspace
from support.daemon import eventually, running, serving
from support.folders import files_with, start_python, write


def bethink(workspace, *arguments):
    return [sys.executable, "-m", "bethink", "--workspace", str(workspace), *map(str, arguments)]


def log_of(workspace):
    return (workspace / "logs" / "bethink.log").read_text()


def test_two_agents_and_a_watcher_start_on_a_new_workspace_at_once(workspace, folder):
    agent = "import sys, bethink; bethink.Client(sys.argv[1], agent=True).session(sys.argv[2]).note('hello there')"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(bethink(workspace, "watch"), text=True, **pipes) as watcher:
        try:
            agents = [start_python(agent, workspace, name, **pipes) for name in "ab"]
            assert [each.communicate() for each in agents] == [("", "")] * 2
            assert "watching" in watcher.stderr.readline()
        finally:
            watcher.terminate()
        assert (watcher.communicate(), watcher.returncode) == (("", ""), 0)
    assert Client(workspace, start=False).status().kinds == {"note": 2}
    assert log_of(workspace).count("serving at") == 1


def test_watch_alone_follows_changes_and_says_so(workspace, folder):
    with Engine.open(workspace) as engine:
        engine.add(folder)
        with subprocess.Popen(bethink(workspace, "watch"), stdout=subprocess.PIPE, text=True) as watcher:
            write(folder, {"a.md": "apple"})
            line = watcher.stdout.readline()
            watcher.terminate()
        assert (line, files_with(engine, "apple")) == ("notes: 1 added\n", ["a.md"])


def test_the_daemon_watches_pauses_keeps_no_secrets_in_its_log_and_stops_cleanly(workspace, folder):
    with running(workspace) as daemon:
        client = Client(workspace, start=False)
        client.add(folder)
        assert client.pause().paused
        write(folder, {"a.md": "zeppelin"})
        assert not client.resume().paused
        eventually(lambda: daemon.get("/api/memory/search?q=zeppelin").body["results"])
        for name in ("address.json", "owner.token", "agent.token"):
            assert stat.S_IMODE((workspace / "daemon" / name).stat().st_mode) == 0o600
        second = subprocess.run(bethink(workspace, "serve"), capture_output=True, text=True)
        assert second.returncode == 2 and f"already running at {daemon.url}" in second.stderr
        stopped = subprocess.run(bethink(workspace, "serve", "--stop", "--json"), capture_output=True, check=True)
        assert (json.loads(stopped.stdout)["running"], daemon.process.wait()) == (False, 0)
    assert daemon_address.published(workspace) is None
    assert not any(secret in log_of(workspace) for secret in ("zeppelin", *daemon.tokens.values()))


def test_stop_says_whether_there_was_a_daemon_to_stop(workspace):
    stop = bethink(workspace, "serve", "--stop")
    with running(workspace) as daemon:
        assert subprocess.check_output(stop, text=True) == f"Stopped the daemon (process {daemon.process.pid}).\n"
        daemon.process.wait()
    assert subprocess.check_output(stop, text=True) == "No daemon is running.\n"


def test_acknowledged_writes_outlive_a_kill_and_the_next_call_starts_another_daemon(workspace):
    with running(workspace) as daemon:
        client = Client(workspace)
        saved = [client.note(f"note {number}").id for number in range(5)]
        client.memory.add("memory", "Deploys go out on Thursdays.")
        daemon.process.send_signal(signal.SIGKILL)
        daemon.process.wait()
    assert [client.show(each).hit.content for each in saved] == [f"note {number}" for number in range(5)]
    assert "Thursdays" in (workspace / "memory.md").read_text()
    assert daemon_address.token(workspace, "owner") == daemon.tokens["owner"]


def test_no_call_is_answered_by_a_config_that_has_changed(workspace):
    config = workspace / "config.toml"
    with running(workspace) as daemon:
        agent = Client(workspace).session("s")
        config.write_text(config.read_text() + "# A comment changes nothing.\n")
        assert daemon.post("/api/status").status == 200
        config.write_text(config.read_text() + '[trust]\nagent_clearance = "public"\n[daemon]\nidle_minutes = 0.02\n')
        assert str(agent.clearance) == "public"
        assert daemon.process.wait() == 0
    eventually(lambda: "since it was idle" in log_of(workspace))


def test_a_daemon_is_outdated_once_another_release_is_installed(workspace, tmp_path, monkeypatch):
    installed = write(tmp_path, {"__init__.py": '__version__ = "1.0"\n'}) / "__init__.py"
    monkeypatch.setattr("bethink.__file__", str(installed))
    freshness = Freshness(Launch(Workspace(workspace), None, tmp_path))
    assert freshness.outdated() is None
    installed.write_text('__version__ = "1.1"\n')
    assert "another release" in freshness.outdated()


def test_a_daemon_is_not_idle_while_background_work_remains(engine):
    class Busy(Background):
        looks = 0

        @property
        def is_working(self):
            self.looks += 1
            return self.looks < 3

    background = Busy(engine.workspace)
    server = Server(engine, background, settings="", idle_seconds=0.2)
    server.serve_until_stopped()
    assert server.stopped_because == "it was idle" and background.looks >= 3


def test_a_daemon_that_cannot_start_tells_its_caller_why(tmp_path):
    with pytest.raises(DaemonError, match="unknown key embeder"):
        Client(write(tmp_path, {"config.toml": "[embeder]\n"})).status()


def test_a_program_that_took_over_the_port_is_sent_neither_token_nor_prompt(tmp_path):
    heard = []

    def agree_to_everything():
        connection, _ = impostor.accept()
        with connection:
            while data := connection.recv(65536):
                heard.append(data)
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    with Engine.open(tmp_path) as engine, serving(engine) as daemon:
        stale = (tmp_path / "daemon" / "address.json").read_text()
    with socket.create_server(("127.0.0.1", 0)) as impostor:
        write(tmp_path, {"daemon/address.json": json.dumps(json.loads(stale) | {"port": impostor.getsockname()[1]})})
        thread = threading.Thread(target=agree_to_everything)
        thread.start()
        with pytest.raises(daemon_address.NotRunningError):
            daemon_address.post(tmp_path, "/api/hooks/user-prompt-submit", {"userMessage": "my prompt"}, 60)
        thread.join()
        with pytest.raises(daemon_address.NotRunningError, match="timed out"):  # Now it takes connections in silence.
            daemon_address.post(tmp_path, "/api/hooks/stop", {}, 0.05)
    assert heard
    assert not any(secret.encode() in b"".join(heard) for secret in ("my prompt", *daemon.tokens.values()))


@pytest.mark.parametrize("content", ["", "[]", '{"port": 1}', "\0\0\0"])
def test_a_damaged_address_means_no_daemon(tmp_path, content):
    assert daemon_address.find(write(tmp_path, {"daemon/address.json": content})) is None


def test_callers_that_make_a_token_at_once_get_the_same(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        tokens = set(pool.map(lambda _: daemon_address.token(tmp_path / "new", "agent"), range(8)))
    assert len(tokens) == 1
    assert os.listdir(tmp_path / "new" / "daemon") == ["agent.token"]


def test_finding_the_daemon_loads_nothing_heavy():
    code = "import sys; old = {*sys.modules}; import bethink.workspace.daemon_address; print(*{*sys.modules} - old)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert "bethink.workspace.daemon_address" in loaded
    assert not {"typing", "pathlib", "dataclasses", "logging", "argparse", "http", "subprocess"} & set(loaded)


def test_sixteen_clients_mix_recalls_and_notes_during_a_sync(engine, client, folder):
    write(folder, {f"{number}.md": f"Chapter {number} is about ships. " * 60 for number in range(200)})

    def work(number):
        engine.hooks.handle("session-start", {"sessionKey": f"s-{number}"})
        session, saved = Client(engine.workspace, agent=True).session(f"s-{number}"), []
        while len(saved) < 3 or not adding.done():
            word = f"mark{number}x{len(saved)}"
            saved.append(session.note(f"Remember {word}.").id)
            assert saved[-1] in [hit.id for hit in session.recall(word).results]
        return saved

    with ThreadPoolExecutor(17) as pool:
        adding = pool.submit(client.add, folder)
        saved = [each for ids in pool.map(work, range(16)) for each in ids]
    assert (adding.result().added, engine.status().kinds["note"]) == (200, len(saved))
    notes = (engine.workspace / "notes.md").read_text()
    assert all(each in notes for each in saved)


@pytest.mark.skipif(sys.platform != "linux", reason="platform: elsewhere the process is named, and not ended")
def test_a_daemon_that_was_suspended_is_named_and_can_be_stopped(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("bethink.surfaces.cli.serve._SECONDS_TO_ANSWER", 0.1)
    serve = ["--workspace", str(write(tmp_path, {"config.toml": '[embedder]\nmodel = "none"\n'})), "serve"]
    with running(tmp_path) as daemon:
        daemon.process.send_signal(signal.SIGSTOP)
        try:
            assert main([*serve, "--status"]) == 2
            assert f"process {daemon.process.pid}) does not answer" in capsys.readouterr().err
            assert main([*serve, "--stop"]) == 0 and "Stopped the daemon" in capsys.readouterr().out
            assert daemon.process.wait(60) == 0
        finally:
            daemon.process.kill()
