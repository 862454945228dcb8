"""What shell commands do: which reach outside the machine, and which files they name."""

from __future__ import annotations

import os
import re
from itertools import takewhile
from typing import TYPE_CHECKING

from bethink.policy.effects import PATCHED_FILE, Effects, add_outside, fixed_part, resolved
from bethink.policy.outside import Line, RepositoriesOf
from bethink.policy.shell import Command, TooIntricateError, commands_in
from bethink.policy.writes import VARIES, written_by

if TYPE_CHECKING:
    from bethink.config import TrustConfig

_SEARCHERS = ("rg", "ag", "ack", "fd", "find", "tree")
_RECURSIVE_OPTION = re.compile(r"-[A-QS-Za-qs-z]*+[rR][A-Za-z]*+|--recursive")
_ADD_NO_TEXT = ("rm", "rmdir", "unlink", "shred", "mkdir", "chmod", "touch")


def add_command_line(
    effects: Effects, line: str, cwd: str, config: TrustConfig, repositories_of: RepositoriesOf
) -> None:
    commands: list[Command] = []
    try:
        commands.extend(commands_in(line))
        Line(line, commands, cwd, repositories_of).add_reads(effects, config)
    except TooIntricateError:
        add_outside(effects, "ran a command that is too intricate to judge")
    # A `cd` in a subshell does not last, so a path is tried from the first folder as well as from the latest.
    latest = cwd
    for command in commands:
        if command.program == "bethink":
            effects.asks_bethink = effects.may_return_hits = True
        if command.program in ("cd", "pushd"):
            latest = resolved(command.words[-1] if command.words[1:] else "~", latest)
            continue
        for folder in dict.fromkeys((cwd, latest)):
            _add_writes(effects, command, folder)
            _add_reads(effects, command, folder)


def _add_writes(effects: Effects, command: Command, cwd: str) -> None:
    files, folders = written_by(command, lambda path: os.path.isdir(resolved(path, cwd)))
    patched = [path for text in command.fed + command.words[1:] for path in PATCHED_FILE.findall(text)]
    named = [path for path in (*command.outputs, *files) if path]
    effects.writes += [resolved(path, cwd) for path in named + patched]
    unsure = [path for path in named if VARIES.search(path) and command.program not in _ADD_NO_TEXT]
    for path in (*folders, *unsure):
        varies = VARIES.search(path)
        effects.writes_under.append(resolved(os.path.dirname(path[: varies.start()]) if varies else path, cwd))


def _add_reads(effects: Effects, command: Command, cwd: str) -> None:
    program, arguments = command.program, command.words[1:]
    operands = [word for word in arguments if word and not word.startswith("-")]
    values = [word.partition("=")[2] for word in arguments if "=" in word]
    paths = [resolved(word, cwd) for word in operands]
    effects.reads += [cwd, *paths, *(resolved(word, cwd) for word in command.inputs + values if word)]
    effects.searches += [fixed_part(path) for path in paths if "**" in path]
    recursive = program.endswith("grep") and any(map(_RECURSIVE_OPTION.fullmatch, arguments))
    if recursive or program in _SEARCHERS or (program == "git" and arguments[:1] == ["grep"]):
        effects.searches += _search_roots(program, arguments, cwd)


def _search_roots(program: str, arguments: list[str], cwd: str) -> list[str]:
    if program in ("find", "tree"):
        roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), arguments))
    else:
        roots = [word for word in arguments if not word.startswith("-")][1:]  # the first is the pattern
        # Without knowing which options take a value, only a last word that looks like a path rules out this folder.
        if not roots or "/" not in roots[-1]:
            roots.append(".")
    return [fixed_part(resolved(root, cwd)) for root in roots or ["."]]
