"""Answers a client's first requests before the SDK is loaded, which takes longer than some clients wait.

Only a request that is plainly in order is answered here. The SDK has the last word on all others.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from bethink import __version__
from bethink.surfaces.mcp import tools

HANDSHAKE_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS_REVISION = "2026-07-28"

_PREFIX = "io.modelcontextprotocol/"
_SERVER = {"name": "bethink", "version": __version__}
_OFFER = {"capabilities": {"tools": {"listChanged": False}}, "instructions": tools.INSTRUCTIONS}
_STATELESS = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private", "_meta": {f"{_PREFIX}serverInfo": _SERVER}}

Json = dict[str, Any]


def answer(read: Callable[[], str], write: Callable[[str], object], compact: bool, mark: str) -> list[str]:
    """Gives the lines that were read, for the SDK to catch up on. In those that were answered, `mark` begins the id."""
    lines: list[str] = []
    has_shaken_hands = False
    while line := read():
        request = _parsed(line)
        method, params = request.get("method"), request.get("params", {})
        if method == "notifications/initialized" and "id" not in request and len(lines) == 1:
            lines.append(line)
            continue
        result = None
        if request.get("jsonrpc") == "2.0" and type(request.get("id")) in (int, str) and isinstance(params, dict):
            if method == "initialize" and not lines:
                result, has_shaken_hands = _handshake(params), True
            elif method == "server/discover" and not lines and _is_stateless(params):
                result = {"supportedVersions": [STATELESS_REVISION], **_OFFER, **_STATELESS}
            elif method == "tools/list" and (_is_plain(params) if has_shaken_hands else _is_stateless(params)):
                listed = [tool.described(compact) for tool in tools.by_name().values()]
                result = {"tools": listed} | ({} if has_shaken_hands else _STATELESS)
        if result is None:
            return [*lines, line]
        write(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}) + "\n")
        lines.append(json.dumps(request | {"id": f"{mark}{len(lines)}"}) + "\n")
        if method == "tools/list":
            return lines
    return []


def _parsed(line: str) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return message if isinstance(message, dict) else {}


def _handshake(params: Json) -> Json | None:
    revision = params.get("protocolVersion")
    if revision in HANDSHAKE_REVISIONS and _is_client(params.get("clientInfo"), params.get("capabilities")):
        return {"protocolVersion": revision, "serverInfo": _SERVER, **_OFFER}
    return None


def _is_client(about: object, capabilities: object) -> bool:
    is_named = isinstance(about, dict) and all(isinstance(about.get(key), str) for key in ("name", "version"))
    return is_named and isinstance(capabilities, dict) and all(isinstance(it, dict) for it in capabilities.values())


def _is_plain(params: Json) -> bool:
    meta = params.get("_meta", {})
    return params.keys() <= {"_meta"} and isinstance(meta, dict) and f"{_PREFIX}protocolVersion" not in meta


def _is_stateless(params: Json) -> bool:
    meta = params.get("_meta")
    if not isinstance(meta, dict) or len(params) > 1 or meta.get(f"{_PREFIX}protocolVersion") != STATELESS_REVISION:
        return False
    return _is_client(meta.get(f"{_PREFIX}clientInfo"), meta.get(f"{_PREFIX}clientCapabilities"))
