"""Pages that are pictures of text."""

from __future__ import annotations

from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from bethink.readers import ocr
from bethink.readers.pdf.columns import in_reading_order
from bethink.readers.pdf.lines import Piece, join_rows

_LONGEST_STAMP = 80  # letters: a scanner or an archive may print its name or a number on each page
_PIXELS_A_POINT = 3.0


def letters_in(lines: list[Piece]) -> int:
    return sum(character.isalnum() for line in lines for character in line.text)


def is_scan(page: pypdfium2.PdfPage, lines: list[Piece]) -> bool:
    """It has pictures and no text, or little text on pictures that cover most of it."""
    letters = letters_in(lines[:_LONGEST_STAMP])
    if letters > _LONGEST_STAMP:
        return False
    boxes = [picture.get_bounds() for picture in page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])]
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(boxes) and (not letters or 2 * covered > page.get_width() * page.get_height())


def recognise_page(page: pypdfium2.PdfPage) -> list[Piece]:
    scale = min(_PIXELS_A_POINT, ocr.LONGEST_SIDE / max(*page.get_size(), 1))
    with closing(page.render(scale=scale)) as bitmap:
        return recognise_lines(bitmap.to_pil())


def recognise_lines(picture: object) -> list[Piece]:
    """Those of a Pillow image, in reading order."""
    pieces = []
    for text, corners in ocr.recognise(picture):
        across, down = zip(*corners, strict=True)
        pieces.append(Piece(text, min(across), max(across), sum(down) / 4, max(down[3] - down[0], 1)))
    return join_rows(in_reading_order(pieces))
