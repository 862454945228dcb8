"""Runs the commands in a harness's settings as the harness would. Neither trial records anything."""

from __future__ import annotations

import json
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from bethink import __version__
from bethink.harnesses.settings.launcher import IS_WINDOWS
from bethink.surfaces.hooks.payloads import CHECK
from bethink.surfaces.mcp.opening import HANDSHAKE_REVISIONS

_SECONDS = 30
_CLIENT = {"name": "bethink doctor", "version": __version__}
_GREETING = {"protocolVersion": HANDSHAKE_REVISIONS[-1], "capabilities": {}, "clientInfo": _CLIENT}
_TALK = (
    {"id": 1, "method": "initialize", "params": _GREETING},
    {"method": "notifications/initialized"},
    {"id": 2, "method": "tools/list"},
    {"id": 3, "method": "ping"},  # Only this one needs the SDK.
)


class Command(NamedTuple):
    words: tuple[str, ...]
    line: str = ""  # if a shell runs it

    @property
    def is_hook(self) -> bool:
        return "hook" in self.words[-2:]

    def problem(self) -> str | None:
        """The end of a sentence that names the program."""
        if not shutil.which(self.words[0]):
            return "is gone"
        if self.is_hook:
            return self._trial("a hook", [CHECK], 1, lambda replies: "version" in replies[0])
        talk = [{"jsonrpc": "2.0", **each} for each in _TALK]
        return self._trial("an MCP server", talk, 3, lambda replies: replies[2]["result"] == {})

    def _trial(self, role: str, said: list[Any], count: int, is_right: Callable[[list[Any]], bool]) -> str | None:
        in_shell = bool(self.line) and not IS_WINDOWS and not self.line.startswith("& ")
        with tempfile.TemporaryFile() as errors:
            with suppress(OSError, ValueError, LookupError, TypeError):
                command = ("/bin/sh", "-c", self.line) if in_shell else self.words
                if is_right(list(map(json.loads, self._exchange(command, said, count, errors)))):
                    return None
            errors.seek(0)
            reason = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        return f"does not answer as {role}" + (f" ({reason:.300})" if reason else "")

    def _exchange(self, command: tuple[str, ...], said: list[Any], count: int, errors: Any) -> list[bytes]:
        process: Any = subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors)
        replies: list[bytes] = []
        reader = threading.Thread(target=lambda: replies.extend(process.stdout.readline() for _ in range(count)))
        reader.daemon = True  # A child of the program may keep the pipe open.
        with process:
            try:
                reader.start()
                with suppress(BrokenPipeError):
                    process.stdin.write("".join(json.dumps(each) + "\n" for each in said).encode())
                if self.is_hook:
                    process.stdin.close()
                reader.join(_SECONDS)
                return list(replies)
            finally:
                process.kill()
