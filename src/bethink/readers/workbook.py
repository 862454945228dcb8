"""Excel and OpenDocument spreadsheets, through calamine. A formula is read as the result that was saved with it."""

from __future__ import annotations

import io
from datetime import datetime, time

from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Document
from bethink.readers.package import COMPOUND_FILE, opened
from bethink.readers.parts import Parts
from bethink.readers.sheets import add_sheet

_LOCKED = "the spreadsheet is locked with a password: save an unlocked copy"
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def parse(data: bytes, limits: LimitsConfig) -> Document:
    if not data.startswith(COMPOUND_FILE):
        with opened(data, limits, "spreadsheet") as package:
            package.refuse_if_locked()
    elif _ENCRYPTED_PACKAGE in data:
        raise UnreadableFileError(_LOCKED)
    try:
        return _read(CalamineWorkbook.from_filelike(io.BytesIO(data)))
    except PasswordError as error:
        raise UnreadableFileError(_LOCKED) from error
    except (CalamineError, OSError) as error:
        if "limit exceeded" in str(error):
            raise UnreadableFileError("a sheet spans too many cells: clear those far from its table") from error
        raise UnreadableFileError("it is truncated, damaged or no spreadsheet: open it and save it again") from error


def _read(workbook: CalamineWorkbook) -> Document:
    parts = Parts()
    for index, about in enumerate(workbook.sheets_metadata):
        if about.typ == SheetTypeEnum.WorkSheet and (sheet := workbook.get_sheet_by_index(index)).start:
            add_sheet(parts, about.name, (map(_shown, row) for row in sheet.iter_rows()))
    return parts.document()


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet keeps
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).upper() if isinstance(value, bool) else str(value)
