import codecs

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bethink.core.errors import UnreadableFileError
from support.documents import chunks, text_of

NOTE = "# Café\n\nDéjà vu — “twice”.\nIt costs 5 €.\n\n## Später\n\nGrüße aus Köln.\n"
FORMS = [
    (b"", "utf-8"),
    (b"", "cp1252"),
    (b"", "utf-16-le"),
    (b"", "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
]


def test_every_encoding_and_line_ending_gives_true_lines_and_bytes():
    for mark, encoding in FORMS:
        for newline in ("\n", "\r\n", "\r"):
            data = mark + NOTE.replace("\n", newline).encode(encoding)
            first, second = chunks("NOTE.MD", data)
            assert (first.location.lines, second.location.lines) == ((1, 4), (6, 8)), (encoding, newline)
            assert f"{first.text}\n\n{second.text}\n" == NOTE
            for chunk in (first, second):
                assert data[slice(*chunk.location.bytes)].decode(encoding) == chunk.text.replace("\n", newline)


@pytest.mark.parametrize(
    ("encoding", "sentence"),
    [
        ("cp1252", "A naïve guess."),
        ("cp1250", "Zażółć gęślą jaźń, była to długa podróż do Łodzi."),
        ("cp1251", "Мы выпускаем новую версию каждый четверг, после обеда."),
        ("gb18030", "我们每个星期四发布新的版本，数据库在周五备份。"),
        ("cp932", "毎週木曜日に新しい版を公開します。データベースは金曜日です。"),
    ],
)
def test_a_legacy_encoding_is_recognised(encoding, sentence):
    assert text_of("a.txt", sentence.encode(encoding)) == sentence


def test_a_terminals_output_is_text():
    printed = "\x1b[31mFAILED\x1b[0m\a N\bNA\bAM\bME\bE"
    assert text_of("a.txt", printed.encode()) == printed


def test_an_accent_far_into_a_file_is_read():
    assert chunks("a.txt", b"Plain words. " * 20_000 + "Köln".encode())[-1].text.endswith("Köln")


def test_a_stray_nul_or_half_character_is_not_kept():
    assert text_of("a.txt", b"log line " * 20 + b"a\0b").endswith("a b")
    assert text_of("a.txt", "some words".encode("utf-16") + b"x") == "some words"


def test_a_5_mb_line_is_cut_into_passages_that_say_where_they_are():
    data = b"first\n\n" + b"lorem ipsum dolor sit amet " * 190_000 + b"needle\nlast\n"
    found = chunks("a.md", data, overlap=30)
    assert max(len(chunk.text) for chunk in found) < 2000
    assert {chunk.location.lines for chunk in found[1:-1]} == {(3, 3)}
    assert data[slice(*found[-1].location.bytes)].endswith(b"needle\nlast")


PARTS = [
    "\n",
    "\r\n",
    "\r",
    " ",
    "word",
    "é",
    "数",
    "🌱",
    ". ",
    "# ",
    "---",
    "====",
    "```",
    "\t",
    ".. _a:",
    "<!--",
    "\u2028",
]


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=120), st.sampled_from(["a.txt", "a.md", "a.rst"]))
def test_any_text_is_covered_whole_by_exact_slices(parts, name):
    data = "".join(["x", *parts]).encode()
    found = chunks(name, data, size=16)
    assert "".join("".join(chunk.text for chunk in found).split()) == "".join(data.decode().split())
    for chunk in found:
        start, end = chunk.location.bytes
        assert data[start:end].replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode() == chunk.text
        assert chunk.location.lines == (len((data[:start] + b"x").splitlines()), len(data[:end].splitlines()))


FRAGMENTS = [
    "<p>",
    "<h1>",
    "</h1>",
    "<pre>",
    "<title>",
    "</title>",
    "<![",
    "&",
    "&#0;",
    "&#xd800;",
    "<img alt=a>",
    "<",
    "\n\n",
]
FRAGMENTS += [
    "{",
    "}",
    "[",
    "$",
    "%",
    "\\",
    "\\section",
    "\\title",
    "\\'",
    "\\def\\a#1",
    "\\a",
    "#1",
    "\\begin{abstract}",
    " ",
    "ab",
]


@settings(derandomize=True, deadline=None, max_examples=500, database=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40), st.sampled_from(["a.html", "a.tex"]))
def test_broken_markup_gives_located_text_or_a_reason(parts, name):
    data = "".join(parts).encode()
    try:
        found = chunks(name, data, size=8)
    except UnreadableFileError:
        return
    for chunk in found:
        assert 0 <= chunk.location.bytes[0] < chunk.location.bytes[1] <= len(data)
        assert b"\0" not in chunk.text.encode()


@pytest.mark.parametrize("text", ["a\0b", "Buy milk.\0", "\0Grüße aus Köln\0 und Bonn\0", "one two three\0\0\0"])
def test_a_stray_nul_does_not_make_a_short_file_binary(text):
    assert text_of("a.txt", text.encode()).strip() == text.replace("\0", " ").strip()
