"""The form in which a command's output is stored: short pieces, each under the command."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.core.redaction import redact
from bethink.readers.decoding import storable

_PROMPT = "$ "
_PIECE_CHARACTERS = 600  # what an agent is shown of a hit, so that no excerpt loses the command
_COMMAND_CHARACTERS = 100
# Far more than is kept, so that the cut before redaction cannot halve a secret in the part that stays.
_REDACTED_CHARACTERS = 20_000

_WORD = r"""(?:"[^"]*"|'[^']*'|\$\([^()]*\)|[^\s"';&|()])*+"""
_PRELUDE = re.compile(
    rf"""(?:\s*(?:(?:cd|pushd|source|set)\ [^\n;&|]*+(?:&&|;|\n) | \#[^\n]*\n | (?:env|export)\s+(?=\w+=)
      | \w+={_WORD}(?:\s*(?:&&|;)|\s)))*+""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])")
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")


def shortened(command_line: str) -> str:
    line = redact(command_line[:_REDACTED_CHARACTERS])
    line = _without_controls(_PRELUDE.sub("", line, count=1).strip() or line).replace("\\\n", " ")
    line = " ".join(line.split())
    return storable(line if len(line) <= _COMMAND_CHARACTERS else line[: _COMMAND_CHARACTERS - 1] + "…")


def output_pieces(command: str, printed: str, most_characters: int) -> list[str]:
    """No pieces if nothing was printed."""
    # A terminal shows only what follows a line's last carriage return.
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _without_controls(printed).split("\n"))
    text = "\n".join(filter(None, (" ".join(line.split()) for line in redact("\n".join(lines)).split("\n"))))
    heading = f"{_PROMPT}{command}\n" if command else ""
    return [
        heading + piece for piece in _cut(storable(_capped(text, most_characters)), _PIECE_CHARACTERS - len(heading))
    ]


def parted(piece: str) -> tuple[str, str]:
    """The command, if a piece starts with one, and what it printed."""
    heading, _, printed = piece.partition("\n")
    return (heading.removeprefix(_PROMPT), printed) if printed and heading.startswith(_PROMPT) else ("", piece)


def _without_controls(text: str) -> str:
    return _CONTROL.sub("", _ESCAPE.sub("", text))


def _capped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    half = (most - len("\n…\n")) // 2
    start, end = text[:half], text[-half:]
    # Whole lines, unless that would give up most of the room.
    start = start[: at if (at := start.rfind("\n", half // 2)) >= 0 else half]
    end = end[end.find("\n", 0, half // 2) + 1 :]
    return f"{start}\n…\n{end}"


def _cut(text: str, room: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= room else text.rfind("\n", start, start + room + 1)
        if end < 0:  # one long line
            end = text.rfind(" ", start + room // 2, start + room + 1)
        if end < 0:
            end = start + room
        yield text[start:end]
        start = end + text.startswith(("\n", " "), end)
