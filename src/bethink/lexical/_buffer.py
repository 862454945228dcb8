"""Documents that are not in a segment yet."""

from collections.abc import Mapping

import numpy as np

from bethink.lexical._analyzer import get_analyzer
from bethink.lexical._characters import fold
from bethink.lexical._errors import SchemaError
from bethink.lexical._kernel import scanning
from bethink.lexical._packing import pack_dictionary, pack_postings
from bethink.lexical._postings import Array
from bethink.lexical._schema import KeywordField, NumberField, Schema, TextField, known_field
from bethink.lexical._segment import Sections, has_forms
from bethink.lexical._stored import ABSENT, pack_stored

FORM_SEPARATOR = "\0"  # Between a word and its stem in a dictionary of forms.

_DOCUMENT_OVERHEAD = 64


def checked_value(schema: Schema, name: str, value: object) -> str | int:
    if isinstance(known_field(schema, name), NumberField):
        if (type(value) is int or isinstance(value, np.integer)) and -(1 << 63) <= value < 1 << 63:
            return int(value)
        raise SchemaError(f"field {name!r} takes an integer that fits 64 bits, not this {type(value).__name__}")
    if not isinstance(value, str):
        raise SchemaError(f"field {name!r} takes a string, not {type(value).__name__}")
    return value


class DocumentBuffer:
    """Analyses documents as they come, and packs them into a segment's sections."""

    def __init__(self, schema: Schema) -> None:
        self.doc_count = 0
        self.size = 0  # Roughly the characters taken in.
        self._schema = schema
        self._strings = {name for name, field in schema.items() if not isinstance(field, NumberField)}
        self._texts = {name: scanning.TokenBuffer() for name, field in schema.items() if isinstance(field, TextField)}
        self._columns: dict[str, list[str | int | None]] = {
            name: [] for name, field in schema.items() if isinstance(field, KeywordField | NumberField)
        }
        self._stored_names = [name for name, field in schema.items() if field.stored]
        self._stored: list[bytes] = []

    def add(self, document: Mapping[str, object]) -> None:
        """Add all of the document or, if anything fails, none of it."""
        doc, size = self.doc_count, _DOCUMENT_OVERHEAD
        values: dict[str, str | int] = {}
        try:
            for name, value in document.items():
                if type(value) is not str or name not in self._strings:
                    value = checked_value(self._schema, name, value)
                values[name] = value
                if isinstance(value, str):
                    size += len(value)
                    if name in self._texts:
                        self._texts[name].add(doc, value)
            for name, column in self._columns.items():
                column.append(values.get(name))
            for name in self._stored_names:
                self._stored.append(_encoded(values[name]) if name in values else ABSENT)
        except BaseException:
            self._discard(doc)
            raise
        self.doc_count += 1
        self.size += size

    def _discard(self, doc: int) -> None:
        for tokens in self._texts.values():
            tokens.discard(doc)
        for column in self._columns.values():
            del column[doc:]
        del self._stored[doc * len(self._stored_names) :]

    def pack(self) -> Sections:
        sections: Sections = {}
        for name, field in self._schema.items():
            if isinstance(field, TextField):
                sections |= self._pack_text(name, field)
            elif isinstance(field, KeywordField):
                sections[f"postings:{name}"] = _pack_keywords(self._columns[name])
            elif isinstance(field, NumberField):
                sections[f"numbers:{name}"] = _pack_numbers(self._columns[name])
        if self._stored_names:
            sections["stored"] = pack_stored(self._stored, len(self._stored_names))
        return sections

    def _pack_text(self, name: str, field: TextField) -> Sections:
        forms, tokens = self._texts[name].forms(), self._texts[name].tokens()
        terms = get_analyzer(field.analyzer).normalize(forms)
        lengths = scanning.count_words(tokens, terms, self.doc_count)
        sections = {f"postings:{name}": pack_postings(terms, tokens, lengths)}
        if has_forms(field):
            entries = [
                "" if form == term or not term or (word := fold(form)) == term else f"{word}{FORM_SEPARATOR}{term}"
                for form, term in zip(forms, terms, strict=True)
            ]
            sections[f"forms:{name}"] = pack_dictionary(entries, tokens)
        return sections


def _encoded(value: str | int) -> bytes:
    return value.encode("utf-8", "surrogatepass") if isinstance(value, str) else b"%d" % value


def _pack_keywords(values: list[str | int | None]) -> dict[str, Array]:
    terms = [str(value or "") for value in values]
    docs = np.arange(len(terms), dtype=np.uint32)
    return pack_postings(terms, np.column_stack([docs, docs, np.ones_like(docs)]), np.array(list(map(bool, terms))))


def _pack_numbers(values: list[str | int | None]) -> dict[str, Array]:
    return {
        "values": np.array([value or 0 for value in values], np.int64),
        "present": np.array([value is not None for value in values], np.uint8),
    }
