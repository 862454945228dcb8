"""What was typed into a page's form fields and comments, which is no part of the page's own text."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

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
