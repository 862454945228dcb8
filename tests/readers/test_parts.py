"""The formats whose passages are cited by a part: rows, a slide, a chapter, a cell, a card or a message."""

import json
import random

import pytest

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from support.documents import chunks, read
from support.office import epub, open_document, open_table, pptx, shape, xlsx, zipped

CLEAN = 'city,rent,remark\nKöln,950,"small, bright"\nLyon,720,\n'
TABLE = "city | rent | remark\nKöln | 950 | small, bright\n\nLyon | 720"


def placed(name, data, size=220):
    return [(chunk.location.part, chunk.text) for chunk in chunks(name, data, size)]


@pytest.mark.parametrize(
    ("data", "rows"),
    [
        (CLEAN, "rows 2-3"),
        (CLEAN.encode("utf-8-sig"), "rows 2-3"),
        ("city\trent\tremark\r\nKöln\t950\tsmall, bright\r\nLyon\t720\t\r\n".encode("utf-16"), "rows 2-3"),
        ("city;rent;remark\nKöln;950;small, bright\nLyon;720;\n", "rows 2-3"),
        ("sep=:\ncity:rent:remark\nKöln:950:small, bright\nLyon:720:\n", "rows 2-3"),
        ("\n,,\n" + CLEAN.replace("Lyon", ",,\n\nLyon"), "rows 4-7"),
        ("Account,123,EUR\nRents,,May\n\n" + CLEAN, "rows 5-6"),
        ("# made by x, y, z\nExported:,May,Ann\n" + CLEAN, "rows 4-5"),
        ("Rents, by city\nAs of May;;\n\ncity;rent;remark\nKöln;950;small, bright\nLyon;720;\n", "rows 5-6"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data, rows):
    assert placed("a.csv", data)[-1] == (rows, TABLE)


def test_years_beside_an_empty_corner_are_a_header():
    assert placed("a.csv", ",2024,2025\nnorth,1,2\n") == [("row 2", "| 2024 | 2025\nnorth | 1 | 2")]


def test_every_part_of_a_long_table_has_the_column_names_and_its_own_rows():
    found = placed("a.tsv", "item\tcount\n" + "".join(f"thing{row}\t{row}\n" for row in range(2, 200)))
    assert len(found) > 3
    for part, text in found:
        header, *rows = filter(None, text.split("\n"))
        numbers = [row.split(" | ")[1] for row in rows]
        assert header == "item | count"
        assert part == (f"rows {numbers[0]}-{numbers[-1]}" if len(rows) > 1 else f"row {numbers[0]}")


def test_both_rows_of_a_header_go_with_the_later_parts_of_a_table():
    data = "place,cost\ncity,euros\n" + "Lyon,720\n" * 200
    assert placed("a.csv", data)[-1][1].startswith("place city | cost euros\nLyon")


def test_the_cells_of_a_wide_table_are_named():
    data = ",".join(f"measure{n}" for n in range(30)) + "\n" + "," * 28 + "7,8\n" + "1," * 29 + "1\n"
    assert "measure28: 7 | measure29: 8" in placed("a.csv", data, 1000)[0][1]


def test_a_quote_that_is_never_closed_costs_no_rows():
    assert placed("a.csv", 'a,b\n1,"x\n2,y\n') == [("rows 2-3", "a | b\n1 | x\n\n2 | y")]


def test_a_sheet_is_cited_by_its_name_and_the_rows_that_its_program_shows():
    rows = {3: {"B": "Rents"}, 5: {"B": "city", "C": "rent"}, 6: {"B": "Köln", "C": 950}, 8: {"B": "Lyon", "C": 0.3}}
    table = open_table("May", [], [], ["Rents"], [], ["city", "rent"], ["Köln", "950"], [], ["Lyon", "0.3"])
    expected = [("sheet May, row 3", "Rents"), ("sheet May, rows 6-8", "city | rent\nKöln | 950\n\nLyon | 0.3")]
    assert placed("a.xlsx", xlsx("May", rows)) == expected
    assert placed("a.ods", open_document("spreadsheet", table)) == expected


def test_slides_are_numbered_as_they_are_shown_and_keep_their_notes():
    deck = pptx((shape("Ship in May") + shape("Plan", "title"), "Mention the risk"), (shape("Questions?"), ""))
    first, second = chunks("a.pptx", deck)
    assert (first.location.part, first.text) == ("slide 1", "Plan\n\nShip in May\n\nNotes: Mention the risk")
    assert (second.location.part, second.headings, second.text) == ("slide 2", (), "Questions?")


def test_an_odt_has_headings_notes_and_tables_and_no_deleted_text():
    note = "<text:note><text:note-citation>1</text:note-citation><text:p>Net.</text:p></text:note>"
    body = (
        "<text:tracked-changes><text:p>Gone</text:p></text:tracked-changes><text:p>Intro</text:p>"
        f'<text:h text:outline-level="1">Rent</text:h><text:p>It<text:s/>is <text:span>950</text:span>{note}.</text:p>'
    )
    _, chunk = chunks("a.odt", open_document("text", body + open_table("T", ["a", "b"], ["1", "2"])))
    assert (chunk.headings, chunk.location.paragraph) == (("Rent",), 2)
    assert chunk.text == "Rent\n\nIt is 950.\n\nNote: Net.\n\na | b\n\n1 | 2"


def test_a_book_is_cited_by_the_chapters_of_its_contents():
    body = '<p>For Ann</p><h1><a id="c1"/>One</h1><p>Ebb.</p><div id="c2"><p>Flood.</p></div>'
    assert placed("a.epub", epub(body, {"c1": "Low water", "c2": "High water"})) == [
        ("front matter", "For Ann"),
        ('chapter "Low water"', "One\n\nEbb."),
        ('chapter "High water"', "Flood."),
    ]


def test_a_notebook_gives_cells_and_what_they_printed_without_pictures():
    picture = "iVBORw0KGgo" * 50
    outputs = [{"text": ["\x1b[1mloss\x1b[0m 0.3\n"]}, {"data": {"image/png": picture, "text/plain": "<Figure>"}}]
    cells = [
        {"cell_type": "markdown", "source": ["# Fit\n", f"![plot](data:image/png;base64,{picture})"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "source": "fit(x)", "outputs": outputs},
    ]
    first, last = chunks("a.ipynb", json.dumps({"cells": cells}))
    assert first.location.part == "cell 1" and "iVBOR" not in first.text
    assert (last.location.part, last.headings, last.text) == ("cell 3", ("Fit",), "fit(x)\n\nOutput: loss 0.3")


def test_a_card_has_its_group_and_its_arrows():
    nodes = [
        {"id": "g", "type": "group", "label": "Risks", "x": 0, "y": 0, "width": 100, "height": 100},
        {"id": "a", "type": "text", "text": "# Flood\nThe cellar", "x": 5, "y": 5},
        {"id": "b", "type": "file", "file": "Insurance.md", "x": 500, "y": 9},
    ]
    edges = [{"fromNode": "a", "toNode": "b", "label": "covered by"}]
    _, card, file = chunks("a.canvas", json.dumps({"nodes": nodes, "edges": edges}))
    assert (card.location.part, card.headings) == ('card "Flood"', ("Risks",))
    assert card.text == "# Flood\nThe cellar\n→ covered by Insurance.md"
    assert (file.headings, file.text) == ((), "[[Insurance.md]]")


def test_a_mailbox_gives_each_message_with_its_sender_and_date():
    box = (
        "From a@x Mon Mar  2 09:00:00 2026\nFrom: =?utf-8?q?J=C3=BCrgen?= <j@x.de>\nSubject: Rent\n"
        "Date: Mon, 2 Mar 2026 09:00:00 +0100\nContent-Type: text/html; charset=latin-1\n"
        "Content-Transfer-Encoding: quoted-printable\n\n<p>Gr=FC=DFe</p>\n\n"
        "From b@x Tue Mar  3 09:00:00 2026\nFrom: <<broken\nDate: soon\n\nFrom now on, no.\n>From me.\n"
    )
    (first, greeting), (second, refusal) = placed("a.mbox", box)
    assert first == "message 1 from Jürgen <j@x.de>" and greeting.endswith("Subject: Rent\n\nGrüße")
    assert second == "message 2 from <<broken" and refusal.endswith("From now on, no.\nFrom me.")
    assert [date.isoformat() for date in read("a.mbox", box).part_dates.values()] == ["2026-03-02T08:00:00+00:00"]


@pytest.mark.parametrize(
    "suffix", ["csv", "xlsx", "xls", "ods", "pptx", "odt", "epub", "ipynb", "canvas", "eml", "mbox"]
)
def test_noise_is_refused(suffix):
    with pytest.raises(UnreadableFileError, match=r"binary|damaged"):
        read(f"a.{suffix}", random.Random(1).randbytes(3000))


@pytest.mark.parametrize("suffix", ["xlsx", "ods", "pptx", "odt", "epub"])
def test_a_zip_bomb_or_another_zip_file_is_refused(suffix):
    with pytest.raises(UnreadableFileError, match=r"limits\.unpacked_mb"):
        read(f"a.{suffix}", zipped({"content.xml": bytes(2_000_000)}), LimitsConfig(unpacked_mb=1))
    with pytest.raises(UnreadableFileError, match=r"zip file|damaged"):
        read(f"a.{suffix}", zipped({"other": "x"}))


def test_a_locked_file_is_refused():
    protection = '<encryption><CipherReference URI="book/all%20text.xhtml"/></encryption>'
    for name, data in [
        ("a.odt", open_document("text", "", "<encryption-data/>")),
        ("a.ods", open_document("spreadsheet", "", "<encryption-data/>")),
        ("a.epub", epub("<p>x</p>", {}, encryption=protection)),
    ]:
        with pytest.raises(UnreadableFileError, match="locked"):
            read(name, data)
