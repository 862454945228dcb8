"""The formats that bethink reads by itself. A format's parser is imported when its first file is read."""

from __future__ import annotations

import importlib

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Document, Reader


class BuiltinReader:
    """Makes the checks that all formats share, around the `parse` function of the module named for its type."""

    def __init__(self, type: str, version: int, suffixes: tuple[str, ...], limits: LimitsConfig, *, fragile: bool):
        self.type = type
        self.version = version
        self.suffixes = suffixes
        self.fragile = fragile  # a damaged file might hang or crash the parser
        self._limits = limits

    def check_size(self, data: bytes) -> None:
        if not data:
            raise UnreadableFileError("the file is empty")
        if len(data) > self._limits.document_mb * MEGABYTE:
            raise UnreadableFileError(f"the file is over {self._limits.document_mb} MB: raise limits.document_mb")

    def read(self, data: bytes) -> Document:
        self.check_size(data)
        document: Document = importlib.import_module(f"{__package__}.{self.type}").parse(data, self._limits)
        if not any(block.text and not block.text.isspace() for block in document.blocks):
            raise UnreadableFileError("the file holds no text")
        return document


def default_readers(limits: LimitsConfig | None = None) -> list[Reader]:
    """One reader for each built-in format."""
    limits = limits or LimitsConfig()
    return [
        BuiltinReader("text", 1, (".txt", ".text"), limits, fragile=False),
        BuiltinReader("markdown", 1, (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".md.txt"), limits, fragile=False),
        BuiltinReader("rst", 1, (".rst", ".rest", ".rst.txt"), limits, fragile=False),
        BuiltinReader("tex", 1, (".tex", ".latex", ".ltx"), limits, fragile=True),
        BuiltinReader("html", 1, (".html", ".htm", ".xhtml"), limits, fragile=True),
        BuiltinReader("pdf", 1, (".pdf",), limits, fragile=True),
        BuiltinReader("docx", 1, (".docx", ".docm"), limits, fragile=True),
    ]
