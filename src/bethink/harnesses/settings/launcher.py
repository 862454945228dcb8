"""The command by which a harness runs this installation of bethink."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from bethink.workspace import folder as places

# Without -P, Python would import from the harness's current folder, which may be a stranger's repository.
_AS_MODULE = ["-P", "-m", "bethink"]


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

    def hook_line(self, harness: str) -> str:
        return shlex.join([*self.words, "hook", harness])


def is_our_server(server: dict[str, Any]) -> bool:
    """Whether any set-up wrote it, with whichever interpreter and workspace."""
    return isinstance(arguments := server.get("args"), list) and _runs_bethink(arguments)


def is_our_hook(line: str) -> bool:
    try:
        words = shlex.split(line)
    except ValueError:
        return False
    return _runs_bethink(words[1:]) and words[-2] == "hook"


def _runs_bethink(arguments: Sequence[object]) -> bool:
    return list(arguments[: len(_AS_MODULE)]) == _AS_MODULE
