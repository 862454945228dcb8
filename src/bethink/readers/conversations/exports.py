"""Account exports: arrays of conversations, bare or in the zip as downloaded, read a conversation at a time."""

from __future__ import annotations

import io
import json
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Cursor, Record
from bethink.harnesses.logs.streams import Allowance, UnpackedSizeError, check_unpacked_size, open_bytes
from bethink.readers.conversations import chatgpt, claude_ai

ZIP_MAGIC = b"PK\x03\x04"

_MEMBER = re.compile(r"(?:^|/)conversations[^/]*\.(?:json|zip)$", re.IGNORECASE)
_LISTED_PART = re.compile(rb"""\bconversations[\w-]{0,40}\.zip|claude\.ai\\?/export\\?/""")
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_BLOCK_CHARACTERS = 1 << 16
_ITEMS_TO_RECOGNISE = 5

_Parser = Callable[[fields.Json, Counter[str]], Iterator[Record]]


def is_export(path: Path, limits: LimitsConfig) -> bool:
    if _is_manifest(path):
        raise UnreadableFileError("it only lists the parts of a Claude.ai export: fetch the zips that it links to")
    try:
        with closing(items_in(path, limits)) as conversations:
            return any(_parser(item) for item, _ in zip(conversations, range(_ITEMS_TO_RECOGNISE), strict=False))
    except UnreadableFileError as error:
        if isinstance(error, UnpackedSizeError) or path.name.lower().startswith("conversations"):
            raise
        return False  # some other program's JSON or zip


def _is_manifest(path: Path) -> bool:
    if not path.match("manifest*.json"):
        return False
    with open_bytes(path) as stream:
        start = stream.read(_BLOCK_CHARACTERS)
    is_named_so = bool(re.match("manifest-[0-9a-f]{8}-", path.name))
    return b"http" in start and bool(_LISTED_PART.search(start) or (is_named_so and b".zip" in start))


class ExportLog:
    """An export is replaced, not appended to. So the cursor only lets an interrupted reading of one file go on."""

    def __init__(self, path: Path, cursor: Cursor, limits: LimitsConfig) -> None:
        self.unread: Counter[str] = Counter()
        self._path = path
        self._limits = limits
        status = path.stat()
        self._file = [status.st_size, status.st_mtime_ns]
        self._done: int = cursor.get("conversations", 0) if cursor.get("file") == self._file else 0

    def cursor(self) -> Cursor:
        return {"file": self._file, "conversations": self._done}

    def records(self) -> Iterator[Record | None]:
        for number, conversation in enumerate(items_in(self._path, self._limits), 1):
            if number <= self._done:
                continue
            if parse := _parser(conversation):
                yield from parse(fields.table(conversation), self.unread)
            else:
                self.unread["item that is not a conversation"] += 1
            self._done = number
            yield None


def _parser(item: object) -> _Parser | None:
    conversation = fields.table(item)
    if isinstance(conversation.get("mapping"), dict) and conversation.keys() & {"current_node", "create_time"}:
        return chatgpt.records
    return claude_ai.records if isinstance(conversation.get("chat_messages"), list) else None


def items_in(path: Path, limits: LimitsConfig) -> Generator[object]:
    """The items of the file's JSON array, or of those in its zip."""
    item_limit, allowance = limits.transcript_line_mb * MEGABYTE, Allowance(path, limits)
    with open_bytes(path) as stream:
        if not stream.peek(4).startswith(ZIP_MAGIC):
            if stream.peek(1).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in b"[{":
                check_unpacked_size(path, allowance)
            yield from _array_items(stream, item_limit)
            return
        try:
            yield from _zipped_items(stream, item_limit, allowance, may_nest=True)
        # The last two are how zipfile reports a password and an unknown method of compression.
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError, NotImplementedError) as error:
            raise UnreadableFileError("the zip is damaged, cut short or locked: download it again") from error


def _zipped_items(stream: IO[bytes], item_limit: int, allowance: Allowance, *, may_nest: bool) -> Iterator[object]:
    with zipfile.ZipFile(stream) as archive:
        wanted = [archive.getinfo(name) for name in sorted(set(archive.namelist())) if _MEMBER.search(name)]
        # zipfile stops at the size that an entry declares, but only in these two methods.
        allowance.spend(sum(entry.file_size for entry in wanted))
        for entry in wanted:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.header_offset < 0:
                raise UnreadableFileError("the zip is damaged, or packed in a way that no export is: unpack it first")
            with archive.open(entry) as member:
                if entry.filename.lower().endswith("json"):
                    yield from _array_items(member, item_limit)
                elif may_nest:
                    yield from _zipped_items(member, item_limit, allowance, may_nest=False)


def _array_items(stream: IO[bytes], item_limit: int) -> Iterator[object]:
    """The items of a JSON array, or a lone object, holding little more than one item in memory."""
    decoder = json.JSONDecoder(strict=False)
    with io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace") as text:
        buffer = text.read(_BLOCK_CHARACTERS).lstrip()
        in_array = buffer.startswith("[")
        if not in_array and not (buffer.startswith("{") and re.search(r'"(?:mapping|chat_messages)"', buffer)):
            return
        at = int(in_array)
        while True:
            at = _BETWEEN_ITEMS.match(buffer, at).end()  # type: ignore[union-attr]
            if buffer.startswith("]", at):
                return
            try:
                item, at = decoder.raw_decode(buffer, at)
            except (ValueError, RecursionError) as error:
                buffer, at = buffer[at:], 0
                if len(buffer) > item_limit:
                    reason = f"is over {item_limit // MEGABYTE} MB or is not JSON: see limits.transcript_line_mb"
                    raise UnreadableFileError(f"one of its conversations {reason}") from error
                # Doubling keeps the cost of the failed attempts below that of the last.
                more = text.read(min(max(len(buffer), _BLOCK_CHARACTERS), item_limit + 1 - len(buffer)))
                if not more and (buffer or in_array):
                    raise UnreadableFileError("its JSON is damaged or cut short: export it again") from error
                if not more:
                    return
                buffer += more
            else:
                yield item
