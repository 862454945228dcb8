"""What keeps a space's token from the server's files. It goes by a call's types, so it covers a new call too."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints, is_typeddict

from bethink.api.rows import Operation
from bethink.core.errors import RefusedError

_PLACE = re.compile(r"\s*(?:[/\\~]|\.\.?(?:[/\\]|\s*$)|[A-Za-z]:[/\\]|file:)")


def check(operation: Operation, arguments: Mapping[str, Any]) -> None:
    """Refuse a call that names a file or a folder. Nothing on disk has a say in it."""
    for name in dict.fromkeys((*operation.files, *_naming_places(operation.method))):
        if name in operation.required or (name in operation.files and arguments.get(name) is not None):
            raise refusal(operation.name)
        require_names(name, arguments.get(name))
    require_names("the source", arguments.get("source"))  # A vouch for file:PATH would say where the path leads.


def require_names(what: str, given: object) -> None:
    for each in given if isinstance(given, list | tuple) else [given]:
        if isinstance(each, str) and _PLACE.match(each):
            raise RefusedError(f"a space's token cannot name a place on the server: give {what} as a name")


def require_only(known: frozenset[str], body: Mapping[str, Any], what: str) -> None:
    if others := sorted(name for name, value in body.items() if value and name not in known):
        raise refusal(f"{what} with {others[0]!r:.80}")


def refusal(what: str) -> RefusedError:
    return RefusedError(f"{what} is not open to a space's token: it is for the server's own files and settings")


@cache
def _naming_places(declared: Callable[..., Any]) -> tuple[str, ...]:
    hints = get_type_hints(declared)
    for options in filter(is_typeddict, get_args(hints.pop("options", None))):
        hints |= get_type_hints(options)
    return tuple(name for name, hint in hints.items() if name != "return" and _takes_paths(hint))


def _takes_paths(hint: Any) -> bool:
    return get_origin(hint) is os.PathLike or any(map(_takes_paths, get_args(hint)))
