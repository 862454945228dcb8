"""The async form of every call in `api/operations.py`. calls.pyi spells them out for type checkers."""

from __future__ import annotations

import inspect

from bethink.aio.twin import awaited, streamed
from bethink.api import operations


def _async_form(calls: type) -> type:
    methods = {
        name: (streamed if name.endswith("_stream") else awaited)(method)
        for name, method in inspect.getmembers(calls, inspect.isfunction)
        if not name.startswith("_")
    }
    return type(f"Async{calls.__name__}", (), methods | {"__module__": __name__})


AsyncEngineCalls = _async_form(operations.EngineCalls)
AsyncMemoryCalls = _async_form(operations.MemoryCalls)
AsyncSessionCalls = _async_form(operations.SessionCalls)
