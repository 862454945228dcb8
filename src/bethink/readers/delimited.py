"""CSV and TSV, with whichever separator they were saved."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from bethink.config import LimitsConfig
from bethink.readers.decoding import decode
from bethink.readers.document import Document
from bethink.readers.parts import Parts
from bethink.readers.sheets import add_sheet

_SEPARATORS = "\t;,|"  # The earlier wins a tie, being less likely to stand inside a cell.
_DECLARATION = re.compile(r'"?sep=([^"\n])"?[,;\t]*\n', re.IGNORECASE)
_SAMPLE_CHARACTERS = 100_000


def parse(data: bytes, limits: LimitsConfig) -> Document:
    text = decode(data).text
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    if declared := _DECLARATION.match(text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = max(_SEPARATORS, key=lambda each: _evenness(text[:_SAMPLE_CHARACTERS], each))
    try:
        return _document(_rows(text, separator, strict=True))
    except csv.Error:
        # A quote that is never closed would swallow all the rows after it.
        return _document(next(_rows(line, separator), []) for line in text.split("\n"))


def _document(rows: Iterator[list[str]]) -> Document:
    parts = Parts()
    add_sheet(parts, None, rows)
    return parts.document()


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _evenness(sample: str, separator: str) -> tuple[int, int]:
    """How many rows a separator cuts to one width, and how many it cuts at all. `csv.Sniffer` is misled by a title."""
    widths = Counter(len(row) for row in _rows(sample, separator) if len(row) > 1)
    return max(widths.values(), default=0), widths.total()
