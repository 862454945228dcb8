"""Plain text."""

from __future__ import annotations

from bethink.config import LimitsConfig
from bethink.readers.decoding import decode
from bethink.readers.document import Block, Document
from bethink.readers.verbatim import refined


def parse(data: bytes, limits: LimitsConfig) -> Document:
    source = decode(data)
    return Document(refined([Block(source.text)], source.text), source=source)
