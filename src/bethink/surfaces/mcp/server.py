"""The tools on the official SDK, which speaks both the handshake's revisions of the protocol and the later ones."""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from typing import Any

import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from bethink import __version__
from bethink.core.errors import BethinkError
from bethink.readers.decoding import storable
from bethink.surfaces.mcp import tools
from bethink.surfaces.mcp.calls import Origin, ToolRequest
from bethink.surfaces.mcp.fitting import Reply

_log = logging.getLogger(__name__)

Context = ServerRequestContext[Any]


def create_server(
    run: Callable[[ToolRequest], Reply],
    connection_of: Callable[[Context], str | None],
    is_compact: Callable[[Context], bool],
    request_of: Callable[[Context], Any] = lambda context: None,
) -> Server[Any]:
    """`run` is called on worker threads.

    A compact result has no structured part at all, since some clients show the model that in place of the text.
    """
    by_name = tools.by_name()

    async def list_tools(context: Context, params: object) -> types.ListToolsResult:
        described = (tool.described(is_compact(context)) for tool in by_name.values())
        return types.ListToolsResult(tools=[types.Tool.model_validate(each) for each in described])

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in by_name:
            raise MCPError(types.INVALID_PARAMS, f"no tool is named {params.name!r:.80}: there is {', '.join(by_name)}")
        client = context.session.client_params
        origin = Origin(client.client_info.name if client else None, connection_of(context), context.meta or {})
        call = ToolRequest(
            by_name[params.name], params.arguments or {}, origin, is_compact(context), request_of(context)
        )
        try:
            # A search that nobody waits for must not keep the process alive; a write is seen to its end.
            reply = await anyio.to_thread.run_sync(run, call, abandon_on_cancel=not call.tool.writes)
        except BethinkError as error:
            return types.CallToolResult(content=_content(str(error)), is_error=True)
        except Exception:
            _log.exception("%s failed unexpectedly", params.name)
            raise
        if call.compact:
            return types.CallToolResult(content=_content(reply.text))
        data = json.loads(storable(json.dumps(reply.data, ensure_ascii=False)))
        return types.CallToolResult(content=_content(reply.text), structured_content=data)

    return Server(
        "bethink",
        version=__version__,
        instructions=tools.INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _content(text: str) -> list[types.ContentBlock]:
    """A file's name that is not UTF-8 holds lone surrogates, which would end the stream."""
    return [types.TextContent(type="text", text=storable(text))]
