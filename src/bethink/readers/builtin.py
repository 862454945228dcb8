"""The formats that bethink reads by itself. A format's parser is imported when its first file is read."""

from __future__ import annotations

import importlib

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.mail import MAIL_SUFFIXES
from bethink.readers import ocr
from bethink.readers.document import Document, Reader

_WITH_OCR = 1000


class BuiltinReader:
    """Makes the checks that all formats share, around the `parse` function of a module: by default, its type's."""

    def __init__(
        self,
        type: str,
        version: int,
        suffixes: tuple[str, ...],
        limits: LimitsConfig,
        *,
        fragile: bool,
        module: str = "",
    ) -> None:
        self.type = type
        self.suffixes = suffixes
        self.fragile = fragile  # a damaged file might hang or crash the parser
        self._version = version
        self._limits = limits
        self._module = module or type

    @property
    def version(self) -> int:
        return self._version

    def check_size(self, data: bytes) -> None:
        if not data:
            raise UnreadableFileError("the file is empty")
        if len(data) > self._limits.document_mb * MEGABYTE:
            raise UnreadableFileError(f"the file is over {self._limits.document_mb} MB: raise limits.document_mb")

    def read(self, data: bytes) -> Document:
        self.check_size(data)
        document = self._parse(data)
        if not any(block.text and not block.text.isspace() for block in document.blocks):
            raise UnreadableFileError("the file holds no text")
        return document

    def _parse(self, data: bytes) -> Document:
        document: Document = importlib.import_module(f"{__package__}.{self._module}").parse(data, self._limits)
        return document


class OcrReader(BuiltinReader):
    """For a format that gives more text once OCR is installed, so that its files are then read again."""

    @property
    def version(self) -> int:
        return self._version + _WITH_OCR * ocr.is_installed()


def default_readers(limits: LimitsConfig | None = None) -> list[Reader]:
    """One reader for each built-in format."""
    limits = limits or LimitsConfig()
    return [
        BuiltinReader("text", 1, (".txt", ".text"), limits, fragile=False),
        BuiltinReader("markdown", 1, (".md", ".markdown", ".mdown", ".mkd", ".mdx", ".md.txt"), limits, fragile=False),
        BuiltinReader("rst", 1, (".rst", ".rest", ".rst.txt"), limits, fragile=False),
        BuiltinReader("tex", 1, (".tex", ".latex", ".ltx"), limits, fragile=True),
        BuiltinReader("html", 1, (".html", ".htm", ".xhtml"), limits, fragile=True),
        OcrReader("pdf", 1, (".pdf",), limits, fragile=True),
        BuiltinReader("docx", 1, (".docx", ".docm"), limits, fragile=True),
        BuiltinReader("odt", 1, (".odt",), limits, fragile=True),
        BuiltinReader("pptx", 1, (".pptx", ".pptm", ".ppsx"), limits, fragile=True),
        BuiltinReader("epub", 1, (".epub",), limits, fragile=True),
        BuiltinReader("csv", 1, (".csv",), limits, fragile=True, module="delimited"),
        BuiltinReader("tsv", 1, (".tsv",), limits, fragile=True, module="delimited"),
        BuiltinReader("xlsx", 1, (".xlsx", ".xlsm"), limits, fragile=True, module="workbook"),
        BuiltinReader("xls", 1, (".xls",), limits, fragile=True, module="workbook"),
        BuiltinReader("ods", 1, (".ods",), limits, fragile=True, module="workbook"),
        BuiltinReader("notebook", 1, (".ipynb",), limits, fragile=True),
        BuiltinReader("canvas", 1, (".canvas",), limits, fragile=True),
        *(BuiltinReader(each[1:], 1, (each,), limits, fragile=True, module="mail") for each in MAIL_SUFFIXES),
        OcrReader("image", 1, (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp"), limits, fragile=True),
    ]
