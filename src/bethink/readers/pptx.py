"""PowerPoint presentations, slide by slide, with the speaker's notes."""

from __future__ import annotations

from collections.abc import Iterator

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block, Document
from bethink.readers.extraction import CELL
from bethink.readers.metadata import stated_title
from bethink.readers.package import Element, Package, local_name, opened
from bethink.readers.parts import Parts, section

_TITLES = ("title", "ctrTitle")
_MARGINS = ("sldNum", "dt", "ftr", "hdr")


def parse(data: bytes, limits: LimitsConfig) -> Document:
    with opened(data, limits, "presentation") as package:
        top = package.related("")
        main = top.get("officeDocument", ["ppt/presentation.xml"])[0]
        if main not in package:
            raise UnreadableFileError("it is a zip file, but no presentation")
        targets = {relation.id: relation.target for relation in package.relations(main)}
        parts = Parts()
        for number, slide in enumerate(package.elements(main, "sldId"), 1):
            relation = next((str(value) for key, value in slide.items() if str(key).endswith("}id")), "")
            parts.add(f"slide {number}", _slide(package, targets.get(relation, "")))
        titles = [title.text for part in top.get("core-properties", ()) for title in package.elements(part, "title")]
        return parts.document(stated_title(next(iter(titles), None)))


def _slide(package: Package, part: str) -> list[Block]:
    heading, blocks = section(None), []
    for placeholder, block in _shapes(package, part):
        if placeholder in _TITLES and not heading.text:
            heading = Block(block.text, level=1)
        else:
            blocks.append(block)
    related = package.related(part) if part else {}
    for diagram in related.get("diagramData", ()):
        blocks.append(Block("\n".join(filter(None, map(_paragraph, package.elements(diagram, "p"))))))
    notes = [block.text for each in related.get("notesSlide", ()) for _, block in _shapes(package, each)]
    return [heading, *blocks, Block("Notes: " + "\n".join(notes) if notes else "")]


def _shapes(package: Package, part: str) -> Iterator[tuple[str | None, Block]]:
    """Each with the kind of placeholder that it fills. A `Fallback` repeats a shape for older programs."""
    for shape in package.elements(part, "sp", "tbl", "Fallback"):
        if local_name(shape) == "tbl":
            grid = ([_text(cell, " ") for cell in row.iter("{*}tc")] for row in shape.iter("{*}tr"))
            rows = [CELL.join(cells) for cells in grid if any(cells)]
            yield from ((None, Block(row, columns=rows[0] if index else None)) for index, row in enumerate(rows))
        elif local_name(shape) == "sp":
            placeholder = next((each.get("type") for each in shape.iter("{*}ph")), None)
            if placeholder not in _MARGINS and (text := _text(shape, "\n")):
                yield placeholder, Block(text)


def _text(shape: Element, gap: str) -> str:
    return gap.join(filter(None, map(_paragraph, shape.iter("{*}p"))))


def _paragraph(paragraph: Element) -> str:
    return "".join(each.text or " " * (local_name(each) == "br") for each in paragraph.iter("{*}t", "{*}br")).strip()
