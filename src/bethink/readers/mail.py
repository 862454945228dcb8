"""E-mail: one message, or a mailbox of them. Attachments are named, and not opened."""

from __future__ import annotations

import codecs
import email
import email.policy
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.redaction import redact
from bethink.readers import html
from bethink.readers.decoding import decode, storable
from bethink.readers.document import Block, Document
from bethink.readers.metadata import clean_name
from bethink.readers.parts import Parts, section, short_name

# `mailbox.mbox` needs a path, and also cuts at a sentence that starts with "From ".
_ENVELOPE = re.compile(rb"^From [^\n]{0,300}\d\d:\d\d[^\n]*+\n(?=[\w-]++:)", re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(>*+From )", re.MULTILINE)
_SHOWN_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_LONGEST_HEADER = 1000
_UNSTRUCTURED = email.policy.default.header_factory


def parse(data: bytes, limits: LimitsConfig) -> Document:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:100]:
        data = decode(data).text.encode()
    data = re.sub(rb"\r\n?", b"\n", data.removeprefix(codecs.BOM_UTF8)).lstrip()
    before, *boxed = _ENVELOPE.split(data)
    is_mailbox = bool(boxed) and not before
    sources = [_ESCAPED_FROM.sub(rb"\1", each) for each in boxed] if is_mailbox else [data]
    parts = Parts()
    for number, source in enumerate(sources, 1):
        message = email.message_from_bytes(source)
        if not (is_mailbox or any(name in message for name in (*_SHOWN_HEADERS, "Content-Type"))):
            raise UnreadableFileError("it is damaged or no e-mail: it starts with no mail header")
        name = f"message {number}" if len(sources) > 1 else "message"
        if sender := short_name(_header(message, "From")):
            name += f" from {sender}"
        blocks = [section(redact(_header(message, "Subject"))), Block(redact(_message(message, limits)))]
        parts.add(name, blocks, _date(message))
    return parts.document()


def _message(message: Message, limits: LimitsConfig) -> str:
    headers = "\n".join(f"{name}: {value}" for name in _SHOWN_HEADERS if (value := _header(message, name)))
    return "\n\n".join(filter(None, (headers, *(text.strip() for text in _body(message, limits)))))


def _body(part: Message, limits: LimitsConfig) -> Iterator[str]:
    payload = part.get_payload() if part.is_multipart() else []
    children = [each for each in payload if isinstance(each, Message)]
    if part.get_content_maintype() == "message" and children:
        yield from (_message(each, limits) for each in children)
    elif part.get_content_type() == "multipart/alternative" and children:
        forms = sorted(children, key=lambda each: each.get_content_type() != "text/plain")
        yield next(filter(None, ("\n\n".join(_body(each, limits)).strip() for each in forms)), "")
    elif children:
        yield from (text for each in children for text in _body(each, limits))
    elif part.get_content_maintype() in ("text", "multipart") and part.get_content_disposition() != "attachment":
        text = _text(part)
        if part.get_content_subtype() == "html":
            text = "\n\n".join(block.text for block in html.parse(text.encode("utf-8-sig"), limits).blocks)
        yield text
    elif name := part.get_filename():
        yield f"Attachment: {_decoded_words(name)}"


def _text(part: Message) -> str:
    payload = part.get_payload(decode=True)
    data = payload if isinstance(payload, bytes) else b""
    try:
        # Valid UTF-8 is rarely anything else, whatever the message says of itself.
        charset = "utf-8" if not data.isascii() and _is_utf8(data) else part.get_content_charset("ascii")
        return storable(data.decode(charset).replace("\0", " ")).replace("\r\n", "\n")
    except (LookupError, ValueError):
        return _guessed(data)


def _is_utf8(data: bytes) -> bool:
    return data.decode(errors="ignore").encode() == data


def _guessed(data: bytes) -> str:
    try:
        return data.decode() if _is_utf8(data) else decode(data).text
    except UnreadableFileError:
        return ""


def _header(message: Message, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    return _decoded_words(_guessed(raw[:_LONGEST_HEADER].encode("utf-8", "surrogateescape")))


def _decoded_words(value: str) -> str:
    """Every header is read as a subject is, since the parser of addresses raises on malformed ones."""
    return clean_name(str(_UNSTRUCTURED("subject", storable(" ".join(value.split()))))) or ""


def _date(message: Message) -> datetime | None:
    try:
        date = parsedate_to_datetime(_header(message, "Date"))
        return date.astimezone(UTC) if date.tzinfo else date.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None
