"""What the owner may vouch for, and what that would mean."""

from __future__ import annotations

import os
import re

from bethink.core.errors import InvalidRequestError
from bethink.core.taint import FILE, NOTE, SESSION, UNKNOWN_NAME
from bethink.store.tracing import file_source
from bethink.workspace.paths import is_path

_LABEL = r"[\w-]+"
_ADDRESS = re.compile(rf"(?:\*\.)?{_LABEL}(?:\.{_LABEL})*|{_LABEL}(?:\.{_LABEL})*(?:/[\w.~-]+)+(?:/\*)?")
_IP_V6 = re.compile(r"\[?[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]+\]?")
_NAMED = re.compile(r"(?:mcp|tool):[^\s*]+")
# Under these, as under `com`, the next label is anybody's.
_REGISTRY = re.compile(
    r"[^.]+|(?:ac|co|com|edu|gov|ne|net|or|org)\.[a-z]{2}|[\d.]+"
    r"|(?:github|gitlab|readthedocs)\.io|(?:pages|workers)\.dev|(?:netlify|vercel|web)\.app|cloudfront\.net"
    r"|(?:amazonaws|blogspot|githubusercontent|herokuapp|medium|substack|wordpress)\.com"
)
_FORMS = "a host, github.com/OWNER/REPO, github.com/OWNER/*, mcp:SERVER, tool:NAME, file:PATH, session:ID or note:ID"


def checked(given: object) -> str:
    """A source or a pattern, in the spelling in which sources are recorded."""
    if not isinstance(given, str) or not given.strip() or not given.isprintable() or len(given) > 4200:
        raise InvalidRequestError(f"{given!r:.80} is not a source: give {_FORMS}")
    name = given.strip()
    if name.startswith((SESSION, NOTE)):
        return name
    if name.startswith(FILE):
        return _checked_file(name.removeprefix(FILE))
    name = re.sub("^https?://", "", name.lower()).rstrip("/")
    name = name.removesuffix(".git") if name.count("/") > 1 else name
    if name == UNKNOWN_NAME:
        raise InvalidRequestError(
            "an unknown source cannot be vouched for: vouch for a session that has one, as session:ID"
        )
    is_whole_site = name.endswith("/*") and name.count("/") == 1
    if name in ("*", "mcp:*", "tool:*") or is_whole_site or (name[:2] == "*." and _REGISTRY.fullmatch(name[2:])):
        raise InvalidRequestError(f"{name!r} would trust strangers: name a host, a repository, its owner or a server")
    if not (_ADDRESS.fullmatch(name) or _NAMED.fullmatch(name) or _IP_V6.fullmatch(name)):
        hint = (
            "* stands only for whole segments, as in github.com/acme/* or *.acme.com"
            if "*" in name
            else f"give {_FORMS}"
        )
        raise InvalidRequestError(f"{given!r:.80} is not a source: {hint}")
    return name


def _checked_file(given: str) -> str:
    path = os.path.expanduser(given.removesuffix("*") if given.endswith(f"{os.sep}*") else given)
    if not (os.path.isabs(path) and is_path(path)) or "*" in path:
        raise InvalidRequestError(f"{FILE + given!r:.80} is not a source: give the whole path of a file or a folder")
    path = os.path.realpath(path)
    if path in (os.path.dirname(path), os.path.realpath(os.path.expanduser("~"))):
        raise InvalidRequestError(f"{FILE + given!r} would trust every file: name a file or a folder")
    return file_source(path)


def meaning(name: str) -> str:
    """Whom the owner trusts by vouching for it."""
    kind, _, rest = name.partition(":")
    if name == UNKNOWN_NAME:
        return "no pattern covers it; vouch for a session or a note instead"
    if kind in _MEANINGS:
        return _MEANINGS[kind].format(rest)
    if "/" in name:
        return "trusts whoever can comment there, which in a public repository is anyone"
    return "trusts whoever can put a page or a comment on that site"


_MEANINGS = {
    "session": "trusts all that the session has read so far",
    "note": "trusts that note's words",
    "file": "trusts whoever can write there, when sessions read it",
    "mcp": "trusts all that the server returns, and so whoever can write to what it serves",
    "tool": "trusts all that {} returns, from wherever it fetches",
}
