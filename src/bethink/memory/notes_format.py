"""notes.md. Each line of a note's text is quoted, so none can be taken for a header.

## 2026-09-20 14:02 UTC · note · private, untrusted
session s-41 · tags deploy, ci · id 5f0c61d2a9e4b873

> We ship on Thursdays.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from bethink.memory import markup
from bethink.store.memory_files import NOTES
from bethink.store.notes import Note
from bethink.trust import Labels, Sensitivity

UNREADABLE = Labels(Sensitivity.SECRET, untrusted=True)

_ADVICE = 'Notes, oldest first. Edit them freely; to add one, write "## note" and your text under it.'
_HEADING = re.compile(
    r"## (?P<time>\d{4}-\d\d-\d\d \d\d:\d\d) UTC"
    r" · (?:note|(?P<kind>moved from|dropped from|note for) (?P<file>memory\.md|user\.md))"
    r" · (?P<class>public|private|secret)(?P<untrusted>, untrusted)?",
    re.ASCII,
)
_OWNERS_HEADING = re.compile(r"## +note", re.IGNORECASE)
_ID = re.compile(r"\bid ([0-9a-f]{16})\b")
_QUOTE_MARK = re.compile(r"^> ?")
_NAMED = ("session", "harness", "type", "project")


@dataclass
class Block:
    """A note as it stands in the file."""

    header: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    @cached_property
    def id(self) -> str | None:
        """Found even in a header that cannot be read."""
        ids = _ID.findall(" ".join(self.header))
        return ids[-1] if ids else None

    @cached_property
    def text(self) -> str:
        lines = "\n".join(self.lines).strip("\n").split("\n")
        return markup.unescaped("\n".join(_QUOTE_MARK.sub("", line).rstrip() for line in lines))

    @property
    def whole_text(self) -> str:
        """With its heading, if that is the owner's own title rather than what is left of a header."""
        is_title = len(self.header) == 1 and " · " not in self.header[0] and not self.id and not self._is_owners
        return f"{self.header[0]}\n{self.text}".strip() if is_title else self.text

    @property
    def _is_owners(self) -> bool:
        return len(self.header) == 1 and bool(_OWNERS_HEADING.fullmatch(self.header[0]))

    def fields(self) -> dict[str, Any]:
        """What the header says, as arguments of a `Note`."""
        if self._is_owners:
            return {"labels": Labels()}
        try:
            heading, details = self.header
            return _read_heading(heading) | _read_details(details)
        except ValueError:
            return {"labels": UNREADABLE}


def new_id() -> str:
    return os.urandom(8).hex()


def preamble(revision: int) -> str:
    return markup.stamp(_ADVICE, revision)


def render(note: Note) -> str:
    quoted = "\n".join(f"> {line}" if line else ">" for line in markup.escaped(note.text).split("\n"))
    return f"{_heading(note)}\n{' · '.join(_details(note))}\n\n{quoted}\n\n"


def parse(text: str) -> tuple[int | None, list[Block]]:
    """A quotation ends its note. What follows without a heading is another note, whose header cannot be read."""
    revision, text = markup.without_stamp(NOTES, text)
    blocks: list[Block] = []
    previous, is_open = "", False
    for line in (line.rstrip() for line in text.split("\n")):
        starts_text = not (is_open and any(blocks[-1].lines))
        if line.startswith("## "):
            blocks.append(Block([line]))
            is_open = True
        elif starts_text and not line.startswith(">") and (_ID.search(line) or _awaits_details(previous, line)):
            if not is_open:
                blocks.append(Block())
            blocks[-1].header.append(line)
            is_open = True
        elif line and not is_open:
            blocks.append(Block([], [line]))
            is_open = True
        elif is_open:
            blocks[-1].lines.append(line)
            is_open = bool(line) or not _ends_in_quotation(blocks[-1].lines)
        previous = line
    return revision, blocks


def _awaits_details(previous: str, line: str) -> bool:
    return bool(line) and previous.startswith("## ") and " · " in previous


def _ends_in_quotation(lines: list[str]) -> bool:
    """Whether the paragraph before the closing empty line has a quoted line."""
    for index in range(len(lines) - 2, -1, -1):
        if not lines[index] or lines[index].startswith(">"):
            return bool(lines[index])
    return False


def _heading(note: Note) -> str:
    what = f"{note.kind} {'for' if note.kind == 'note' else 'from'} {note.file}" if note.file else "note"
    labels = f"{note.labels.sensitivity}{', untrusted' * note.labels.untrusted}"
    return f"## {note.created_at:%Y-%m-%d %H:%M} UTC · {what} · {labels}"


def _details(note: Note) -> Iterator[str]:
    for name in _NAMED:
        value = getattr(note, name)
        if value and (name, value) not in (("harness", "plain"), ("type", "note")):
            yield f"{name} {_value(value)}"
    if note.tags:
        yield "tags " + ", ".join(map(_value, note.tags))
    if note.importance is not None:
        yield f"importance {note.importance}"
    if note.pinned:
        yield "pinned"
    yield f"id {note.id}"


def _value(text: str) -> str:
    return markup.escaped(text, also="\n·,<")


def _read_heading(line: str) -> dict[str, Any]:
    found = _HEADING.fullmatch(line)
    if found is None or found["time"] < "1970":
        raise ValueError(line)
    return {
        "created_at": datetime.fromisoformat(found["time"]).replace(tzinfo=UTC),
        "kind": (found["kind"] or "note").split()[0],
        "file": found["file"],
        "labels": Labels(Sensitivity.parse(found["class"]), bool(found["untrusted"])),
    }


def _read_details(line: str) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys((*_NAMED, "importance")) | {"type": "note", "tags": (), "pinned": False}
    for name, _, value in (part.partition(" ") for part in line.split(" · ")):
        if name in _NAMED and value:
            fields[name] = markup.unescaped(value)
        elif name == "tags" and value:
            tags = (" ".join(markup.unescaped(tag).split()) for tag in value.split(","))
            fields[name] = tuple(filter(None, tags))
        elif name == "importance" and 0 <= float(value) <= 1:
            fields[name] = float(value)
        elif name == "pinned" and not value:
            fields[name] = True
        elif not _ID.fullmatch(f"{name} {value}"):
            raise ValueError(line)
    return fields | {"harness": fields["session"] and (fields["harness"] or "plain")}
