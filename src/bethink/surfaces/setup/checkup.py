"""For `doctor`: whether what `setup` wrote into each harness is all there, runs, and has the harness's logs read."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from bethink.api.types.upkeep import Finding
from bethink.harnesses.settings.entries import Default, Permit
from bethink.harnesses.settings.files import OwnFile, SettingsFile
from bethink.harnesses.settings.launcher import Launcher, is_our_hook, runs_bethink, words_of
from bethink.harnesses.settings.setup import NAME, Setup
from bethink.surfaces.setup.harnesses import setups
from bethink.surfaces.setup.trials import Command
from bethink.upkeep.log_checks import check_logs

_LIST_OF_STRINGS = re.compile(rb'\[(?:\s*"(?:[^"\\\n]|\\.)*+"\s*,?)++\s*\]')


def check_harnesses(launcher: Launcher) -> list[Finding]:
    problem_of = cache(Command.problem)  # Most harnesses start the same server.
    findings: list[Finding] = []
    others = []
    for name, harness in setups(launcher).items():
        if finding := _check(name, harness, launcher, problem_of):
            findings += [finding, *(Finding(name, "remark", *each) for each in harness.hindrances())]
            if finding.state == "ok":
                given = dict(pairwise(launcher.words))
                findings += check_logs(name, harness.logs, given["--workspace"], given.get("--config"))
        elif harness.evidence():
            others.append(Finding(name, "remark", f"{harness.title} is not set up", f"`bethink setup {name}`"))
    return (findings or [Finding("harnesses", "remark", "none is set up", "`bethink setup`")]) + others


def _check(
    name: str, harness: Setup, launcher: Launcher, problem_of: Callable[[Command], str | None]
) -> Finding | None:
    """None for a harness in which there is nothing of bethink's."""
    again = f"run `bethink setup {name}` again"
    commands: list[Command] = []
    lacking, changed, has_any = [], [], False
    for file in harness.files:
        content = _content(file.path)
        try:
            parts, data = _parts(file, content)
        except (ValueError, RecursionError):
            if isinstance(file, OwnFile) or NAME.encode() in content:
                return Finding(name, "fault", f"{file.path} is malformed", f"mend it, and {again}")
            parts, data = [False], None
        commands += _commands(data, name)
        has_any |= any(parts)
        lacking += [] if all(parts) else [file.path]
        changed += [file.path] if isinstance(file, OwnFile) and content != file.content else []
    if not has_any:
        return _check_plugin(name, harness)
    for command in commands:
        if problem := problem_of(command):
            return Finding(name, "fault", f"{harness.title} runs {command.words[0]}, which {problem}", again)
    if lacking:
        return Finding(name, "fault", f"{lacking[0]} lacks some of what setup wrote", f"{again}, or with --remove")
    if others := {_workspace(each.words) for each in commands} - {_workspace(launcher.words)}:
        return Finding(name, "remark", f"{harness.title} uses another workspace, {min(others)}")
    if changed and all(each.words[: len(launcher.words)] == launcher.words for each in commands):
        return Finding(name, "fault", f"{changed[0]} is not as this release writes it", again)
    return Finding(name, "ok", f"{harness.title} is set up")


def _check_plugin(name: str, harness: Setup) -> Finding | None:
    if not (program := harness.plugin()):
        return None
    for role in ("hook", "mcp"):
        if problem := Command((*program, role)).problem():
            remedy = f"put bethink on your PATH, or run `bethink setup {name}`"
            return Finding(name, "fault", f"the plugin of {harness.title} {problem}", remedy)
    return Finding(name, "ok", f"{harness.title} has the plugin")


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def _parts(file: SettingsFile | OwnFile, content: bytes) -> tuple[list[bool], Any]:
    """Whether each part of bethink's is there, and the file's data. Of a program, that is the lists that it holds."""
    if isinstance(file, SettingsFile):
        document = file.parse(content.decode("utf-8-sig"))
        needed = (entry for entry in file.entries if not isinstance(entry, Permit | Default))
        return [entry.is_in(document) for entry in needed], document.data
    if content and file.path.suffix == ".json":
        return [True], json.loads(content)
    return [bool(content)], [json.loads(each) for each in _LIST_OF_STRINGS.findall(content) if b'"-P"' in each]


def _commands(data: Any, name: str) -> Iterator[Command]:
    """A command is a line, a program with arguments, or a list of words. A plugin adds the last words itself."""
    if isinstance(data, dict) and isinstance(data.get("args"), list) and runs_bethink(data["args"]):
        data = [data.get("command"), *data["args"]]
    if isinstance(data, str) and NAME in data and is_our_hook(data):
        yield Command(tuple(words_of(data)), data)
    elif isinstance(data, list) and runs_bethink(data[1:]):
        words = tuple(map(str, data))
        endings = [()] if {"hook", "mcp"} & {*words} else [("hook", name), ("mcp", "--compact")]
        yield from (Command((*words, *ending)) for ending in endings)
    elif isinstance(data, dict | list):
        for value in data.values() if isinstance(data, dict) else data:
            yield from _commands(value, name)


def _workspace(words: tuple[str, ...]) -> str:
    return dict(pairwise(words)).get("--workspace", "the default one")
