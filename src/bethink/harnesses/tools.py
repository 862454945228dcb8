"""What sort of thing each of a harness's tools does. The policy judges a call by that, and an unknown tool taints."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

Sort = Literal["shell", "powershell", "terminal", "code", "read", "search", "glob", "edit", "write", "inert", "memory"]
Arguments = Mapping[str, object]


class ToolTable(NamedTuple):
    # In lower case. A terminal goes on with a running command, an edit quotes its file, and memory is bethink's.
    names: Mapping[Sort, str] = {}
    # The call that a call only passes on.
    unwrap: Callable[[str, Arguments], tuple[str, Arguments]] = lambda name, arguments: (name, arguments)
    # For a program that calls tools: the command lines that it spells out, and the name of each tool that it calls.
    script: Callable[[str, Arguments], tuple[list[str], list[str]] | None] = lambda name, arguments: None
    # For a tool that reads web pages under a name or in a form of the harness's own: their addresses.
    addresses: Callable[[str, Arguments], list[object]] = lambda name, arguments: []
    # The calls that one call holds, such as a list of commands. Each is judged by itself.
    parts: Callable[[str, Arguments], list[tuple[str, Arguments]]] = lambda name, arguments: []


tools = ToolTable()
