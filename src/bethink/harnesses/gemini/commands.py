"""What a custom command puts into its prompt. The log has the result, which does not show where it came from."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from bethink.harnesses.gemini.calls import SHELL
from bethink.harnesses.gemini.sessions import root
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.beside import text_in
from bethink.harnesses.logs.events import Called, ContextAdded, Event

_TYPED = re.compile(r"/([\w-][\w.:-]{0,200})(?:\s+(.*))?", re.DOTALL)
_BRACE = re.compile(r"[!@]?\{|\}")
_BUILT_IN = ("init",)


def read_by_command(typed: str, folder: str) -> list[Event]:
    """Its file tells, as it is now. Without one it may be an MCP server's prompt, or have run anything."""
    if not (command := _TYPED.fullmatch(typed)) or command[1] in _BUILT_IN:
        return []
    name, arguments = command.groups("")
    if not (templates := [each for each in map(_template, _files_of(name, folder)) if each]):
        return [ContextAdded(outside=f"ran /{name}, whose file is not here", sources=(f"tool:command.{name.lower()}",))]
    return [
        Called(SHELL, {"command": body.replace("{{args}}", arguments)}, indexed=False)
        if mark == "!"
        else ContextAdded(paths=(body.strip(),))
        for template in templates
        for mark, body in _insertions(template)
    ]


def _files_of(name: str, folder: str) -> list[Path]:
    """The project's, the owner's and the extensions'. A colon in a name stands for a folder."""
    homes = [*([Path(folder, ".gemini")] if folder else []), Path(root()), *Path(root()).glob("extensions/*")]
    return [home / "commands" / f"{name.replace(':', '/')}.toml" for home in homes]


def _template(path: Path) -> str:
    try:
        return fields.text(tomllib.loads(text_in(path)).get("prompt"))
    except (ValueError, RecursionError):
        return ""


def _insertions(template: str) -> Iterator[tuple[str, str]]:
    """Each `!{command}` and `@{file}`, in which other braces come in pairs."""
    depth, start = 0, 0
    for brace in _BRACE.finditer(template):
        if not depth:
            depth, start = int(len(brace[0]) == 2), brace.start()
        elif not (depth := depth + (-1 if brace[0] == "}" else 1)):
            yield template[start], template[start + 2 : brace.start()]
