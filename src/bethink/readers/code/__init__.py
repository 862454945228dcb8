"""Source code and configuration. Their language comes from the file's name, so each file gets a reader of its own."""

from __future__ import annotations

import os

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.builtin import BuiltinReader
from bethink.readers.code import languages
from bethink.readers.document import Document

CODE_TYPES = ("code", "config")
_VERSION = 1


class CodeReader(BuiltinReader):
    def __init__(self, name: str, language: str | None, limits: LimitsConfig, *, is_named: bool) -> None:
        kind = "config" if language and languages.is_configuration(language) else "code"
        # Naming a file lifts some checks, so one that was skipped in its folder is read again.
        super().__init__(kind, 2 * _VERSION + is_named, (), limits, fragile=True)
        self._name, self._language, self._is_named = name, language, is_named

    def _parse(self, data: bytes) -> Document:
        from bethink.readers.code.reading import parse, refuse_if_generated

        if languages.is_named_for_credentials(self._name):
            raise UnreadableFileError("by its name it holds credentials, so it is never read")
        if not self._is_named:
            refuse_if_generated(self._name, data)
        return parse(data, self._language)


def code_reader_for(name: str, limits: LimitsConfig, *, is_named: bool) -> CodeReader | None:
    """A file that the owner named may also be a script with no extension, or in any language that Pygments knows."""
    language = languages.language_of(name)
    if language is None and is_named and not name.lower().endswith((".jsonl", ".ndjson")):
        from pygments.lexers import find_lexer_class_for_filename

        if lexer := find_lexer_class_for_filename(name):
            language = next(iter(lexer.aliases), "text")
        elif not os.path.splitext(name)[1] or languages.is_named_for_credentials(name):
            return CodeReader(name, None, limits, is_named=True)
    return CodeReader(name, language, limits, is_named=is_named) if language else None
