"""Edits TOML with tomlkit, which keeps comments and layout."""

from __future__ import annotations

import copy
import difflib
import tomllib
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from bethink.harnesses.settings.json_text import Keys


class TomlText:
    """Malformed text raises `ValueError`, and so does an edit that would change more than it was meant to."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.data: Any = _parsed(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def set(self, keys: Keys, value: object) -> None:
        expected = copy.deepcopy(self.data)
        _table_of(expected, keys)[keys[-1]] = value
        # tomlkit would put a new table between a comment and the table that it is about, or amid dotted keys.
        appended: dict[Any, Any] = {}
        _table_of(appended, keys)[keys[-1]] = value
        gap = "" if not self.text else self._newline * (1 if self.text.endswith("\n") else 2)
        if not self._take(self.text + gap + tomlkit.dumps(appended).replace("\n", self._newline), expected):
            self._require(self._set_in_place(keys, value), expected, keys)

    def delete(self, keys: Keys) -> None:
        expected, document = copy.deepcopy(self.data), tomlkit.parse(self.text)
        for root in (expected, document):
            del _table_of(root, keys)[keys[-1]]
        self._require(_with_comments_of(self.text, document.as_string()), expected, keys)

    def _set_in_place(self, keys: Keys, value: object) -> str:
        document = tomlkit.parse(self.text)
        table = _table_of(document, keys)
        if isinstance(table, InlineTable) and isinstance(value, dict):
            inline = tomlkit.inline_table()
            inline.update(value)
            value = inline
        table[keys[-1]] = value
        text = _with_comments_of(self.text, document.as_string())
        return text.replace("\r\n", "\n").replace("\n", self._newline)

    def _require(self, text: str, expected: object, keys: Keys) -> None:
        if not self._take(text, expected):
            raise ValueError(f"{'.'.join(map(str, keys))} is written in a way that cannot be changed safely")

    def _take(self, text: str, expected: object) -> bool:
        try:
            is_right = _parsed(text) == expected
        except tomllib.TOMLDecodeError:
            return False
        if is_right:
            self.text, self.data = text, expected
        return is_right


def _parsed(text: str) -> dict[str, Any]:
    return tomllib.loads(text, parse_float=lambda number: number if "nan" in number else float(number))  # nan != nan


def _table_of(table: Any, keys: Keys) -> Any:
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    return table


def _with_comments_of(old: str, new: str) -> str:
    """tomlkit counts the comments above a table as part of the one before, and deletes them with that."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    lines = []
    for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        lines += after[new_start:new_end]
        if change == "delete":
            lines += [line for line in before[start:end] if line.lstrip().startswith("#")]
    return "".join(lines)
