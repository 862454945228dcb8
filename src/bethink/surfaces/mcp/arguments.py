"""Reads arguments as models send them: numbers, booleans and lists in strings, and blanks where they mean nothing.

What cannot be understood is passed on as it came, for the engine to refuse.
"""

from __future__ import annotations

import ast
import json
from collections.abc import Mapping
from typing import Any, get_args

from bethink.api.rows import Parameter

# What a model fills in for these where it means no filter. Taken at their word, the last two leave only notes.
_NOT_GIVEN = {"limit": 0, "importance_min": 0, "pinned": False}
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None, "none": None}
_LONGEST_LITERAL = 100_000


def understood(arguments: Mapping[str, Any], parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    given = {}
    for name, value in arguments.items():
        if parameter := parameters.get(name):
            value = _typed(name, value, parameter.types)
            if _is_filler(name, value) or (value == [] and parameter.default is not ...):
                continue
        if not _is_blank(value):
            given[name] = value
    return given


def _is_filler(name: str, value: object) -> bool:
    return name in _NOT_GIVEN and value == _NOT_GIVEN[name] and (value is False) == (_NOT_GIVEN[name] is False)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _typed(name: str, value: Any, types: list[Any]) -> Any:
    if any(map(get_args, types)):
        if isinstance(value, str):
            value = _listed(name, value)
        if isinstance(value, list):
            return [item for item in value if not _is_blank(item)]
    elif isinstance(value, str) and str not in types:
        value = _WORDS.get(value.strip().lower(), _literal(value))
    if bool in types and type(value) is int and value in (0, 1):
        return bool(value)
    if int in types and isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _listed(name: str, text: str) -> Any:
    if text.lstrip().startswith("["):  # So does many a glob.
        items = _literal(text)
        return items if isinstance(items, list) and all(isinstance(item, str) for item in items) else text
    return [tag.strip() for tag in text.split(",")] if name == "tags" else text


def _literal(text: str) -> Any:
    """In JSON, or with Python's single quotes."""
    for parse in (json.loads, ast.literal_eval) if len(text) <= _LONGEST_LITERAL else ():
        try:
            value = parse(text.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        if isinstance(value, int | float | list):
            return value
    return text
