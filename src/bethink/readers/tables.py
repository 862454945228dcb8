"""Marks the rows of tables with their column names, and finds the tables in text that stays as written."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from bethink.readers.document import Block
from bethink.readers.outline import cut_at

_LEAST_TABBED_ROWS = 5
_TABLE = re.compile(
    r"""(?:  (?P<ruler>[ \t>]*+[|+├╞│]?[ :]*+[-=─═]++[ :]*+(?:[|+┼╪┤╡]?[ :]*+[-=─═]*+[ :]*+)++)$
           | (?P<indent>[ ]*+)\.\.[ ](?:list|csv)-table::.*+
           | [ ]*+(?P<html><table\b)
           | (?P<tabbed>[^\t\n]++\t) )""",
    re.MULTILINE | re.VERBOSE,
)
# A pattern that begins with a plain character is found much sooner.
_LINE_BEFORE_TABLE = re.compile(rf"\n{_TABLE.pattern}", _TABLE.flags)
_LINE_BEFORE_UNTABBED = re.compile(rf"\n(?=[ >]*+[-=─═|+├╞│:.<]){_TABLE.pattern}", _TABLE.flags)
_BLANK_LINE = re.compile(r"\n[ \t>]*+(?:\n|\Z)|\Z")
_DIRECTIVE_HEADER = re.compile(r":header:(.++)|\n( ++)\* ++- (.*+(?:\n\2 .*+)*+)")
_HTML_HEADER = re.compile(r"<tr\b.{0,5000}?</tr>", re.DOTALL)


class Rows(NamedTuple):
    """What stands below a table's header."""

    start: int
    end: int
    columns: str


def with_columns(blocks: Iterable[Block], tables: Iterable[Rows]) -> list[Block]:
    """The blocks are slices of one text, and the tables are in order."""
    return [replace(part, columns=rows.columns) if rows else part for part, rows in cut_at(blocks, tables)]


def tables_in(text: str) -> Iterator[Rows]:
    """Those with a ruler below the header or with tabs, reStructuredText's directives, and HTML's."""
    done, line_before = 0, _LINE_BEFORE_TABLE if "\t" in text else _LINE_BEFORE_UNTABBED
    while match := _next_table(text, done, line_before):
        if match["ruler"]:
            rows = _ruled(text, match, done)
        elif match["html"]:
            rows = _in_html(text, match.end())
        else:
            rows = _tabbed(text, match.start()) if match["tabbed"] else _directive(text, match)
        done = max(match.end(), rows.end)
        if any(map(str.isalnum, rows.columns)):
            yield rows


def _next_table(text: str, start: int, line_before: re.Pattern[str]) -> re.Match[str] | None:
    if not start and (match := _TABLE.match(text)):
        return match
    before = line_before.search(text, max(start - 1, 0))
    return before and _TABLE.match(text, before.start() + 1)


def _end_of_paragraph(text: str, start: int) -> int:
    return next(_BLANK_LINE.finditer(text, start)).start()


def _ruled(text: str, match: re.Match[str], done: int) -> Rows:
    ruler, start = match["ruler"].strip(" \t>"), match.start()
    above = text.rfind("\n", 0, max(start - 1, 0)) + 1
    header = text[above:start].strip(" \t\n>") if above >= done else ""
    has_bars = bool(re.search("[|+┼╪]", ruler))
    if not (re.search("[|│║]", header) if has_bars else header and re.fullmatch(r"[-=─═]{2,}(?: +[-=─═]{2,})+", ruler)):
        return Rows(start, start, "")
    # Between the rows of reStructuredText's simple table there may be blank lines.
    is_simple = not has_bars and text[max(above - len(match[0]) - 80, 0) : above].rstrip().endswith(ruler)
    closing = text.find(f"\n{match[0].rstrip()}", match.end()) if is_simple else -1
    return Rows(start, _end_of_paragraph(text, max(closing + 1, start)), header)


def _tabbed(text: str, start: int) -> Rows:
    header = next(re.compile(".*").finditer(text, start))
    if sum(any(map(str.isalnum, cell)) for cell in header[0].split("\t")) < 2:  # an indented comment or list
        return Rows(start, start, "")
    row = r"\n[^\t\n]*+(?:\t[^\t\n]*+){" + str(header[0].count("\t")) + "}$"
    rows = re.compile(f"(?:{row}){{{_LEAST_TABBED_ROWS},}}+", re.MULTILINE).match(text, header.end())
    return Rows(rows.start(), rows.end(), header[0].replace("\t", " | ")) if rows else Rows(start, start, "")


def _directive(text: str, match: re.Match[str]) -> Rows:
    after = re.compile(rf"\n {{0,{len(match['indent'])}}}\S").search(text, match.end())
    end = after.start() if after else len(text)
    if not (header := _DIRECTIVE_HEADER.search(text, match.end(), end)):
        return Rows(end, end, "")
    return Rows(header.end(), end, header[1] or re.sub(r"\n +- ", " | ", header[3]))


def _in_html(text: str, start: int) -> Rows:
    after = re.compile("</?table").search(text, start)
    end = after.start() if after else len(text)
    if not (header := _HTML_HEADER.search(text, start, end)):
        return Rows(start, start, "")
    return Rows(header.end(), end, " | ".join(filter(None, map(str.strip, re.split("<[^<>]*>", header[0])))))
