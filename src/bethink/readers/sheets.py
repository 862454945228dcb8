"""From a grid of cells to rows under their column names, whatever stands above and around the table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bethink.core.errors import UnreadableFileError
from bethink.readers.document import Block
from bethink.readers.extraction import CELL
from bethink.readers.parts import MOST_BLOCKS, Parts, section, short_name

_ROWS_LOOKED_AT = 100
_MOST_REMARKS = 12
# Past this, nobody can count along to a cell's column, so each cell is given its name.
_LONGEST_HEADER = 200


class _Row(NamedTuple):
    number: int
    cells: dict[int, str]  # those that are filled, by column


def add_sheet(parts: Parts, name: str | None, grid: Iterable[Iterable[str]], first_row: int = 1) -> None:
    rows = list(_filled_rows(grid, first_row))
    if not rows:
        return
    part, top = f"sheet {short_name(name)}" if name else "", _top_of_table(rows)
    above = (Block(CELL.join(row.cells.values()), paragraph=row.number) for row in rows[:top])
    parts.add(part, [section(name), *above])
    parts.add(part, _table(rows[top:]))


def _filled_rows(grid: Iterable[Iterable[str]], first_row: int) -> Iterator[_Row]:
    count = 0
    for number, row in enumerate(grid, first_row):
        if cells := {column: text for column, cell in enumerate(row) if cell and (text := " ".join(cell.split()))}:
            if (count := count + 1) > MOST_BLOCKS:
                raise UnreadableFileError(f"it has over {MOST_BLOCKS:,} rows: split the file")
            yield _Row(number, cells)


def _top_of_table(rows: list[_Row]) -> int:
    """The first row that is as wide as the table. A title or a remark is narrower."""
    sample = [row for row in rows[:_ROWS_LOOKED_AT] if len(row.cells) > 1]
    if not sample:
        return 0
    last_column, filled = _usual(max(row.cells) for row in sample), _usual(len(row.cells) for row in sample)
    for index, row in enumerate(rows):
        reaches_across = max(row.cells) >= last_column and (filled == 2 or 2 * len(row.cells) > filled)
        if reaches_across or len(row.cells) >= max(3, 0.75 * filled):
            return index + _remarks_at_top(rows[index : index + _MOST_REMARKS], filled)
    return 0


def _remarks_at_top(rows: list[_Row], width: int) -> int:
    """Wide rows such as `Exported:,2026-03-01` are no header if a row of names is set off below them."""
    for index, row in enumerate(rows[:-1]):
        if len(set(row.cells.values())) >= width and all(map(_has_letter, row.cells.values())) and not _is_remark(row):
            above = rows[max(index - 1, 0)]
            return index if above.number < row.number - 1 or _is_remark(above) else 0
    return 0


def _is_remark(row: _Row) -> bool:
    first, *others = row.cells.values()
    return first.startswith("# ") or (first.endswith(":") and not any(cell.endswith(":") for cell in others))


def _has_letter(cell: str) -> bool:
    return any(map(str.isalpha, cell))


def _usual(values: Iterable[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def _table(rows: list[_Row]) -> Iterator[Block]:
    columns = sorted({column for row in rows for column in row.cells})
    names = rows[0].cells
    # Years are names too if they stand beside an empty corner.
    has_header = len(rows) > 1 and (any(map(_has_letter, names.values())) or columns[0] not in names)

    def line(row: _Row) -> str:
        last = max(row.cells)
        return CELL.join(row.cells.get(column, "") for column in columns if column <= last).strip()

    header = line(rows[0]) if has_header else None
    if header and len(header) > _LONGEST_HEADER:
        yield Block(header, paragraph=rows[0].number)
        for row in rows[1:]:
            cells = (f"{short_name(names[at])}: {text}" if at in names else text for at, text in row.cells.items())
            yield Block(CELL.join(cells), paragraph=row.number)
    else:
        for row in rows[has_header:]:
            yield Block(line(row), paragraph=row.number, columns=header)
            if header and row is rows[1] and _continues_header(row, rows[2:_ROWS_LOOKED_AT]):
                both = {at: f"{names.get(at, '')} {row.cells.get(at, '')}".strip() for at in {*names, *row.cells}}
                header = line(_Row(row.number, both))


def _continues_header(second: _Row, below: list[_Row]) -> bool:
    """A second row of names, or one of units, has words above a column of numbers."""

    def has_digit(cell: str) -> bool:
        return any(map(str.isdigit, cell))

    if not below or any(map(has_digit, second.cells.values())):
        return False
    return any(all(has_digit(row.cells.get(column, "")) for row in below) for column in second.cells)
