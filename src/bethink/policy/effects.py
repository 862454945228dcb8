"""What a call does, as far as labels are concerned."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

UNKNOWN = ""  # the source that cannot be named
_MOST_SOURCES = 50
PATCHED_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$", re.MULTILINE)
LONGEST_PATH = 4096  # No system opens a longer one, and what is done for each word must not grow with a folder's name.


@dataclass(slots=True)
class Effects:
    """Paths are absolute if the call's folder was known. A command's reads are all its words that could be paths."""

    outside: str = ""  # how it brings in outside content, if it does, in words for the owner
    reads: list[str] = field(default_factory=list)
    searches: list[str] = field(default_factory=list)  # folders, with everything below them
    writes: list[str] = field(default_factory=list)
    asks_bethink: bool = False
    may_return_hits: bool = False  # its result is to be searched for the labels of recalled text
    writes_under: list[str] = field(default_factory=list)  # folders in which it may write files that it does not name
    sources: list[str] = field(default_factory=list)  # where the outside content is from; "" or none at all is unknown


def add_outside(effects: Effects, cause: str, sources: Iterable[str] = ()) -> None:
    effects.outside = effects.outside or cause
    known = list(dict.fromkeys([*effects.sources, *(list(sources) or [UNKNOWN])]))
    effects.sources = known if len(known) <= _MOST_SOURCES else [UNKNOWN]


def resolved(path: str, cwd: str) -> str:
    home = re.match(r"(?:~|\$HOME|\$\{HOME\})(?=/|$)", path)
    if home:
        path = os.path.expanduser("~") + path[home.end() :]
    return os.path.normpath(os.path.join(cwd[:LONGEST_PATH], path))


def fixed_part(pattern: str) -> str:
    """The folder above a glob's first wildcard."""
    wildcard = re.search(r"[*?\[{]", pattern)
    return os.path.dirname(pattern[: wildcard.start()]) if wildcard else pattern
