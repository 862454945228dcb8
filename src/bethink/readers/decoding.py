"""Bytes to text, in whatever encoding they are, keeping the way back to lines and bytes."""

from __future__ import annotations

import codecs
import re
from typing import Any, Literal

from bethink.core.errors import UnreadableFileError
from bethink.core.records import Location

# chardet's name for an encoding with a mark leaves the byte order open, and offsets need it.
_MARKED = {
    "utf-8-sig": {codecs.BOM_UTF8: "utf-8"},
    "utf-16": {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"},
    "utf-32": {codecs.BOM_UTF32_LE: "utf-32-le", codecs.BOM_UTF32_BE: "utf-32-be"},
}
_WIDE_MARKS = (*_MARKED["utf-16"], *_MARKED["utf-32"])
_STRAY_NULS = 3
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


class DecodedText:
    """A file's text with every line ending as `\\n`."""

    def __init__(self, decoded: str, encoding: str, errors: str, first_byte: int, size: int) -> None:
        if "\r" in decoded:
            decoded = re.sub("\r(?!\n)", "\n", decoded).replace("\r\n", "\r")
        # As long as `text`, but with `\r` for each CRLF and with the undecodable bytes, so it can be encoded back.
        self._on_disk = decoded
        self._encoding, self._errors = encoding, errors
        self._is_bytewise = len(decoded) == size - first_byte
        self._offset, self._line, self._byte = 0, 1, first_byte
        self.text = decoded.replace("\r", "\n").replace("\0", " ")
        if _has_surrogates(self.text):
            self.text = storable(
                _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) & 255]).decode("cp1252", "replace"), self.text)
            )

    def locate(self, start: int, end: int) -> Location:
        first_line, first_byte = self._move_to(start)
        last_line, end_byte = self._move_to(end)
        # In an encoding that shifts between states, a range of bytes cannot be read by itself.
        shifting = self._encoding.startswith("iso2022")
        return Location((first_line, last_line), None if shifting else (first_byte, end_byte))

    def _move_to(self, offset: int) -> tuple[int, int]:
        """Counts from the last place asked for, so that locating a file's chunks in order takes linear time."""
        sign = 1 if offset >= self._offset else -1
        between = self._on_disk[self._offset : offset] if sign > 0 else self._on_disk[offset : self._offset]
        if "\r" in between:
            between = between.replace("\r", "\r\n")
        self._offset = offset
        self._line += sign * between.count("\n")
        self._byte += sign * len(between if self._is_bytewise else between.encode(self._encoding, self._errors))
        return self._line, self._byte


def decode(data: bytes, origin: Literal["anywhere", "web", "bethink"] = "anywhere") -> DecodedText:
    """A web page may declare a rare encoding. What bethink wrote is Unicode, whatever an editor has added to it."""
    from chardet import EncodingEra, detect

    candidates: dict[str, dict[str, Any]] = {
        # Short Western text is easily taken for Baltic or Vietnamese.
        "anywhere": {"encoding_era": EncodingEra.MODERN_WEB, "exclude_encodings": ["cp1257", "cp1258"]},
        "web": {"encoding_era": EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO | EncodingEra.LEGACY_MAC},
        "bethink": {"include_encodings": ["utf-8", "utf-16-le", "utf-16-be", *_MARKED], "no_match_encoding": "utf-8"},
    }
    # To chardet, the colours, bells and overstrikes of a terminal's output are signs of a binary file.
    plain = (data.replace(b"\x1b[", b"  ") if b"\x1b" in data else data).replace(b"\a", b" ").replace(b"\b", b" ")
    # So is a stray NUL in a short file. UTF-16 and UTF-32 show themselves by many.
    most_stray = min(len(data) // 3, max(_STRAY_NULS, len(data) // 50))
    if 0 in data and data.count(0) <= most_stray and not data.startswith(_WIDE_MARKS):
        plain = plain.replace(b"\0", b" ")
    found = detect(plain, max_bytes=len(data) or 1, prefer_superset=True, compat_names=False, **candidates[origin])
    if not (encoding := found["encoding"]):
        raise UnreadableFileError("the file is binary, not text")
    marks = _MARKED.get(encoding, {})
    mark = next(filter(data.startswith, marks), b"")
    encoding = marks.get(mark, encoding)
    is_wide = encoding.startswith(("utf-16", "utf-32"))
    errors = "surrogatepass" if is_wide else "surrogateescape"
    try:
        # An incremental decoder holds back the half character that a truncated file ends in.
        text = codecs.getincrementaldecoder(encoding)(errors).decode(data[len(mark) :], not is_wide)
    except UnicodeDecodeError as error:
        raise UnreadableFileError(f"byte {error.start} is not valid {encoding}: save the file as UTF-8") from error
    return DecodedText(text, encoding, errors, len(mark), len(data))


def storable(text: str) -> str:
    """The text, as long as before, without NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text) if "\0" in text or _has_surrogates(text) else text


def _has_surrogates(text: str) -> bool:
    """Many times quicker than a search."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return True
    return False
