"""Bytes to text, in whatever encoding they are, keeping the way back to lines and bytes."""

from __future__ import annotations

import codecs
import re

from bethink.errors import UnreadableFileError
from bethink.records import Location

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_LEGACY_ENCODINGS = ["cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874", "koi8_r"]
_LEGACY_ENCODINGS += ["iso8859_2", "gb18030", "cp950", "cp932", "euc_jp", "cp949"]
_SAMPLE_BYTES = 65_536

# Not among them: the controls that logs and manual pages hold, from bell to carriage return, and escape.
_CONTROL_BYTES = bytes([*range(7), *range(14, 26), *range(28, 32)])
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\ud800-\uf8ff\uffff]")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
_SYMBOL_IN_WORD = re.compile(rb"[a-z](?:[\x81\x8d\x8f\x90\x9d\x9f\xa1\xb1\xb3\xb6\xb9\xbc\xbe\xbf])[a-z]")
_AS_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_BINARY = "the file is binary, not text"


class DecodedText:
    """A file's text with every line ending as `\\n`."""

    def __init__(self, decoded: str, encoding: str, errors: str, first_byte: int) -> None:
        if "\r" in decoded:
            decoded = re.sub("\r(?!\n)", "\n", decoded).replace("\r\n", "\r")
        # As long as `text`, but with `\r` for each CRLF and with the undecodable bytes, so it can be encoded back.
        self._on_disk = decoded
        self._encoding, self._errors = encoding, errors
        self._offset, self._line, self._byte = 0, 1, first_byte
        text = decoded.replace("\r", "\n").replace("\0", " ")
        self.text = text if errors == "strict" else storable(text.translate(_AS_WINDOWS_1252))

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
        self._byte += sign * len(between.encode(self._encoding, self._errors))
        return self._line, self._byte


def decode(data: bytes, declared: str | None = None) -> DecodedText:
    """Goes by a byte order mark, else by what the bytes plainly are, else by `declared`, else by a guess."""
    mark, encoding = next((pair for pair in _BYTE_ORDER_MARKS if data.startswith(pair[0])), (b"", None))
    data = data[len(mark) :]
    encoding = encoding or _unmarked_utf16(data[:_SAMPLE_BYTES])
    if encoding and encoding != "utf-8":
        return _decode_wide(data, encoding, len(mark))
    controls = len(data) - len(data.translate(None, _CONTROL_BYTES))
    if controls and (data.count(0) * 100 > len(data) or controls * 10 > len(data)):
        raise UnreadableFileError(_BINARY)
    if not (declared and declared.startswith("iso2022")):  # whose bytes are all ASCII, and so valid UTF-8
        try:
            return DecodedText(data.decode(), "utf-8", "strict", len(mark))
        except UnicodeDecodeError:
            if controls * 100 > len(data):
                raise UnreadableFileError(_BINARY) from None
    encoding = encoding or (declared if declared != "utf-8" else None) or _guess_encoding(data)
    try:
        return DecodedText(data.decode(encoding, "surrogateescape"), encoding, "surrogateescape", len(mark))
    except UnicodeDecodeError as error:
        raise UnreadableFileError(f"byte {error.start} is not valid {encoding}: save the file as UTF-8") from error


def storable(text: str) -> str:
    """The text, as long as before, without NUL and lone surrogates."""
    return _UNSTORABLE.sub("\ufffd", text)


def _unmarked_utf16(sample: bytes) -> str | None:
    if 0 not in sample:
        return None
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if min(even, odd) * 10 > max(even, odd) or max(even, odd) * 25 < len(sample):
        return None
    encoding = "utf-16-be" if even > odd else "utf-16-le"
    text = sample.decode(encoding, "ignore")
    return encoding if " " in text or "\n" in text else None


def _decode_wide(data: bytes, encoding: str, first_byte: int) -> DecodedText:
    try:
        # An incremental decoder holds back the half character that a truncated file ends in.
        text = codecs.getincrementaldecoder(encoding)("surrogatepass").decode(data)
    except UnicodeDecodeError as error:
        raise UnreadableFileError(_BINARY) from error
    sample = text[:_SAMPLE_BYTES]
    if len(_NOT_TEXT.findall(sample)) * 20 > len(sample):
        raise UnreadableFileError(_BINARY)
    return DecodedText(text, encoding, "surrogatepass", first_byte)


def _guess_encoding(data: bytes) -> str:
    """For bytes that are not all valid UTF-8."""
    valid = data.decode("utf-8", "ignore")
    stray_bytes = len(data) - len(valid.encode())
    if len(valid) - len(valid.encode("ascii", "ignore")) >= stray_bytes:
        return "utf-8"
    first_high_byte = len(data) - len(data.lstrip(bytes(range(128))))
    start = max(first_high_byte - 1000, 0)
    sample = data[start : start + _SAMPLE_BYTES]
    if len(sample) == _SAMPLE_BYTES:
        sample = sample[: sample.rfind(b"\n") + 1] or sample  # not in the middle of a character
    if _looks_western(sample):
        return "cp1252"

    import charset_normalizer

    best = charset_normalizer.from_bytes(sample, cp_isolation=_LEGACY_ENCODINGS, preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252"


def _looks_western(sample: bytes) -> bool:
    """Detectors often take Windows-1252 for a rarer encoding, so they are asked only if this fails.

    Western text has accents and curly quotes one or two at a time, and no symbols inside its words.
    """
    runs = [len(run) for run in _HIGH_BYTES.findall(sample)]
    # Turkish reads as if it were Icelandic, with ð, ý and þ, but lacks the á and í of that language.
    if re.search(rb"[\xf0\xfd\xfe]", sample) and not re.search(rb"[\xe1\xed]", sample):
        return False
    in_long_runs = sum(length for length in runs if length > 3)
    return in_long_runs * 4 <= sum(runs) and len(_SYMBOL_IN_WORD.findall(sample)) * 20 <= len(runs)
