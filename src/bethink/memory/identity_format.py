"""memory.md and user.md: a Markdown list, with an entry's further lines indented."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bethink.memory import markup
from bethink.store.tables.memory_files import MEMORY, USER

SUBJECTS = {MEMORY: "What the agent must always know", USER: "Who the owner is"}

_BULLET = re.compile(r"[-*+](?:[ \t]|$)")
_INDENT = re.compile(r"  ?|\t")


def render(name: str, revision: int, entries: Sequence[str]) -> str:
    items = (re.sub(r"\n(?!\n)", "\n  ", markup.escaped(entry)) for entry in entries)
    return markup.stamp(f"{SUBJECTS[name]}, an entry to a bullet.", revision) + "".join(f"- {item}\n" for item in items)


def parse(name: str, text: str) -> tuple[int | None, list[str]]:
    """A paragraph or a heading that has no bullet is an entry too."""
    revision, text = markup.without_stamp(name, text)
    items: list[list[str]] = []
    in_paragraph = False
    for line in text.split("\n"):
        indent, bullet = _INDENT.match(line), _BULLET.match(line)
        if items and (indent or not line):
            items[-1].append(line[indent.end() :] if indent else "")
        elif in_paragraph and not bullet:
            items[-1].append(line)
        else:
            items.append([line[bullet.end() :] if bullet else line])
        in_paragraph = bool(line.strip()) and not (bullet or line.startswith("#")) and (in_paragraph or not indent)
    entries = (markup.unescaped("\n".join(line.rstrip() for line in lines)).strip() for lines in items)
    return revision, list(dict.fromkeys(filter(None, entries)))
