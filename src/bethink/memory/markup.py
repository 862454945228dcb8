"""What the three files share: the line that names their revision, and escapes for what editors would alter."""

from __future__ import annotations

import re

from bethink.core.errors import FormatVersionError

FORMAT_VERSION = 1

_STAMP = re.compile(r"^<!-- bethink\b.*\bformat (\d{1,9}), revision (\d{1,15})\b.*$\n?", re.MULTILINE)
# Characters that an editor or a terminal would change or obey, blanks that end a line, and what looks like an escape.
_FRAGILE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]|[^\S\n](?=\n|\Z)|&(?=#)")
_ESCAPE = re.compile(r"&#([0-9]{1,5});")


def stamp(advice: str, revision: int) -> str:
    return f"<!-- bethink: {advice} Keep this line: format {FORMAT_VERSION}, revision {revision} -->\n\n"


def restamped(text: str, revision: int) -> str:
    return _STAMP.sub(lambda found: found[0].replace(f", revision {found[2]}", f", revision {revision}"), text)


def without_stamp(name: str, text: str) -> tuple[int | None, str]:
    """The revision at which an editor opened the file, if it still says, and the rest of it."""
    found = _STAMP.search(text) if "<!-- bethink" in text else None
    if found is None:
        return None, text
    if int(found[1]) > FORMAT_VERSION:
        raise FormatVersionError(
            f"{name} has format {found[1]}, but this release reads format {FORMAT_VERSION}: upgrade bethink"
        )
    rest = text[found.end() :]
    return int(found[2]), text[: found.start()] + (_STAMP.sub("", rest) if "<!-- bethink" in rest else rest)


def escaped(text: str, also: str = "") -> str:
    if not text.isprintable() or "&#" in text or text.endswith(" "):  # The pattern is slow, and seldom needed.
        text = _FRAGILE.sub(lambda match: f"&#{ord(match[0])};", text)
    return text.translate({ord(char): f"&#{ord(char)};" for char in also}) if also else text


def unescaped(text: str) -> str:
    return _ESCAPE.sub(_character, text)


def _character(match: re.Match[str]) -> str:
    code = int(match[1])
    return match[0] if code == 0 or 0xD800 <= code <= 0xDFFF else chr(code)
