"""The official MCP client, callable from plain tests."""

import contextlib
import os
import sys
from functools import partial

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import Implementation

HANDSHAKE, STATELESS = "legacy", "2026-07-28"


class Connection:
    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, tool, meta=None, **arguments):
        return self._portal.call(partial(self.client.call_tool, tool, arguments, meta=meta))

    def data(self, tool, meta=None, **arguments):
        result = self.call(tool, meta, **arguments)
        assert not result.is_error, result.content
        return result.structured_content


def over_stdio(workspace, mode=HANDSHAKE, name="some-editor", options=()):
    arguments = ["-m", "bethink", "--workspace", str(workspace), "mcp", *options]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    return _connected(stdio_client(server, errlog=sys.__stderr__), mode, name)


def over_http(daemon, mode=HANDSHAKE, name="some-editor", role="agent", query=""):
    @contextlib.asynccontextmanager
    async def transport():
        headers = {"Authorization": f"Bearer {daemon.tokens[role]}"}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False, verify=False) as http,  # plain loopback
            streamable_http_client(f"{daemon.url}/mcp{query}", http_client=http) as streams,
        ):
            yield streams

    return _connected(transport(), mode, name)


@contextlib.contextmanager
def _connected(transport, mode, name):
    client = Client(transport, mode=mode, client_info=Implementation(name=name, version="1"))
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Connection(portal, client)
