import pytest

from bethink.core.errors import UnreadableFileError
from bethink.core.records import Location
from support.documents import chunks, pdf, read, text_of

LEFT = [
    "The first column begins with a",
    "sentence that runs over sev-",
    "eral lines and then goes on",
    "to the very top of the other",
]
RIGHT = [
    "column, where it comes to an",
    "end after some more words",
    "have been set on the page in",
    "the order of their reading.",
]
PROSE = " ".join(LEFT + RIGHT).replace("- ", "")


def column(x, lines, top=700):
    return [(x, top - 12 * number, line) for number, line in enumerate(lines)]


def by_row(*columns):
    return [line for row in zip(*columns, strict=True) for line in row]


def test_a_chunk_stays_on_its_page_and_names_it():
    found = chunks("a.pdf", pdf(column(72, ["First page."]), [], column(72, ["Third page."])))
    assert [(chunk.text, chunk.location) for chunk in found] == [
        ("First page.", Location(page=1)),
        ("Third page.", Location(page=3)),
    ]


def test_columns_are_read_in_order_however_they_were_drawn():
    left, right = column(72, LEFT), column(230, RIGHT)
    title = [(120, 740, "A title that reaches across both columns")]
    for drawn in (left + right, right + left, by_row(left, right), by_row(right, left)):
        assert text_of("a.pdf", pdf(title + drawn)) == f"{title[0][2]}\n\n{PROSE}"


def test_a_line_that_nearly_touches_the_next_column_stays_in_its_own():
    assert text_of("a.pdf", pdf(by_row(column(72, LEFT), column(208, RIGHT)))) == PROSE


def test_a_page_that_was_turned_reads_as_before():
    for rotation in (90, 180, 270):
        assert text_of("a.pdf", pdf(column(72, LEFT + RIGHT), rotation=rotation)) == PROSE


def test_three_columns_are_read_in_order():
    third = [
        "A third one has more to say",
        "about all of this and that",
        "than fits in the two columns",
        "that stand to the left of it.",
    ]
    text = text_of("a.pdf", pdf(by_row(column(72, LEFT), column(230, RIGHT), column(390, third))))
    assert text == f"{PROSE}\n\n{' '.join(third)}"


def test_a_table_is_read_by_row():
    rows = by_row(column(72, ["Cod", "Eel", "Ling", "Dab"]), column(230, RIGHT))
    assert text_of("a.pdf", pdf(rows)).startswith(f"Cod\t{RIGHT[0]}\nEel\t{RIGHT[1]}")


def test_a_hyphen_at_the_end_of_a_line_stays_only_in_a_compound():
    lines = [
        "A read-only file is re-",
        "ported as being read-",
        "only by the old Anglo-",
        "Saxon tool at COVID-",
        "19 time.",
    ]
    expected = "A read-only file is reported as being read-only by the old Anglo-Saxon tool at COVID-19 time."
    assert text_of("a.pdf", pdf(column(72, lines))) == expected


def test_page_numbers_and_dot_leaders_are_left_out():
    lines = [*column(72, ["Aims . . . . . . . . 2", "Means . . . . . . . 3"]), (300, 50, "1")]
    assert text_of("a.pdf", pdf(lines)) == "Aims\t2\nMeans\t3"


def test_bookmarks_give_the_headings():
    pages = column(72, ["Before.", "1 Aims", "We aim high.", "2 Means"]), column(72, ["We have few."])
    found = chunks("a.pdf", pdf(*pages, bookmarks=[("Aims", 0), ("Means", 0)]))
    assert [(chunk.text, chunk.headings) for chunk in found] == [
        ("Before.", ()),
        ("1 Aims\n\nWe aim high.\n\n2 Means", ("Aims",)),
        ("We have few.", ("Means",)),
    ]


def test_what_was_typed_into_a_form_is_read():
    assert text_of("a.pdf", pdf(column(72, ["Order"]), field=("Customer", "Ada"))) == "Order\n\nCustomer: Ada"


def test_a_file_name_in_the_properties_is_no_title():
    titles = [read("a.pdf", pdf(column(72, ["x"]), title=title)).title for title in ("Report", "draft3.docx", "")]
    assert titles == ["Report", None, None]


def test_a_scan_is_refused_with_the_remedy():
    with pytest.raises(UnreadableFileError, match=r"scan.*OCR"):
        read("a.pdf", pdf([], []))


def test_a_locked_pdf_is_refused_with_the_reason():
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U ({'u' * 32}) >> /Root".encode()
    with pytest.raises(UnreadableFileError, match="password"):
        read("a.pdf", pdf(column(72, ["Secret"])).replace(b"/Root", lock))


def test_a_truncated_pdf_is_refused_with_the_reason():
    with pytest.raises(UnreadableFileError, match="truncated"):
        read("a.pdf", pdf(column(72, LEFT))[:200])
