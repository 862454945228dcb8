"""Which reader a collection's file gets. Code is read only on request, and images only where OCR is installed."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterable

from bethink.core.errors import UnreadableFileError
from bethink.core.lazy import lazy_property
from bethink.core.mail import starts_as_mail
from bethink.ingest.context import IngestContext
from bethink.ingest.scan import DATABASE_SUFFIXES, ScannedFile
from bethink.readers import Reader, ocr, reader_for
from bethink.readers.builtin import OcrReader
from bethink.readers.code import code_reader_for
from bethink.readers.code.languages import language_of
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow

_LOG_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst", ".zip", *DATABASE_SUFFIXES)
_APPLE_MAILBOX = f".mbox{os.sep}mbox"
_INSTALLED_PACKAGES = f"{os.sep}site-packages{os.sep}"


def is_named_as_log(path: str) -> bool:
    # A log that is put aside keeps its ending in the middle, as in OpenClaw's `ID.jsonl.reset.TIME`.
    name = os.path.basename(path).lower()
    return name.endswith(_LOG_SUFFIXES) or ".jsonl." in name or ".ndjson." in name


class LeftOut(enum.Enum):
    CODE = "code or configuration, which is read only with --code"
    IMAGE = "an image, which is read only with the ocr extra"


class ReaderChoice:
    """For one pass over a collection."""

    def __init__(self, parts: IngestContext, collection: Collection, every: Iterable[Collection]) -> None:
        self._parts = parts
        self._collection = collection
        # A file that is a collection of its own is read in the same way by the folder around it.
        self._named = {collection.root, *(each.root for each in every)}
        self._logs: set[str] = set()

    def reader(self, found: ScannedFile, known: SourceRow | None) -> Reader | None:
        path, name = found.path, os.path.basename(found.path)
        if reader := reader_for(name, self._parts.readers):
            return None if self._lacks_ocr(reader, path) else reader
        if self._is_mail_by_content(path):
            return reader_for(".mbox", self._parts.readers)
        if not self._wants_code(path):
            return None
        reader = code_reader_for(name, self._parts.config.limits, is_named=path in self._named)
        if reader and (is_named_as_log(path) or path in self._named) and self._is_log(found, known):
            self._logs.add(path)
            return None
        return reader

    def has_become_a_log(self, path: str) -> bool:
        """Of a file that was read as configuration."""
        return path in self._logs

    def left_out(self, path: str) -> LeftOut | None:
        """Why a file has no reader, if it could have one."""
        name = os.path.basename(path)
        if reader := reader_for(name, self._parts.readers):
            return LeftOut.IMAGE if self._lacks_ocr(reader, path) else None
        is_code = language_of(name) and not self._wants_code(path) and not self._is_installed_package(path)
        return LeftOut.CODE if is_code else None

    def _is_mail_by_content(self, path: str) -> bool:
        is_wanted = path in self._named or path.lower().endswith(_APPLE_MAILBOX)
        return is_wanted and not language_of(os.path.basename(path)) and starts_as_mail(path)

    def _wants_code(self, path: str) -> bool:
        return path == self._collection.root or (self._collection.code and not self._is_installed_package(path))

    def _is_installed_package(self, path: str) -> bool:
        return _INSTALLED_PACKAGES in path[len(self._collection.root) :]

    def _lacks_ocr(self, reader: Reader, path: str) -> bool:
        """An image that was named is tried all the same, so that it is skipped with the reason."""
        is_image = isinstance(reader, OcrReader) and reader.type == "image"
        return is_image and path != self._collection.root and not self._has_ocr

    def _is_log(self, found: ScannedFile, known: SourceRow | None) -> bool:
        if known and known.kind == "log" and known.type:
            return True
        if known and known.kind == "document" and known.signature == found.signature:
            return False
        try:
            return self._parts.logs.recognise(found.path) is not None
        except (UnreadableFileError, OSError):
            return True  # Reading it as one gives the reason.

    @lazy_property
    def _has_ocr(self) -> bool:
        return ocr.is_installed()
