"""PDF, page by page, through PDFium."""

from __future__ import annotations

import heapq
import threading
from collections import defaultdict
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers import ocr
from bethink.readers.document import Block, Document
from bethink.readers.metadata import clean_name, stated_title
from bethink.readers.pdf.annotations import add_addresses, annotation_texts, page_links
from bethink.readers.pdf.columns import in_reading_order, phrases
from bethink.readers.pdf.lines import Piece, in_logical_order, join_rows
from bethink.readers.pdf.margins import Page, without_running_lines
from bethink.readers.pdf.paragraphs import Bookmark, page_blocks
from bethink.readers.pdf.scans import is_scan, letters_in, recognise_page
from bethink.readers.pdf.spelling import mend_spelling
from bethink.readers.pdf.tables import with_columns
from bethink.readers.pdf.words import page_words

_MOST_UNNUMBERED_PAGES = 40  # before the one that is printed as page 1
_ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even across documents


def parse(data: bytes, limits: LimitsConfig) -> Document:
    try:
        with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
            return _read(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise UnreadableFileError("the PDF is locked with a password: save an unlocked copy") from error
        raise UnreadableFileError("it is truncated, damaged or no PDF: get a whole copy") from error


def _read(document: pypdfium2.PdfDocument) -> Document:
    if document.get_formtype() != pdfium.FORMTYPE_XFA_FULL:
        document.init_forms()
    bookmarks = _bookmarks(document)
    pages, links, typed = [], [], []
    for index in range(len(document)):
        with closing(document[index]) as page:
            _, bottom, _, top = page.get_bbox()
            pieces = phrases(list(in_logical_order(page_words(page))))
            if is_scan(page, pieces) and ocr.is_installed():
                pieces = max(pieces, recognise_page(page), key=letters_in)
            pages.append(Page(_without_page_number(pieces, index + 1), bottom, top))
            links.append(list(page_links(document, page)))
            typed.append([Block(text, page=index + 1) for text in annotation_texts(document, page)])
    blocks = []
    for index, pieces in enumerate(without_running_lines(pages)):
        of_page = list(page_blocks(join_rows(in_reading_order(pieces)), bookmarks[index], index + 1))
        add_addresses(of_page, links[index])
        blocks += of_page + typed[index]
    mend_spelling(blocks)
    if not any(character.isalnum() for block in blocks for character in block.text):
        if ocr.is_installed():
            raise UnreadableFileError("the PDF has no text layer, nor a scan in which OCR finds text")
        raise UnreadableFileError(f"the PDF has no text layer, so it is probably a scan, and {ocr.HOW_TO_INSTALL}")
    return Document([block for block in with_columns(blocks) if block.text or block.name], title=_title(document))


def _without_page_number(pieces: list[Piece], page: int) -> list[Piece]:
    """A number alone at the foot would be a passage of its own, or come between two columns."""
    if len(pieces) < 2:
        return pieces
    lowest, above = heapq.nlargest(2, pieces, key=lambda piece: piece.middle)
    printed = {str(page - unnumbered) for unnumbered in range(_MOST_UNNUMBERED_PAGES)}
    if lowest.text in printed and lowest.middle - above.middle > 2 * lowest.height:
        return [piece for piece in pieces if piece is not lowest]
    return pieces


def _bookmarks(document: pypdfium2.PdfDocument) -> defaultdict[int, list[Bookmark]]:
    """By the index of their page."""
    bookmarks = defaultdict(list)
    for entry in document.get_toc():
        try:
            destination, title = entry.get_dest(), clean_name(entry.get_title())
        except UnicodeDecodeError:
            continue
        if destination and title:
            bookmarks[destination.get_index()].append(Bookmark(entry.level + 1, title))
    return bookmarks


def _title(document: pypdfium2.PdfDocument) -> str | None:
    try:
        return stated_title(document.get_metadata_value("Title"))
    except UnicodeDecodeError:
        return None
