"""What a page has besides its own text: form values, comments and the addresses of links."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from bethink.readers.document import Block
from bethink.readers.inline import link_suffix

_MOST_LINKS = 300  # on one page
_NOT_COMMENTS = (pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP)
_BUTTONS = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)


def annotation_texts(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[str]:
    for index in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, index)
        try:
            subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
            if subtype == pdfium.FPDF_ANNOT_WIDGET:
                yield _field(document.formenv, annotation)
            elif subtype not in _NOT_COMMENTS:
                yield _string(pdfium.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            pdfium.FPDFPage_CloseAnnot(annotation)


def _field(form: Any, annotation: Any) -> str:
    kind = pdfium.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if kind >= 0:
        if kind in _BUTTONS and not pdfium.FPDFAnnot_IsChecked(form, annotation):
            return ""
        if pdfium.FPDFAnnot_GetFormFieldFlags(form, annotation) & pdfium.FPDF_FORMFLAG_TEXT_PASSWORD:
            return ""
        value = _string(pdfium.FPDFAnnot_GetFormFieldValue, form, annotation)
        label = _string(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        label = label or _string(pdfium.FPDFAnnot_GetFormFieldName, form, annotation)
    else:  # merging files often keeps the fields and loses the form
        label, value = (_string(pdfium.FPDFAnnot_GetStringValue, annotation, key) for key in (b"T", b"V"))
    return f"{label}: {value}".removeprefix(": ") if value and value != "Off" else ""


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium's getters are called twice: for the size, and then for the text."""
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), size)
    return "\n".join(buffer.raw.decode("utf-16-le", "replace").replace("\0", "").splitlines()).strip()


def page_links(document: pypdfium2.PdfDocument, page: pypdfium2.PdfPage) -> Iterator[tuple[str, str]]:
    """The words and the address of each link that leads out of the file."""
    position, link, box = ctypes.c_int(), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    with ExitStack() as stack:
        text_page = None
        while pdfium.FPDFLink_Enumerate(page, position, ctypes.byref(link)):
            action = pdfium.FPDFLink_GetAction(link)
            if size := pdfium.FPDFAction_GetURIPath(document, action, None, 0) if action else 0:
                address = ctypes.create_string_buffer(size)
                pdfium.FPDFAction_GetURIPath(document, action, address, size)
                pdfium.FPDFLink_GetAnnotRect(link, box)
                text_page = text_page or stack.enter_context(closing(page.get_textpage()))
                bottom, top = sorted((box.bottom, box.top))
                inset = (top - bottom) / 4  # keeps out the lines above and below
                words = text_page.get_text_bounded(box.left, bottom + inset, box.right, top - inset)
                yield " ".join(words.split()), address.value.decode("utf-8", "replace")


def add_addresses(blocks: list[Block], links: Iterable[tuple[str, str]]) -> None:
    """The blocks are one page's. An address follows its words or, if those cannot be found, the page's text."""
    body = [block for block in blocks if not block.level]
    for words, address in islice(links, _MOST_LINKS):
        if suffix := link_suffix("\n".join(block.text for block in body), address):
            places = ((block, re.search(re.escape(words) + r"\w*", block.text)) for block in body if words)
            block, end = next(((block, found.end()) for block, found in places if found), (body[-1], None))
            block.text = block.text[:end] + suffix + ("" if end is None else block.text[end:])
