import random
import subprocess
import sys

import pytest

from bethink.config import LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.ingest.chunker import SentenceChunker
from bethink.readers import Block, Document, default_readers, reader_for
from support.documents import read

NAMES = ["a.txt", "a.md", "a.rst", "a.tex", "a.html", "a.pdf", "a.docx"]


class LineReader:
    type, version, suffixes = "lines", 1, (".txt",)

    def read(self, data):
        return Document([Block(line) for line in data.decode().splitlines()])


def test_the_longest_suffix_wins_in_any_letter_case():
    types = {name: reader_for(name, default_readers()).type for name in ("A.MD", "x.rst.txt", "x.TXT", "p.v2.Pdf")}
    assert types == {"A.MD": "markdown", "x.rst.txt": "rst", "x.TXT": "text", "p.v2.Pdf": "pdf"}
    assert reader_for("film.mp4", default_readers()) is None


def test_an_earlier_reader_replaces_a_built_in_one():
    reader = reader_for("a.txt", [LineReader(), *default_readers()])
    [chunk] = SentenceChunker(100, 0).chunk(reader.read(b"one\0\ntwo"))
    assert chunk.text == "one\ufffd\n\ntwo"


def test_no_parser_is_loaded_before_it_is_needed():
    script = "import sys, bethink.readers as r; r.default_readers(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {
        "lxml",
        "pypdfium2",
        "pylatexenc",
        "yaml",
        "chardet",
        "numpy",
        "python_calamine",
        "pygments",
        "rapidocr",
    } & set(loaded)


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_file_is_refused(name):
    with pytest.raises(UnreadableFileError, match="empty"):
        read(name, b"")


@pytest.mark.parametrize("name", NAMES)
def test_a_binary_file_is_refused(name):
    noise = random.Random(1).randbytes(3000)
    for data in (noise, b"\xff\xfe" + noise, bytes(500), b"\0\0\1\2 some words", noise.replace(b"\0", b"")):
        with pytest.raises(UnreadableFileError, match=r"binary|damaged"):
            read(name, data)


def test_a_file_without_words_is_refused():
    for name, data in [("a.md", " \n\t\n"), ("a.txt", "\ufeff"), ("a.html", "<script>x</script>"), ("a.tex", "% x")]:
        with pytest.raises(UnreadableFileError, match="no text"):
            read(name, data)


def test_a_file_over_the_limit_is_refused_by_the_name_of_the_limit():
    with pytest.raises(UnreadableFileError, match=r"over 1 MB.*limits\.document_mb"):
        read("a.txt", b"word " * 200_001, LimitsConfig(document_mb=1))
