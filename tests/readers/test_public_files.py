"""Files that other people's programs wrote."""

import pytest

from bethink.core.errors import UnreadableFileError
from support.documents import chunks, read


@pytest.mark.parametrize(
    ("name", "words", "page"),
    [
        ("multicolumn.pdf", "consectetuer adipiscing elit", 1),
        ("crazyones-pdfa.pdf", "The misfits.", 1),
        ("GeoTopo-komprimiert.pdf", "Spurtopologie oder Unterraumtopologie", 8),
        ("google-doc-document.pdf", "273.879.750 ", 1),
        ("ArabicCIDTrueType.pdf", "الخطوط العربية", 1),
        ("habibi.pdf", "حَبيبي", 1),
        ("japanese-vertical.pdf", "あいうえお日本語", 1),
        ("libreoffice-form.pdf", "First Name: Alice", 1),
        ("mammoth-footnotes.docx", "Footnote: A tachyon", None),
        ("mammoth-endnotes.docx", "Endnote: A tachyon", None),
        ("mammoth-comments.docx", ": A tachyon", None),
        ("mammoth-text-box.docx", "Datum plane", None),
        ("mammoth-strict-format.docx", "Test", None),
        ("hdr-header-footer.docx", "Header for section-1", None),
    ],
)
def test_a_phrase_is_read_on_its_page(public_data, name, words, page):
    found = chunks(name, (public_data / "files" / name).read_bytes())
    assert next(chunk for chunk in found if words in chunk.text).location.page == page


@pytest.mark.parametrize("name", ["scipy-1.0.tex", "yellowpaper.tex", "good-enough-practices.tex"])
def test_a_paper_is_read_without_its_commands(public_data, name):
    found = chunks(name, (public_data / "files" / name).read_bytes())
    assert len({chunk.headings for chunk in found}) > 10
    assert not [chunk.text for chunk in found if "\\text" in chunk.text or "\\begin" in chunk.text]


@pytest.mark.parametrize(
    ("name", "reason"), [("libreoffice-writer-password.pdf", "password"), ("scan-book-page.pdf", "scan")]
)
def test_an_unreadable_file_gives_its_reason(public_data, name, reason):
    with pytest.raises(UnreadableFileError, match=reason):
        read(name, (public_data / "files" / name).read_bytes())
