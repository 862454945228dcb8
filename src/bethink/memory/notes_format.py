"""notes.md. Each line of a note's text is quoted, so none can be taken for a header.

## 2026-09-20 14:02 UTC · note · private, untrusted
session s-41 · tags deploy, ci · only in github.com/acme/shop · id 5f0c61d2a9e4b873

> We ship on Thursdays.
"""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import takewhile
from typing import Any

from bethink.api.types.notes import Note
from bethink.core.kinds import Kind, traits_of
from bethink.core.lazy import lazy_property
from bethink.core.trust import STRICTEST, Labels, Sensitivity
from bethink.memory import markup
from bethink.store.database import Row
from bethink.store.tables.memory_files import MEMORY, NOTES, USER
from bethink.store.tables.notes import NOTE_KINDS

UNREADABLE = STRICTEST

_ADVICE = 'Notes, oldest first. To add one, write "## note" and your text under it. To delete one, delete its text.'
_HEADING = re.compile(
    r"## (?P<time>\d{4}-\d\d-\d\d \d\d:\d\d) UTC"
    r" · (?P<what>[^·]+)"
    r" · (?P<class>public|private|secret)(?P<untrusted>, untrusted)?",
    re.ASCII,
)
_OWNERS_HEADING = re.compile(r"## +note", re.IGNORECASE)
_ID = re.compile(r"\bid ([0-9a-f]{16})\b")
_QUOTE_MARK = re.compile(r"^> ?")
_MOST_HEADER_LINES = 4
_NAMED = ("session", "harness", "type", "project")
_GO_WITHOUT_SAYING = (("harness", "plain"), ("type", "note"))
_CLASSES = {int(each): str(each) for each in Sensitivity}


@dataclass
class Block:
    """A note as it stands in the file."""

    lines: list[str]

    @lazy_property
    def header(self) -> list[str]:
        """Up to the line with the id, however damaged the rest is. Without an id, what looks like ours."""
        unquoted = list(takewhile(lambda line: not line.startswith(">"), self.lines))
        if _OWNERS_HEADING.fullmatch(self.lines[0]):
            return self.lines[:1]
        for index, line in enumerate(unquoted[:_MOST_HEADER_LINES]):
            if _ID.search(line):
                return unquoted[: index + 1]
        return list(takewhile(lambda line: " · " in line, unquoted[:2])) if self.lines[0].startswith("## ") else []

    @lazy_property
    def id(self) -> str | None:
        ids = _ID.findall(self.header[-1]) if self.header else []
        return ids[-1] if ids else None

    @lazy_property
    def text(self) -> str:
        return _unquoted(self.lines[len(self.header) :])

    @property
    def quotation(self) -> str:
        """Its text, if the lines before the quoted ones are the ruins of a header."""
        return _unquoted([line for line in self.lines if line.startswith(">")])

    def fields(self) -> dict[str, Any]:
        """What the header says, as arguments of a `Note`."""
        if _OWNERS_HEADING.fullmatch(self.lines[0]):
            return {"labels": Labels()}
        try:
            heading, details = filter(None, self.header)
            return _read_heading(heading) | _read_details(details)
        except ValueError:
            return {"labels": UNREADABLE}


def ids_in(text: str) -> list[str]:
    return _ID.findall(text)


def new_id() -> str:
    return os.urandom(8).hex()


def preamble(revision: int) -> str:
    return markup.stamp(_ADVICE, revision)


def render(note: Note) -> str:
    return _with_text("\n".join(header(note)), note.text)


def render_row(row: Row) -> str:
    """The same for a row of `notes.for_rendering`, many times as fast."""
    note_id, text, seconds, kind, file, sensitivity, untrusted = row[:7]
    heading = _heading(int(round(seconds, 6) // 60), kind, file, sensitivity, untrusted)
    return _with_text(f"{heading}\n{_details(*row[7:])}id {note_id}", text)


def header(note: Note) -> list[str]:
    minute, labels = int(note.created_at.timestamp() // 60), note.labels
    details = _details(
        *(note.session, note.harness, note.type, note.project, "\n".join(note.tags), note.importance),
        *(note.pinned, note.only_in, note.status, note.superseded_by),
    )
    return [_heading(minute, note.kind, note.file, labels.sensitivity, labels.untrusted), f"{details}id {note.id}"]


def _with_text(head: str, text: str) -> str:
    text = markup.escaped(text)
    quoted = "\n".join(f"> {line}" if line else ">" for line in text.split("\n")) if "\n" in text else f"> {text}"
    return f"{head}\n\n{quoted}\n\n"


def split(text: str) -> list[str]:
    """What stands before the first heading, and then each heading with its lines. Each part can be parsed alone."""
    first, *others = text.split("\n## ")
    return [f"{first}\n", *[f"## {part}\n" for part in others[:-1]], f"## {others[-1]}"] if others else [text]


def parse(text: str) -> tuple[int | None, list[Block]]:
    """A quotation ends its note. What follows without a heading is another note, whose header cannot be read."""
    revision, text = markup.without_stamp(NOTES, text)
    blocks: list[Block] = []
    has_quotation = is_open = False
    for line in map(str.rstrip, text.split("\n")):
        if line.startswith("## ") or (line and not is_open):
            blocks.append(Block([]))
            has_quotation, is_open = False, True
        if is_open:
            blocks[-1].lines.append(line)
            has_quotation |= line.startswith(">")
            is_open = bool(line) or not has_quotation
    return revision, blocks


def _unquoted(lines: list[str]) -> str:
    lines = "\n".join(lines).strip("\n").split("\n")
    return markup.unescaped("\n".join(_QUOTE_MARK.sub("", line) for line in lines))


def _what(kind: Kind, file: str | None) -> str:
    return f"{kind} {'from' if traits_of(kind).is_entry else 'for'} {file}" if file else kind


_KIND_AND_FILE = {
    _what(kind, file): {"kind": kind, "file": file}
    for kind in NOTE_KINDS
    for file in (MEMORY, USER, None)
    if file or not traits_of(kind).is_entry
}


@lru_cache(maxsize=256)
def _heading(minute: int, kind: Kind, file: str | None, sensitivity: int, untrusted: int) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.gmtime(minute * 60))
    return f"## {when} UTC · {_what(kind, file)} · {_CLASSES[sensitivity]}{', untrusted' * untrusted}"


@lru_cache(maxsize=256)
def _details(*values: Any) -> str:
    """All that comes before the id."""
    *named, tags, importance, pinned, only_in, status, superseded_by = values
    given = (each for each in zip(_NAMED, named, strict=True) if each[1] and each not in _GO_WITHOUT_SAYING)
    parts = [f"{name} {_value(value)}" for name, value in given]
    if tags:
        parts.append("tags " + ", ".join(map(_value, tags.strip("\n").split("\n"))))
    if importance is not None:
        parts.append(f"importance {importance}")
    if pinned:
        parts.append("pinned")
    if only_in:
        parts.append(f"only in {_value(only_in)}")
    if status != "current":
        parts.append(status + (f" by {superseded_by}" if superseded_by else ""))
    return "".join(f"{part} · " for part in parts)


def _value(text: str) -> str:
    return markup.escaped(text, also="\n·,<")


def _read_heading(line: str) -> dict[str, Any]:
    found = _HEADING.fullmatch(line)
    if found is None or found["time"] < "1970" or found["what"] not in _KIND_AND_FILE:
        raise ValueError(line)
    return {
        "created_at": datetime.fromisoformat(found["time"]).replace(tzinfo=UTC),
        **_KIND_AND_FILE[found["what"]],
        "labels": Labels(Sensitivity.parse(found["class"]), bool(found["untrusted"])),
    }


def _read_details(line: str) -> dict[str, Any]:
    fields: dict[str, Any] = dict.fromkeys((*_NAMED, "importance")) | {"type": "note", "tags": (), "pinned": False}
    fields |= {"only_in": None, "status": "current", "superseded_by": None}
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
        elif name == "only" and value.startswith("in "):
            fields["only_in"] = markup.unescaped(value.removeprefix("in ")).strip() or None
        elif name in ("retired", "superseded") and not value:
            fields["status"] = name
        elif name == "superseded" and re.fullmatch("by [0-9a-f]{16}", value):
            fields |= {"status": name, "superseded_by": value.removeprefix("by ")}
        elif not _ID.fullmatch(f"{name} {value}"):
            raise ValueError(line)
    return fields | {"harness": fields["session"] and (fields["harness"] or "plain")}
