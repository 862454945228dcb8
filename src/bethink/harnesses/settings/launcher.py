"""The command by which a harness runs this installation of bethink."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from bethink.workspace import folder as places

# Without -P, Python would import from the harness's current folder, which may be a stranger's repository.
_AS_MODULE = ["-P", "-m", "bethink"]
_ENDING = re.compile(r"(?: \|\||;) exit \d$")
_POWERSHELL_QUOTE = "['\u2018-\u201b]"  # It takes the curly ones for quotes too.
_POWERSHELL_WORD = re.compile(r"'((?:[^']|'')*)'")

IS_WINDOWS = os.name == "nt"


@dataclass(frozen=True)
class Launcher:
    words: tuple[str, ...]
    tools: Sequence[dict[str, Any]] = ()  # those of its MCP server, for a plugin that must declare them

    @classmethod
    def of(cls, workspace: str | None, config: str | None, model_cache: str | None) -> Launcher:
        """Every place is spelled out, since harnesses pass on neither the owner's PATH nor all of the environment."""
        options = {
            "--workspace": places.Workspace(workspace).root,
            "--config": config and os.path.abspath(os.path.expanduser(config)),
            "--model-cache": places.model_cache(model_cache),
        }
        given = [word for flag, path in options.items() if path for word in (flag, PurePath(path).as_posix())]
        return cls((PurePath(sys.executable).as_posix(), *_AS_MODULE, *given))

    def mcp_server(self) -> dict[str, Any]:
        return {"command": self.words[0], "args": [*self.words[1:], "mcp", "--compact"]}

    def hook_line(self, harness: str, *, powershell: bool | None = None, on_failure: int = 0) -> str:
        """For the system's usual shell, unless `powershell` says which.

        A Python that is gone or cannot start exits with a status that some harnesses take as a denial. The line has
        `on_failure` in its place.
        """
        words = [*self.words, "hook", harness]
        if IS_WINDOWS if powershell is None else powershell:
            quoted = (re.sub(_POWERSHELL_QUOTE, r"\g<0>\g<0>", word) for word in words)
            return "& " + " ".join(f"'{word}'" for word in quoted) + "; exit 0"
        return f"{shlex.join(words)} || exit {on_failure}"


def is_our_server(server: dict[str, Any]) -> bool:
    """Whether any set-up wrote it, with whichever interpreter and workspace."""
    command = server.get("command")
    arguments = command[1:] if isinstance(command, list) else server.get("args")
    return isinstance(arguments, list) and runs_bethink(arguments)


def is_our_hook(line: str) -> bool:
    words = words_of(line)
    return runs_bethink(words[1:]) and words[-2] == "hook"


def words_of(line: str) -> list[str]:
    """The program and the arguments in a hook's line."""
    line = _ENDING.sub("", line)
    if line.startswith("& "):
        return [re.sub(f"({_POWERSHELL_QUOTE})\\1", r"\1", word) for word in _POWERSHELL_WORD.findall(line)]
    try:
        return shlex.split(line)
    except ValueError:
        return []


def runs_bethink(arguments: Sequence[object]) -> bool:
    return list(arguments[: len(_AS_MODULE)]) == _AS_MODULE
