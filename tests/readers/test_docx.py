import random

import pytest

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.records import Location
from support.documents import chunks, docx, paragraph, read, run, text_of

STYLES = """
<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>
<w:style w:styleId="Second"><w:name w:val="Second"/><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
<w:style w:styleId="Mine"><w:name w:val="Mine"/><w:basedOn w:val="Second"/></w:style>
<w:style w:styleId="Loop"><w:name w:val="Loop"/><w:basedOn w:val="Loop"/></w:style>
"""


def cell(content, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>"


def test_a_chunk_has_its_headings_and_paragraph():
    body = [("Plan", "Title"), ("Aims", "berschrift1"), ("High.", "Loop"), ("Near", "Mine"), ("Soon.", None)]
    data = docx("".join(paragraph(*part) for part in body), styles=STYLES)
    assert read("a.docx", data).title == "Plan"
    assert [(chunk.text, chunk.headings, chunk.location) for chunk in chunks("a.docx", data)] == [
        ("Plan", (), Location(paragraph=1)),
        ("Aims\n\nHigh.", ("Aims",), Location(paragraph=2)),
        ("Near\n\nSoon.", ("Aims", "Near"), Location(paragraph=4)),
    ]


def test_tracked_changes_are_read_as_accepted():
    body = f"""
    <w:p><w:pPr><w:rPr><w:del/></w:rPr></w:pPr>{run("Ship on ")}
    <w:del><w:r><w:delText>Monday</w:delText></w:r></w:del></w:p>
    <w:p><w:ins>{run("Thursday")}</w:ins><w:moveFrom>{run(" early")}</w:moveFrom><w:moveTo>{run(".")}</w:moveTo></w:p>
    <w:tbl><w:tr><w:trPr><w:del/></w:trPr>{cell(paragraph("Gone"))}</w:tr></w:tbl>"""
    assert text_of("a.docx", docx(body)) == "Ship on Thursday."


def test_tables_are_read_by_row_with_merged_and_nested_cells_once():
    nested = f"<w:tbl><w:tr>{cell(paragraph('x'))}{cell(paragraph('y'))}</w:tr></w:tbl>"
    first = cell(paragraph("Tall"), '<w:vMerge w:val="restart"/>') + cell(paragraph("Wide"), '<w:gridSpan w:val="2"/>')
    second = cell("<w:p/>", "<w:vMerge/>") + cell(paragraph("b")) + cell(nested)
    assert (
        text_of("a.docx", docx(f"<w:tbl><w:tr>{first}</w:tr><w:tr>{second}</w:tr></w:tbl>"))
        == "Tall | Wide\n\nb | x | y"
    )


def test_notes_comments_and_text_boxes_follow_their_paragraph_once():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    anchors = f"""<w:footnoteReference w:id="2"/><w:endnoteReference w:id="2"/><w:commentReference w:id="0"/>
    <mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent>"""
    data = docx(
        f"<w:p>{run('Claim.')}<w:r>{anchors}</w:r></w:p><w:sdt><w:sdtContent>{paragraph('Next.')}</w:sdtContent></w:sdt>",
        footnotes=f'<w:footnote w:id="2">{paragraph("Foot")}</w:footnote>',
        endnotes=f'<w:endnote w:id="2">{paragraph("End")}</w:endnote>',
        comments=f'<w:comment w:id="0" w:author="Ada">{paragraph("Sure?")}</w:comment>',
        header=paragraph("Draft"),
        footer=paragraph("Draft"),
    )
    expected = ["Claim.", "Footnote: Foot", "Endnote: End", "Comment by Ada: Sure?", "Boxed", "Next.", "Draft"]
    assert text_of("a.docx", data).split("\n\n") == expected


def test_strict_ooxml_is_read():
    data = docx(paragraph("Strict"), namespace="http://purl.oclc.org/ooxml/wordprocessingml/main")
    assert text_of("a.docx", data) == "Strict"


def test_a_truncated_docx_is_refused_with_the_reason():
    data = docx(paragraph("Text"))
    with pytest.raises(UnreadableFileError, match="truncated"):
        read("a.docx", data[: len(data) // 2])


def test_a_damaged_byte_anywhere_gives_the_text_or_a_reason():
    data, generator = docx(paragraph("Text"), styles=STYLES), random.Random(1)
    outcomes = set()
    for offset in range(len(data)):
        try:
            outcomes.add(text_of("a.docx", data[:offset] + generator.randbytes(1) + data[offset + 1 :]))
        except UnreadableFileError:
            outcomes.add("refused")
    assert outcomes == {"Text", "refused"}


def test_a_locked_docx_is_refused_with_the_reason():
    with pytest.raises(UnreadableFileError, match="password"):
        read("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500))


def test_a_zip_bomb_is_refused_by_the_name_of_the_limit():
    with pytest.raises(UnreadableFileError, match=r"over 1 MB.*limits\.unpacked_mb"):
        read("a.docx", docx(paragraph("a" * 1_100_000)), LimitsConfig(unpacked_mb=1))


def test_xml_entities_are_neither_expanded_nor_fetched(tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    laughs = '<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for entities in (laughs, f'<!ENTITY e9 SYSTEM "{(tmp_path / "secret").as_uri()}">'):
        with pytest.raises(UnreadableFileError, match=r"DTD|damaged"):
            read("a.docx", docx(paragraph("&e9;"), prolog=f"<!DOCTYPE d [{entities}]>"))
