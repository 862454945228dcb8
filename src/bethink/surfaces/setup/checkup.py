"""For `doctor`: whether what `setup` wrote into each harness is all there, and can still run."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from bethink.api.types.upkeep import Finding
from bethink.harnesses.settings.entries import Default, Permit
from bethink.harnesses.settings.files import OwnFile, SettingsFile
from bethink.harnesses.settings.launcher import Launcher, is_our_hook, is_our_server, words_of
from bethink.harnesses.settings.setup import NAME, Setup
from bethink.surfaces.setup.harnesses import setups

Command = tuple[str, ...]


def check_harnesses(launcher: Launcher) -> list[Finding]:
    known = setups(launcher)
    found = [finding for name, harness in known.items() if (finding := _check(name, harness, launcher))]
    return found or [Finding("harnesses", "remark", "none is set up", f"`bethink setup {'|'.join(known)}`")]


def _check(name: str, harness: Setup, launcher: Launcher) -> Finding | None:
    """None for a harness in which there is nothing of bethink's."""
    again = f"run `bethink setup {name}` again"
    commands: list[Command] = []
    lacking, has_any = [], False
    for file in harness.files:
        content = _content(file.path)
        try:
            parts, data = _parts(file, content)
        except (ValueError, RecursionError):
            if isinstance(file, OwnFile) or NAME.encode() in content:
                return Finding(name, "fault", f"{file.path} is malformed", f"mend it, and {again}")
            parts, data = [False], None
        commands += _commands(data)
        has_any |= any(parts)
        lacking += [] if all(parts) else [file.path]
    if not has_any:
        return None
    for program in dict.fromkeys(command[0] for command in commands):
        if problem := _problem_of(program):
            return Finding(name, "fault", f"{harness.title} runs {program}, which {problem}", again)
    if lacking:
        return Finding(name, "fault", f"{lacking[0]} lacks some of what setup wrote", f"{again}, or with --remove")
    if others := set(map(_workspace, commands)) - {_workspace(launcher.words)}:
        return Finding(name, "remark", f"{harness.title} uses another workspace, {min(others)}")
    return Finding(name, "ok", f"{harness.title} is set up")


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def _parts(file: SettingsFile | OwnFile, content: bytes) -> tuple[list[bool], Any]:
    """Whether each part of bethink's is there, and the file's data."""
    if isinstance(file, OwnFile):
        return [bool(content)], json.loads(content) if content and file.path.suffix == ".json" else None
    document = file.parse(content.decode("utf-8-sig"))
    needed = (entry for entry in file.entries if not isinstance(entry, Permit | Default))
    return [entry.is_in(document) for entry in needed], document.data


def _commands(data: Any) -> Iterator[Command]:
    """A hook's command is a line, a server's a program with arguments, and the plugin's a list of words."""
    if isinstance(data, dict):
        command = data.get("command")
        if isinstance(command, str) and is_our_server(data):
            yield command, *map(str, data["args"])
        elif isinstance(command, str) and is_our_hook(command):
            yield tuple(words_of(command))
        elif isinstance(command, list) and is_our_server({"args": command[1:]}):
            yield tuple(map(str, command))
    for value in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _commands(value)


def _problem_of(program: str) -> str | None:
    if not shutil.which(program):
        return "is gone"
    if Path(program) == Path(sys.executable):
        return None
    try:
        subprocess.run([program, "-P", "-m", NAME, "--version"], capture_output=True, timeout=30, check=True, input=b"")
    except (OSError, subprocess.SubprocessError):
        return "no longer has bethink"
    return None


def _workspace(command: Command) -> str:
    return dict(pairwise(command)).get("--workspace", "the default one")
