import contextlib
import json
import subprocess
import sys

import pytest

from bethink import Client, Engine
from bethink.workspace import daemon_address
from support.daemon import Daemon, eventually, stop_started
from support.folders import start_python, write
from support.mcp_clients import HANDSHAKE, STATELESS, over_http, over_stdio
from support.workspaces import entries

KEYWORD_ONLY = '[embedder]\nmodel = "none"\n'
VOUCHED = '[trust]\nvouched_clients = ["some-editor"]\n'


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    root = tmp_path_factory.mktemp("mcp")
    write(root, {"workspace/config.toml": VOUCHED, "notes/shop.md": "# Shop\n\nThe shop is deployed on Thursdays."})
    with Engine.open(root / "workspace") as engine:
        engine.add(root / "notes")
    yield engine.workspace
    stop_started(engine.workspace)


def started_daemon(workspace):
    Client(workspace).status()
    return Daemon(workspace)


@pytest.mark.parametrize(("mode", "revision"), [(HANDSHAKE, "2025-11-25"), (STATELESS, "2026-07-28")])
@pytest.mark.parametrize("transport", ["stdio", "http"])
def test_the_official_client_runs_every_tool(workspace, transport, mode, revision):
    connection = over_stdio(workspace, mode) if transport == "stdio" else over_http(started_daemon(workspace), mode)
    with connection as mcp, Engine.open(workspace) as engine:
        assert mcp.client.protocol_version == revision
        read_only = {name: tool.annotations.read_only_hint for name, tool in mcp.tools().items()}
        assert [name for name in read_only if not read_only[name]] == ["memory"]
        assert read_only.keys() >= {"memory_search", "memory_get", "ask", "memory_brief", "memory_handoff"}

        hit = mcp.data("memory_search", query="when do we release?", kind="document")["results"][0]
        assert daemon_address.find(workspace), "the first search starts the daemon"
        assert mcp.call("memory_get", id=hit["id"]).content[0].text == engine.show(hit["id"]).text
        answer = mcp.call("ask", question="When is the shop deployed?")
        assert "Thursdays" in answer.content[0].text and "shop.md:1-3" in answer.content[0].text
        assert answer.structured_content["citations"][0]["id"] == hit["id"]

        note = mcp.data("memory", action="note", text=f"Tried {transport} {mode}.", tags=["trial"])
        assert engine.show(note["id"]).hit.tags == ("trial",)
        mcp.data("memory", action="add", file="user", text="Likes tea.")
        mcp.data("memory", action="add", file="user", text="Likes cake.")
        mcp.data("memory", action="replace", file="user", old="Likes tea.", new="Likes coffee.")
        mcp.data("memory", action="consolidate", file="user", old=["Likes coffee.", "Likes cake."], new=["Likes both."])
        assert entries(engine, "user") == ["Likes both."]
        mcp.data("memory", action="remove", file="user", old=["Likes both."])
        assert entries(engine, "user") == []


def test_stdio_works_without_a_daemon_and_follows_the_config_as_it_changes(tmp_path):
    # No daemon can start where a file has its folder's name.
    workspace = write(tmp_path, {"daemon": "", "config.toml": "[embedder"})
    with over_stdio(workspace) as mcp:
        refusal = mcp.call("memory_search", query="tea")
        assert refusal.is_error and "config.toml" in refusal.content[0].text
        write(workspace, {"config.toml": KEYWORD_ONLY + VOUCHED})
        assert not mcp.data("memory", action="add", file="user", text="Likes tea.")["saved_as_note"]
        assert mcp.data("memory_search", query="tea")["results"][0]["content"] == "Likes tea."
        write(workspace, {"config.toml": KEYWORD_ONLY})
        assert mcp.data("memory", action="add", file="user", text="Likes cake.")["saved_as_note"]


NOISY_SERVER = """
import ctypes, os, sys, threading
from bethink.session import Session
from bethink.surfaces.cli import main

def noisy_note(self, text, note=Session.note):
    print("from Python")
    sys.__stdout__.write("from Python's first stream")
    os.write(1, b"from a descriptor")
    if os.name == "posix":
        ctypes.CDLL(None).printf(b"from C")
    return note(self, text)

def endless_show(self, id):
    print("working", file=sys.stderr, flush=True)
    threading.Event().wait()

Session.note, Session.show = noisy_note, endless_show
sys.exit(main(["--workspace", sys.argv[1], "mcp"]))
"""


def send(process, method, params, **id):
    print(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **id}), file=process.stdin, flush=True)


def greet(process, revision):
    client = {"name": "old", "version": "1"}
    send(process, "initialize", {"protocolVersion": revision, "capabilities": {}, "clientInfo": client}, id=1)


@contextlib.contextmanager
def ending(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def test_the_stream_stays_clean_when_a_library_prints_and_the_server_exits_when_the_client_goes(tmp_path):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ending(start_python(NOISY_SERVER, tmp_path, **pipes)) as server:
        greet(server, "2024-11-05")
        assert json.loads(server.stdout.readline())["result"]["protocolVersion"] == "2024-11-05"
        send(server, "notifications/initialized", {})
        send(server, "tools/call", {"name": "memory", "arguments": {"action": "note", "text": "Tea."}}, id=2)
        assert "Saved as" in json.loads(server.stdout.readline())["result"]["content"][0]["text"]
        send(server, "tools/call", {"name": "memory_get", "arguments": {"id": "any"}}, id=3)
        while "working" not in (line := server.stderr.readline()):
            assert line
        rest, _ = server.communicate(timeout=60)  # which closes its input, in the midst of a call
    assert server.returncode == 0
    assert all(json.loads(line)["id"] == 3 for line in rest.splitlines())


def test_the_server_exits_quietly_when_nobody_reads_its_answers(tmp_path):
    command = [sys.executable, "-m", "bethink", "--workspace", tmp_path, "mcp"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with ending(subprocess.Popen(command, text=True, **pipes)) as server:
        server.stdout.close()
        greet(server, "2025-06-18")
        server.stdin.close()
        assert (server.wait(60), server.stderr.read()) == (0, "")


def test_mcp_with_http_says_where_it_serves(tmp_path):
    write(tmp_path, {"config.toml": KEYWORD_ONLY})
    command = [sys.executable, "-m", "bethink", "--workspace", tmp_path, "mcp", "--http"]
    with ending(subprocess.Popen(command, text=True, stdout=subprocess.PIPE)) as server:
        announced = server.stdout.readline()
        eventually(lambda: daemon_address.find(tmp_path))
        daemon = Daemon(tmp_path)
        assert f"{daemon.url}/mcp" in announced
        with over_http(daemon) as mcp:
            assert mcp.data("memory_search", query="tea")["meta"]["noHits"]
        server.terminate()
        assert server.wait(60) == 0
