"""The files that a call changes if it succeeds. Labels must allow for any that it may write; a history must not."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from bethink.policy.effects import PATCHED_FILE, resolved
from bethink.policy.options import parse
from bethink.policy.shell import Command, TooIntricateError, commands_in
from bethink.policy.tools import ToolCall, command_line_of
from bethink.policy.writes import VARIES, written_by

_MOST_FILES = 200
_LONGEST_PATH = 1000
_LONGEST_SCRIPT = 50_000
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath")
_CHANGE_NO_TEXT = ("mkdir", "rmdir", "chmod")
_INTERPRETER = re.compile(r"python[\d.]*|node|bun")
_DIFFED_FILE = re.compile(r"^(?:\+\+\+ b|--- a)/([^\t\n]+)", re.MULTILINE)
_NAME = r"""(\b\w+|"[^"\n]{1,300}"|'[^'\n]{1,300}')"""
_SCRIPT_WRITES = re.compile(rf"""\bopen\({_NAME},\s*["'][wa]|{_NAME}\)?\.write_text\(|\bwriteFileSync\({_NAME}""")
_SCRIPT_ASSIGNS = re.compile(r"""\b(\w+) ?= ?(?:(?:pathlib\.)?Path\()?["']([^"'\n]{1,300})["']""")
_WORDING = re.compile(r"([\w.]{1,60}): (.*)", re.DOTALL)


def files_changed_by(call: ToolCall) -> list[str]:
    given = {key: value for key, value in call.arguments.items() if isinstance(value, str) and value}
    folder = resolved(given.get("workdir") or given.get("cwd") or ".", call.cwd)
    if line := command_line_of(call):
        paths = list(_changed_by_line(line, folder))
    elif call.sort in ("edit", "write", "shell"):  # The last is a program that calls tools.
        patches = "\n".join(given.get(key, "") for key in ("input", "patch", "command"))
        patches = patches.replace("\\n", "\n") if call.sort == "shell" else patches
        several = call.arguments.get("paths")
        named = several if isinstance(several, list) else [given.get(key) for key in _PATH_KEYS]
        paths = [resolved(str(path), folder) for path in (*named, *PATCHED_FILE.findall(patches)) if path]
    else:
        return []
    kept = (path for path in paths if len(path) <= _LONGEST_PATH and path.isprintable())
    return list(dict.fromkeys(path for path in kept if not path.startswith("/dev/")))[:_MOST_FILES]


def call_worded_as(wording: str, folder: str, harness: str) -> ToolCall:
    """As much of a call as its short form tells, for one whose log is not at hand."""
    named = _WORDING.fullmatch(wording)
    tool, subject = named.groups() if named else ("shell", wording)
    # The last word of a text that was cut may be half a path.
    subject = (subject.rpartition(" ")[0] if subject.endswith("…") else subject).partition(" · ")[0]
    if ToolCall(tool, harness=harness).sort not in ("edit", "write"):
        return ToolCall(tool, {"command": subject}, folder, harness)
    paths = re.split(",? ", subject) if "patch" in tool else [subject]
    return ToolCall(tool, {"paths": paths}, folder, harness)


def _changed_by_line(line: str, folder: str) -> Iterator[str]:
    try:
        for command in commands_in(line):
            if command.program in ("cd", "pushd"):
                folder = resolved(command.words[-1] if command.words[1:] else "~", folder)
            elif not command.is_moved:
                paths = (resolved(path, folder) for path in (*command.outputs, *_changed_by(command, folder)) if path)
                # Brackets are common in the names of files, and rare as wildcards.
                yield from (path for path in paths if not VARIES.search(path.replace("[", "")))
    except TooIntricateError:
        return


def _changed_by(command: Command, folder: str) -> Sequence[str]:
    program, words = command.program, command.words[1:]
    fed = "\n".join(command.fed)
    if program == "apply_patch":
        return PATCHED_FILE.findall("\n".join([fed, *words]))
    if program in ("sed", "gsed", "perl"):
        return _edited_in_place(words)
    if _INTERPRETER.fullmatch(program):
        return _written_by_script("\n".join([fed, *words])[:_LONGEST_SCRIPT])
    if program in _CHANGE_NO_TEXT or {"--check", "--dry-run", "--cached"}.intersection(words):
        return []
    if program == "git" and words[:1] in (["rm"], ["mv"]):
        return parse(words[1:], "").operands
    if fed and (program == "patch" or (program == "git" and words[:1] == ["apply"])):
        return _DIFFED_FILE.findall(fed)
    files = written_by(command, lambda path: os.path.isdir(resolved(path, folder))).files
    parents = {os.path.dirname(path) for path in files}  # `cp a docs/` names the folder too.
    return [path for path in files if path.rstrip("/") not in parents]


def _edited_in_place(words: list[str]) -> list[str]:
    if not any(re.match(r"-[0-9a-zE]*i|--in-place", word) for word in words):
        return []
    # `-i` takes the rest of its word as a suffix, and on macOS an empty word after it.
    rest = [re.sub(r"^(-[0-9a-zE]*?i)(?!e$).+", r"\1", word) for word in words if word]
    arguments = parse(rest, "-e -f --expression --file")
    return arguments.operands if arguments.has("-e -f --expression --file") else arguments.operands[1:]


def _written_by_script(script: str) -> list[str]:
    """Only the files that it names outright, or through a variable that is set to a name."""
    events = sorted([*_SCRIPT_ASSIGNS.finditer(script), *_SCRIPT_WRITES.finditer(script)], key=lambda m: m.start())
    values: dict[str, str] = {}
    written = []
    for found in events:
        if found.re is _SCRIPT_ASSIGNS:
            values[found[1]] = found[2]
        else:
            name = next(filter(None, found.groups()))
            written.append(name[1:-1] if name[0] in "\"'" else values.get(name, ""))
    return written
