"""Lines as bytes, and back. A file that is not a whole export raises an error that names the line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from pydantic import ValidationError

from bethink.core.errors import FormatVersionError, InvalidRequestError, LimitError
from bethink.exchange import lines
from bethink.exchange.lines import FORMAT, ORDER, VERSION, Line

_TYPES = {kind.TYPE: (kind, rank) for rank, group in enumerate(ORDER) for kind in group}
# Valid in JSON, but many programs end a line at them.
_BREAKS = {ord(each): f"\\u{ord(each):04x}" for each in "\x85\u2028\u2029"}
_FOREIGN = "this is not a file that `bethink export` wrote: index a log with `add`, and open a backup with `restore`"


class BadLineError(Exception):
    """What is wrong with the line that was read last."""


def encoded(content: Iterable[Line]) -> Iterator[bytes]:
    """With the last line, which shows that none is missing."""
    count = 0
    for line in content:
        count += 1
        yield _encoded(line)
    yield _encoded(lines.End(lines=count + 1))


def _encoded(line: Line) -> bytes:
    data = line.model_dump(by_alias=True, exclude_defaults=True)
    first = {key: data[key] for key in ("id", "session", "time", "role", "text", "path") if key in data}
    text = json.dumps({"type": line.TYPE} | first | data, ensure_ascii=False)
    return (text if text.isascii() else text.translate(_BREAKS)).encode() + b"\n"


def type_of(line: bytes) -> str:
    """Of one that `encoded` gave, which starts with it."""
    return line.removeprefix(b'{"type": "').partition(b'"')[0].decode()


def is_export(first_line: bytes) -> bool:
    try:
        return _is_header(_parsed(first_line))
    except BadLineError:
        return False


class Reader:
    def __init__(self, content: Iterable[bytes | str], name: str, most_bytes: int) -> None:
        if isinstance(content, str | bytes) or not isinstance(content, Iterable):
            raise InvalidRequestError(f"give an open file or its lines, not {type(content).__name__}")
        if read_line := getattr(content, "readline", None):  # So that a line without an end is not read whole.
            content = iter(partial(read_line, most_bytes + 1), read_line(0))
        self._content = content
        self._name = name
        self._most_bytes = most_bytes
        self._number = 0

    def __iter__(self) -> Iterator[Line]:
        """The header first. The last line is checked and not given."""
        last: Line | None = None
        for count, raw in enumerate(self._filled_lines(), 1):
            line = _checked(self._header(raw) if last is None else _parsed(raw))
            if last is not None:
                _require_order(last, line)
            if not isinstance(last := line, lines.End):
                yield line
            elif last.lines not in (None, count):
                raise BadLineError(f"the export had {last.lines:,} lines and has {count:,}: copy it again")
        if not isinstance(last, lines.End):
            raise BadLineError("the file is cut off after this line: copy it again" if last else "the file is empty")

    def error(self, problem: object) -> InvalidRequestError:
        return InvalidRequestError(self._told(problem))

    def _told(self, problem: object) -> str:
        return f"{self._name}, line {max(self._number, 1)}: {problem}. Nothing was imported"

    def _filled_lines(self) -> Iterator[bytes]:
        for given in self._content:
            self._number += 1
            if not isinstance(raw := given.encode(errors="surrogatepass") if isinstance(given, str) else given, bytes):
                raise BadLineError("it is neither text nor bytes")
            if len(raw) > self._most_bytes:
                raise LimitError(self._told("the line is longer than limits.transcript_line_mb"))
            if raw.removeprefix(b"\xef\xbb\xbf").strip():
                yield raw

    def _header(self, raw: bytes) -> dict[str, Any]:
        if raw.startswith((b"\xff\xfe", b"\xfe\xff")) or b"\0" in raw[:2]:
            raise BadLineError("the file is in UTF-16: save it as UTF-8")
        if not is_export(raw):
            raise BadLineError("the header is damaged" if FORMAT.encode() in raw else _FOREIGN)
        data = _parsed(raw)
        if type(version := data.get("version")) is int and version > VERSION:
            problem = f"the file has version {version}, but this release reads version {VERSION}: upgrade bethink"
            raise FormatVersionError(self._told(problem))
        return data


def _is_header(data: dict[str, Any]) -> bool:
    return (data.get("type"), data.get("format")) == (lines.Header.TYPE, FORMAT)


def _parsed(raw: bytes) -> dict[str, Any]:
    try:
        data = json.loads(raw.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise BadLineError("it is not UTF-8, so the file is damaged or was saved in another encoding") from error
    except (ValueError, RecursionError) as error:
        raise BadLineError("it is not JSON, so the file is damaged or cut off") from error
    if not isinstance(data, dict):
        raise BadLineError("it is not a JSON object")
    return data


def _checked(data: dict[str, Any]) -> Line:
    name = data.pop("type", None)
    if not isinstance(name, str) or name not in _TYPES:
        raise BadLineError(f"its type is {name!r:.40}, and not one of {', '.join(_TYPES)}")
    try:
        return _TYPES[name][0].model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]  # Its message holds no value, which could be a secret.
        problem = "" if first["type"] == "value_error" and "isoformat" in first["msg"] else first["msg"]
        key = ".".join(map(str, first["loc"]))
        problem = problem.removeprefix("Value error, ") or "give a time such as 2026-09-20T14:02:00Z"
        raise BadLineError(f"{key!r:.80} of this {name} is wrong ({problem})") from None


def _require_order(last: Line, line: Line) -> None:
    if isinstance(last, lines.End) or isinstance(line, lines.Header):
        raise BadLineError("one file holds one export: import each by itself")
    if _TYPES[line.TYPE][1] < _TYPES[last.TYPE][1]:
        raise BadLineError(f'"{line.TYPE}" lines must come before "{last.TYPE}" lines')
