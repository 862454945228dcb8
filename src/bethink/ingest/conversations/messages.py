"""Find the commit messages and the texts of pull requests that a command line writes."""

from __future__ import annotations

import os
import re
from collections import ChainMap
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from bethink.policy.shell import Command


class Message(NamedTuple):
    text: str
    spellings: list[str]  # its parts, as they stand in the line


class _Options(NamedTuple):
    text: tuple[str, ...]  # a title's come first
    file: tuple[str, ...]
    switches: str = ""  # the letters that can stand before one of those, as in -am


_GIT = _Options(("-m", "--message"), ("-F", "--file"), "aqsnve")
_GH = _Options(("-t", "--title", "--subject", "-b", "--body"), ("-F", "--body-file"))
_GLAB = _Options(("-t", "--title", "-d", "--description", "-m", "--message"), ())
_WRITERS: dict[tuple[str, ...], _Options] = {
    **dict.fromkeys((("git", name) for name in ("commit", "tag", "merge")), _GIT),
    **dict.fromkeys((("jj", name) for name in ("commit", "describe", "new")), _GIT),
    **dict.fromkeys((("gh", "pr", name) for name in ("create", "new", "edit", "comment", "review", "merge")), _GH),
    **dict.fromkeys((("glab", "mr", name) for name in ("create", "new", "update", "note")), _GLAB),
}
_MOST_PARTS = 50
_TITLES = ("-t", "--title", "--subject")
_VALUED_BEFORE_SUBCOMMAND = ("-C", "-c", "--git-dir", "--work-tree", "-R", "--repo")
_READ_BACK = re.compile(r"""\$\((?:cat |< ?)["']?([^\s"')]+)["']?\)""")
_UNEXPANDED = re.compile(r"\$\w+|\$\{\w+\}|\$\(.*\)", re.DOTALL)


def messages_in(commands: Sequence[Command]) -> Iterator[Message]:
    """`commands` are those of one line, read as prose."""
    files: dict[str, Message] = {}
    piped = None
    for command in commands:
        words = subcommand(command)
        if options := _WRITERS.get((*words[:2],)) or _WRITERS.get((*words[:3],)):
            given = Message(command.fed[-1], command.fed[-1:]) if command.fed else piped
            given = next((files[name] for name in map(os.path.basename, command.inputs) if name in files), given)
            known = ChainMap({"-": given, "stdin": given} if given else {}, files)
            parts = list(islice(_parts(command, options, known), _MOST_PARTS))
            text = "\n\n".join(filter(None, (part.text.strip() for part in parts)))
            if any(map(str.isalnum, text)):
                yield Message(text, [spelling for part in parts for spelling in part.spellings if spelling.strip()])
        if piped := _echoed(command):
            targets = command.words[1:] if command.program == "tee" else command.outputs
            files |= dict.fromkeys(map(os.path.basename, targets), piped)


def subcommand(command: Command) -> list[str]:
    """The program and its words, without the options that come before a subcommand."""
    index = 1
    while index < len(command.words) and command.words[index].startswith("-"):
        index += 2 if command.words[index] in _VALUED_BEFORE_SUBCOMMAND else 1
    return [command.program, *command.words[index:]]


def _echoed(command: Command) -> Message | None:
    if command.program in ("cat", "tee") and command.fed:
        return Message(command.fed[-1], command.fed[-1:])
    if command.program in ("echo", "printf"):
        words = [word for word in command.words[1:] if word not in ("-e", "-n", "%s", "%s\\n")]
        text = (" " if command.program == "echo" else "\n").join(words).replace("\\n", "\n")
        return Message(text, [command.spellings.get(word, word) for word in words])
    return None


def _parts(command: Command, options: _Options, files: Mapping[str, Message]) -> Iterator[Message]:
    has_read = False  # A command takes one file.
    for option, value, word in sorted(_values(command.words, options), key=lambda each: each[0] not in _TITLES):
        read_back = _READ_BACK.fullmatch(value)
        if option in options.file or read_back:
            if not has_read and (written := files.get(os.path.basename(read_back[1] if read_back else value))):
                has_read = True
                yield written
        elif not _UNEXPANDED.fullmatch(value):
            yield Message(value, [command.spellings.get(word, word)])


def _values(words: Sequence[str], options: _Options) -> Iterator[tuple[str, str, str]]:
    """Each of these options that is given, its value, and the word that holds the value."""
    rest = iter(words[1:])
    for word in rest:
        if word == "--":
            return
        if word.startswith("--"):
            option, joined, value = word.partition("=")
        else:
            letters = word[1:].lstrip(options.switches) if word.startswith("-") else ""
            option, joined, value = f"-{letters[:1]}", letters[1:], letters[1:]
        if option in options.text + options.file:
            value = value if joined else next(rest, "")
            yield option, value, word if joined else value
