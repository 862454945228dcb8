"""Jupyter notebooks, cell by cell, with the text that each cell printed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.redaction import redact
from bethink.readers import markdown
from bethink.readers.decoding import storable
from bethink.readers.document import Block, Document
from bethink.readers.json_files import load_object, objects
from bethink.readers.parts import Parts

_LONGEST_OUTPUT = 2000  # of one cell: the rest is a log or a dump
_COLOUR = re.compile(r"\x1b\[[0-9;]*+[A-Za-z]")
_EMBEDDED_FILE = re.compile(r"(?<=;base64,)[\w+/=]++|[A-Za-z0-9+/=]{200,}+")
_OBJECT = re.compile(r"<[^<>\n]*+>")  # all that Python has to say of a figure or a widget


def parse(data: bytes, limits: LimitsConfig) -> Document:
    notebook = load_object(data, "notebook")
    if not ("cells" in notebook or "worksheets" in notebook):
        raise UnreadableFileError("it is JSON, but no notebook")
    sheets = [notebook, *objects(notebook.get("worksheets"))]  # Cells stood in worksheets until format 4.
    parts, title = Parts(), None
    for number, cell in enumerate((cell for sheet in sheets for cell in objects(sheet.get("cells"))), 1):
        blocks = list(_cell(cell, limits))
        title = title or next((block.name or block.text for block in blocks if block.level == 1 and number == 1), None)
        parts.add(f"cell {number}", blocks)
    return parts.document(title)


def _cell(cell: dict[str, Any], limits: LimitsConfig) -> Iterator[Block]:
    source = redact(_text(cell.get("source") or cell.get("input")))
    if cell.get("cell_type") == "markdown":
        yield from markdown.parse(source.encode("utf-8-sig"), limits).blocks or [Block(source)]
    else:
        yield Block(source, level=int(cell.get("cell_type") == "heading"))
    # The cut before redaction is far later, so that it cannot halve a credential in the part that stays.
    printed = "\n".join(filter(None, map(_output, objects(cell.get("outputs")))))[: 50 * _LONGEST_OUTPUT]
    if printed := redact(printed):
        yield Block(f"Output: {printed[:_LONGEST_OUTPUT]}{'…' * (len(printed) > _LONGEST_OUTPUT)}")


def _output(output: dict[str, Any]) -> str:
    if "ename" in output:
        return f"{_text(output['ename'])}: {_text(output.get('evalue'))}"
    forms = output["data"] if isinstance(output.get("data"), dict) else {}
    text = _text(output.get("text") or forms.get("text/markdown") or forms.get("text/plain")).strip()
    return "" if _OBJECT.fullmatch(text) else text


def _text(value: object) -> str:
    """A notebook stores text as a string, or as a list of lines."""
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return storable(_EMBEDDED_FILE.sub("", _COLOUR.sub("", text))).replace("\r\n", "\n")
