"""Edits JSON and JSON5 in place, so that comments, order and layout stay. A parser that re-serialises loses them."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field
from typing import Any, NoReturn

Key = str | int
Keys = tuple[Key, ...]

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_BLANK = re.compile(rf"(?:[\s\ufeff]+|{_COMMENT})*+", re.DOTALL)
_REST_OF_LINE = re.compile(r"(?:[ \t]*(?://[^\r\n]*|/\*[^\n]*?\*/))*")
_STRING = r"""(?P<quote>["'])(?:\\\r\n|\\.|(?!(?P=quote))[^\\\r\n])*+(?P=quote)"""
_NUMBER = r"[+-]?(?:0[xX][0-9a-fA-F]+|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?|Infinity|NaN)"
_SCALAR = re.compile(rf"{_STRING}|true|false|null|{_NUMBER}", re.DOTALL)
_KEY = re.compile(rf"{_STRING}|(?!\d)(?:[\w$]|\\u[0-9a-fA-F]{{4}})+", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)", re.DOTALL)
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | dict.fromkeys(("\n", "\r", "\r\n"), "")


@dataclass
class _Node:
    """A value and its place in the text."""

    key: Key
    first: int  # of its key, if it has one
    start: int
    end: int = 0
    comma: int | None = None  # the one after it
    value: Any = None
    children: list[_Node] = field(default_factory=list)

    def child(self, key: Key) -> _Node | None:
        return next((child for child in reversed(self.children) if child.key == key), None)  # The last of a key counts.


class JsonText:
    """Malformed text raises `ValueError`. An empty file counts as an empty object."""

    def __init__(self, text: str, *, json5: bool = False) -> None:
        self.text = text if text.strip() else "{}\n"
        if not json5:
            json.loads(self.text)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._root = _Parser(self.text).document()

    @property
    def data(self) -> Any:
        return self._root.value

    def set(self, keys: Keys, value: object) -> None:
        """Missing objects on the way are made. The index past a list's end appends to it."""
        node = self._root
        for depth, key in enumerate(keys):
            if (child := node.child(key)) is None:
                for inner in reversed(keys[depth + 1 :]):
                    value = [value] if isinstance(inner, int) else {inner: value}
                return self._append(node, key, value)
            node = child
        return self._splice((node.start, node.end, self._written(value, self._indent_at(node.first))))

    def delete(self, keys: Keys) -> None:
        parent = node = self._root
        for key in keys:
            parent, node = node, node.child(key) or _missing(keys)
        start = len(self.text[: node.first].rstrip())
        if "//" in self.text[self.text.rfind("\n", 0, start) + 1 : start] and not self._ends_its_line(node):
            start = node.first  # What follows would become part of a comment.
        cuts = [(start, node.end, "")]
        previous = parent.children[-2] if len(parent.children) > 1 and node.comma is None else node
        if previous.comma is not None:
            cuts.append((previous.comma, previous.comma + 1, ""))
        self._splice(*cuts)

    def _append(self, parent: _Node, key: Key, value: object) -> None:
        outer = self._indent_at(parent.first)
        last = parent.children[-1] if parent.children else None
        is_on_lines = last is not None and "\n" in self.text[parent.start : last.first]
        indent = self._indent_at(last.first) if last and is_on_lines else outer + self._step()
        item = (f"{json.dumps(key)}: " if isinstance(key, str) else "") + self._written(value, indent)
        if last is None:
            closing = "" if "\n" in self.text[parent.start : parent.end] else self._newline + outer
            at = self._after_comments(parent.start + 1)
            self._splice((at, at, self._newline + indent + item + closing))
        elif last.comma is None:
            at = self._after_comments(last.end)
            self._splice((last.end, last.end, ","), (at, at, self._newline + indent + item))
        else:
            at = self._after_comments(last.comma + 1)
            self._splice((at, at, f"{self._newline}{indent}{item},"))

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        for start, end, new in reversed(sorted(edits, key=lambda edit: edit[0])):  # noqa: C413 (ties keep their order)
            self.text = self.text[:start] + new + self.text[end:]
        self._root = _Parser(self.text).document()

    def _written(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self._step()).replace("\n", self._newline + indent)

    def _step(self) -> str:
        return (self._root.children and self._indent_at(self._root.children[0].first)) or "  "

    def _indent_at(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip(" \t"))]

    def _after_comments(self, position: int) -> int:
        return found.end() if (found := _REST_OF_LINE.match(self.text, position)) else position

    def _ends_its_line(self, node: _Node) -> bool:
        return bool(re.match(r",?\r?\n", self.text[node.end : node.end + 3]))


class _Parser:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0

    def document(self) -> _Node:
        root = self._value("", self._skip())
        if self._skip() < len(self._text):
            self._fail("the end")
        return root

    def _value(self, key: Key, first: int) -> _Node:
        node = _Node(key, first, self._skip())
        if self._take("{"):
            self._fill(node, "}")
            node.value = {child.key: child.value for child in node.children}
        elif self._take("["):
            self._fill(node, "]")
            node.value = [child.value for child in node.children]
        else:
            node.value = _scalar(self._token(_SCALAR, "a value"))
        node.end = self._at
        return node

    def _fill(self, parent: _Node, closer: str) -> None:
        while not self._take(closer):
            if parent.children and parent.children[-1].comma is None:
                self._fail(f"',' or '{closer}'")
            first = self._at
            child = self._value(self._key() if closer == "}" else len(parent.children), first)
            child.comma = self._at - 1 if self._take(",") else None
            parent.children.append(child)

    def _key(self) -> str:
        token = self._token(_KEY, "a key")
        if not self._take(":"):
            self._fail("':'")
        return _unescaped(token[1:-1] if token[0] in "\"'" else token)

    def _token(self, pattern: re.Pattern[str], what: str) -> str:
        found = pattern.match(self._text, self._at) or self._fail(what)
        self._at = found.end()
        return found[0]

    def _take(self, char: str) -> bool:
        is_next = self._text.startswith(char, self._skip())
        self._at += is_next
        return is_next

    def _skip(self) -> int:
        self._token(_BLANK, "")
        return self._at

    def _fail(self, expected: str) -> NoReturn:
        raise json.JSONDecodeError(f"Expecting {expected}", self._text, self._at)


def _missing(keys: Keys) -> NoReturn:
    raise KeyError(keys)


def _scalar(token: str) -> object:
    if token[0] in "\"'":
        return _unescaped(token[1:-1])
    if token in ("true", "false", "null"):
        return json.loads(token)
    return int(token, 0) if re.fullmatch(r"[+-]?(?:0[xX]\w+|\d+)", token) else float(token)


def _unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1][1:], 16)) if len(escape[1]) > 2 else _ESCAPED.get(escape[1], escape[1])

    # An emoji is escaped as two halves.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
