"""The blocks of the formats whose text stays as written."""

from __future__ import annotations

from bethink.readers.document import Block
from bethink.readers.encoded import without_encoded_data
from bethink.readers.tables import tables_in, with_columns


def refined(blocks: list[Block], text: str) -> list[Block]:
    """Tables get their column names, and encoded data is left out."""
    return without_encoded_data(with_columns(blocks, tables_in(text)), text)
