"""Checks and cleans what callers pass in. Nothing leaves here with a credential in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from bethink.api.options import NoteOptions
from bethink.config import LimitsConfig
from bethink.core.errors import InvalidRequestError, LimitError
from bethink.readers.decoding import storable
from bethink.store.tables.identity import FILES
from bethink.workspace.paths import from_here

_LONGEST_NAME = 300
_LONGEST_PATH = 4096
_MOST_TAGS = 100


def identity_file(name: object) -> str:
    if isinstance(name, str) and (file := name.removesuffix(".md") + ".md") in FILES:
        return file
    raise InvalidRequestError(f'the file must be "memory" or "user", not {name!r:.80}; for a note, use the note action')


def text(value: object, limits: LimitsConfig) -> str:
    if not isinstance(value, str):
        raise InvalidRequestError(f"the text must be a string, not {type(value).__name__}")
    if len(value) > limits.note_characters:
        raise LimitError(
            f"the text has {len(value):,} characters, over the limit of {limits.note_characters:,}: "
            "shorten it, split it into several notes, or raise limits.note_characters"
        )
    if not value.strip():
        raise InvalidRequestError("the text is empty: say what to remember")
    return redacted(value)


def entries(value: object, what: str) -> list[str]:
    many: list[Any] = (
        list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
    )
    if not all(isinstance(each, str) and each.strip() for each in many):
        raise InvalidRequestError(f"give each {what} entry as its full text, which cannot be empty")
    return [storable(each).strip() for each in many]


def name(value: object, what: str, longest: int = _LONGEST_NAME) -> str:
    if not isinstance(value, str) or not value.strip() or len(value) > longest:
        raise InvalidRequestError(f"{what} must be a string of 1 to {longest:,} characters, not {value!r:.80}")
    return storable(value)


def cause(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidRequestError('say what the session read, as in "read a web page"')
    return " ".join(redacted(value[:_LONGEST_PATH]).split())[:_LONGEST_NAME]


def note_fields(options: Mapping[str, Any]) -> dict[str, Any]:
    """Arguments for a `Note`, and `supersedes`."""
    if unknown := options.keys() - NoteOptions.__optional_keys__:
        known = ", ".join(NoteOptions.__annotations__)
        raise InvalidRequestError(f"unknown option {min(unknown)!r} for a note: the options are {known}")
    return {key: _CHECKS[key](value) for key, value in options.items() if value is not None}


def redacted(value: str) -> str:
    from bethink.core.redaction import redact

    return redact(storable(value))


def _label(value: object, what: str) -> str:
    return " ".join(redacted(name(value, what)).split())


def _tags(value: object) -> tuple[str, ...]:
    if isinstance(value, str):
        value = [tag for tag in value.split(",") if tag.strip()]
    if not isinstance(value, Iterable) or isinstance(value, bytes | Mapping):
        raise InvalidRequestError(f"tags must be a list of strings, not {value!r:.80}")
    tags = tuple(dict.fromkeys(_label(tag, "a tag").removeprefix("#").strip() or "#" for tag in value))
    if len(tags) > _MOST_TAGS:
        raise LimitError(f"a note can have {_MOST_TAGS} tags, not {len(tags):,}")
    return tags


def _importance(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidRequestError(f"importance must be a number from 0 to 1, not {value!r:.80}")
    return float(value)


def _pinned(value: object) -> bool:
    if not isinstance(value, bool):
        raise InvalidRequestError(f"pinned must be true or false, not {value!r:.80}")
    return value


def project(value: object) -> str:
    """A folder, a name or a remote."""
    return redacted(_place(value))


def folder(value: object) -> str:
    """Where a session works. As in a log, only an address is searched for credentials."""
    return redacted(place) if "://" in (place := _place(value)) else place


def _place(value: object) -> str:
    path = name(os.fspath(value) if isinstance(value, os.PathLike) else value, "project", _LONGEST_PATH)
    return from_here(os.path.expanduser(path)).rstrip(os.sep) or path


_CHECKS: dict[str, Callable[[object], Any]] = {
    "type": lambda value: _label(value, "type"),
    "tags": _tags,
    "importance": _importance,
    "pinned": _pinned,
    "project": project,
    "supersedes": lambda value: name(value, "supersedes"),
}
