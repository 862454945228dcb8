"""The first answers are given without the SDK, and must be those that it would give."""

import io
import json
import subprocess
import sys

import anyio
import pytest
from mcp.server.stdio import stdio_server
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS

from bethink.surfaces.mcp import opening
from bethink.surfaces.mcp.server import create_server

CLIENT = {"name": "editor", "version": "1"}
ABOUT = {"protocolVersion": opening.STATELESS_REVISION, "clientInfo": CLIENT, "clientCapabilities": {}}
STATELESS = {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in ABOUT.items()}}
READY = '{"jsonrpc": "2.0", "method": "notifications/initialized"}\n'


def request(id, method, params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}) + "\n"


def greeting(revision="2025-06-18", **changes):
    return request(0, "initialize", {"protocolVersion": revision, "capabilities": {}, "clientInfo": CLIENT} | changes)


def early(lines, compact=False):
    written = []
    again = opening.answer(io.StringIO("".join(lines)).readline, written.append, compact, "answered")
    return list(map(json.loads, written)), again


async def by_the_sdk(lines, compact):
    output = io.StringIO()

    async def incoming():
        for line in lines:
            yield line
        while output.getvalue().count("\n") < sum(line != READY for line in lines):
            await anyio.sleep(0.001)

    server = create_server(None, lambda context: None, lambda context: compact)
    async with stdio_server(incoming(), anyio.wrap_file(output)) as streams:
        await server.run(*streams, server.create_initialization_options())
    return sorted(map(json.loads, output.getvalue().splitlines()), key=lambda reply: reply["id"])


@pytest.mark.parametrize("compact", [False, True])
def test_each_revision_gets_the_sdks_own_answers(compact):
    assert (opening.STATELESS_REVISION,) == MODERN_PROTOCOL_VERSIONS
    openings = [[greeting(each), READY, request(1, "tools/list", {})] for each in HANDSHAKE_PROTOCOL_VERSIONS]
    listing = request(1, "tools/list", STATELESS)
    for lines in (*openings, [request(0, "server/discover", STATELESS), listing], [listing]):
        assert early(lines, compact)[0] == anyio.run(by_the_sdk, lines, compact)


@pytest.mark.parametrize(
    "line",
    [
        greeting("2099-01-01"),
        greeting([]),
        greeting(clientInfo=None),
        greeting(capabilities={"roots": 3}),
        request(None, "initialize", {}),
        request(1, "initialize", []),
        request(1, "tools/list", {}),
        request(1, "server/discover", {}),
        "[]\n",
        "{\n",
    ],
)
def test_anything_unusual_is_left_to_the_sdk(line):
    assert early([line]) == ([], [line])


def test_the_handshake_loads_nothing_heavy_and_no_request_is_answered_twice(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "bethink", "--workspace", tmp_path, "mcp"]
    done = subprocess.run(command, input=greeting(), capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "bethink.surfaces.mcp.tools" in loaded and loaded.isdisjoint(["mcp", "pydantic", "anyio", "numpy"])

    del command[1:3]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        server.stdin.write(greeting() + READY + request(1, "tools/list", {}) + request(1, "ping", {}))
        server.stdin.flush()
        replies = [json.loads(server.stdout.readline()) for _ in range(3)]
        assert server.communicate()[0] == ""
    assert [each["id"] for each in replies] == [0, 1, 1] and replies[2]["result"] == {}
