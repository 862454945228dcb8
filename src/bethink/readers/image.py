"""Photographs, scans and screenshots, by OCR."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from typing import Any

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers import ocr
from bethink.readers.document import Block, Document
from bethink.readers.pdf.paragraphs import page_blocks
from bethink.readers.pdf.scans import recognise_lines
from bethink.readers.pdf.spelling import mend_spelling

_FORMATS = ("PNG", "JPEG", "TIFF", "WEBP", "BMP")  # Pillow knows others, for one of which it starts a program.
_SMALLEST_SIDE = 12


def parse(data: bytes, limits: LimitsConfig) -> Document:
    if not ocr.is_installed():
        raise UnreadableFileError(f"it is an image, and {ocr.HOW_TO_INSTALL}")
    blocks: list[Block] = []
    for number, picture in enumerate(_pages(data), 1):
        if min(picture.size) >= _SMALLEST_SIDE:
            blocks += page_blocks(recognise_lines(picture), [], number)
    mend_spelling(blocks)
    if not any(character.isalnum() for block in blocks for character in block.text):
        raise UnreadableFileError("OCR found no text in it")
    return Document(blocks)


def _pages(data: bytes) -> Iterator[Any]:
    """Upright and on white. Only a TIFF has more than one."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            file = Image.open(io.BytesIO(data), formats=_FORMATS)
        for index in range(getattr(file, "n_frames", 1) if file.format == "TIFF" else 1):
            file.seek(index)
            picture = ImageOps.exif_transpose(file)
            if picture.mode.startswith("I;16"):
                picture = picture.point(lambda value: value / 256)
            picture = picture.convert("RGBA")
            yield Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise UnreadableFileError("the image has too many pixels: save a smaller copy") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise UnreadableFileError("it is truncated, damaged or no image: get a whole copy") from error
