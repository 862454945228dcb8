"""Edits YAML in place. PyYAML says where each value stands, and all other text stays as it is."""

from __future__ import annotations

import copy
import json
import re
from typing import Any

import yaml

from bethink.harnesses.settings.json_text import Keys


class YamlText:
    """Malformed text raises `ValueError`, and so does an edit that would change more than it was meant to.

    A key with no value counts as missing.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.data: Any = _parsed(text)
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def set(self, keys: Keys, value: object) -> None:
        expected = _with(self.data, keys, value)
        node, depth = self._block_towards(keys)
        if node is None:
            self._take(self._with_lines(len(self.text), 0, expected), expected, keys)
        elif _is_block(node) and depth < len(keys):
            added = _at(expected, keys[: depth + 1])
            added = [added] if isinstance(node, yaml.SequenceNode) else {keys[depth]: added}
            self._take(self._with_lines(self._end_of(node), node.start_mark.column, added), expected, keys)
        else:
            self._take(self._with_value(node, _at(expected, keys[:depth]), keys), expected, keys)

    def delete(self, keys: Keys) -> None:
        expected = copy.deepcopy(self.data)
        del _at(expected, keys[:-1])[keys[-1]]
        node, depth = self._block_towards(keys[:-1])
        assert node is not None
        if not _is_block(node):
            self._take(self._with_value(node, _at(expected, keys[:depth]), keys), expected, keys)
            return
        first, last = _child(node, keys[-1]) or (node, node)
        start = self.text.rfind("\n", 0, first.start_mark.index) + 1
        self._take(self.text[:start] + self.text[self._end_of(last) :], expected, keys)

    def _block_towards(self, keys: Keys) -> tuple[yaml.Node | None, int]:
        """The last node on the way to a place that is not within brackets, and how many keys lead to it."""
        node, depth = yaml.compose(self.text, yaml.SafeLoader), 0
        while depth < len(keys) and _is_block(node) and (child := _child(node, keys[depth])):
            node, depth = child[1], depth + 1
        return (None if not depth and isinstance(node, yaml.ScalarNode) else node), depth

    def _end_of(self, node: yaml.Node) -> int:
        """Where the line after its last value starts. PyYAML counts the comments that follow a block as part of it."""
        while _is_block(node):
            node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
        return self.text.find("\n", node.end_mark.index - 1) + 1 or len(self.text)

    def _with_lines(self, at: int, indent: int, value: object) -> str:
        written = yaml.safe_dump(value, sort_keys=False, allow_unicode=True, width=float("inf")).splitlines()
        lines = "".join(" " * indent + line + self._newline for line in written)
        before = self.text[:at]
        return before + (self._newline if before and not before.endswith("\n") else "") + lines + self.text[at:]

    def _with_value(self, node: yaml.Node, value: object, keys: Keys) -> str:
        start, end = node.start_mark.index, node.end_mark.index
        if _is_block(node):  # A list may stand as far left as its key, where no other value can.
            start, end = self.text.rfind("\n", 0, start) + 1, self._end_of(node)
            return (
                self.text[:start] + " " * (node.start_mark.column + 1) + _flow(value) + self._newline + self.text[end:]
            )
        if re.search(r"\s#", self.text[start:end]):
            raise _unsafe(keys)
        return self.text[:start] + (" " if start == end else "") + _flow(value) + self.text[end:]

    def _take(self, text: str, expected: object, keys: Keys) -> None:
        try:
            data = _parsed(text)
        except ValueError as error:
            raise _unsafe(keys) from error
        if repr(_without_empty(data)) != repr(_without_empty(expected)):  # by `repr`, since nan != nan
            raise _unsafe(keys)
        self.text, self.data = text, data


def _parsed(text: str) -> Any:
    try:
        data = yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())[:200]) from error
    return {} if data is None else _without_nulls(data)


def _without_nulls(data: Any) -> Any:
    return {key: _without_nulls(each) for key, each in data.items() if each is not None} if type(data) is dict else data


def _without_empty(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    kept = ((repr(key), _without_empty(value)) for key, value in data.items())
    return dict(sorted((key, value) for key, value in kept if value not in ({}, [])))


def _with(data: Any, keys: Keys, value: object) -> Any:
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if isinstance(key, int):
        items = data or []
        return [*items[:key], _with(items[key] if key < len(items) else None, rest, value), *items[key + 1 :]]
    return {**(data or {}), key: _with((data or {}).get(key), rest, value)}


def _at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data[key]
    return data


def _is_block(node: yaml.Node | None) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _child(node: Any, key: object) -> tuple[yaml.Node, yaml.Node] | None:
    """The nodes with which an entry starts and ends."""
    if isinstance(key, int):
        return (node.value[key], node.value[key]) if key < len(node.value) else None
    return next((pair for pair in reversed(node.value) if pair[0].value == key), None)


def _flow(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _unsafe(keys: Keys) -> ValueError:
    return ValueError(f"{'.'.join(map(str, keys))} is written in a way that cannot be changed safely")
