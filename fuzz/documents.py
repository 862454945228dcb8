"""The document formats whose parsers are our own, and the chunker."""

from contextlib import contextmanager

from bethink.core.errors import UnreadableFileError
from bethink.ingest.chunker import SentenceChunker
from bethink.readers import default_readers, reader_for
from fuzz.target import Target, encoded

_MARKDOWN = encoded(
    "---\ntitle: &a Plan\ntags: [a, b]\naliases:\n  - *a\ndate: 2026-03-02T09:00+01:00\n---\n# One [[a|b]] `c` {#d}\n"
    "Dr. Who left. It rained! #tag <a href='#x'>\n\nTwo [a](b) **c**\n===\n"
    "- item\n  ```sh\n  # no\n  ```\n<!-- x -->\n",
    "+++\ntitle = 'Plan'\ndate = 2026-03-02\na.b = [1]\n+++\n## 数据库 ##\n你好。再见！\r\n\r\n"
    "    code\n> ~~~\n<pre>\n</pre>\n| a |\n",
)
_RST = encoded(
    ".. licence\n:orphan:\n\n=====\nTitle\n=====\n\nText.\n\n.. _label:\n\n:ref:`A <b>` **c**\n------\n\nEnd.\n"
)
_TEX = encoded(
    "\\documentclass{a}\\newcommand{\\p}[2][x]{#1 \\p{#2}}\\def\\q#1{\\section{#1}}\\title{T}\\date{2 May 2026}\n"
    "\\begin{document}\\begin{abstract}A\\end{abstract}\\q{B} \\p[y]{z} % c\n\n\\'e \\ss $\\frac{a}{b}$ \\cite[1]{k}"
    "\\footnote{n} \\item[a] \\verb|v| \\url{u} \\href{h}{t} \\vskip 12pt \\iffalse x \\fi ``q'' a & b \\\\[1]\n"
    "\\begin{verbatim}[o]\nv\n\\end{verbatim}\\begin{tikzpicture}x\\end{tikzpicture}\\end{document}"
)
_CSV = encoded('sep=;\nRents\n\ncity;rent\nKöln;"9\n50"\n', "a,b\r\n1,2\r\n")
_MBOX = encoded(
    "From a Mon Mar  2 09:00:00 2026\nFrom: =?utf-8?q?J=C3=BC?= <j@x>\nDate: 2 Mar 2026 09:00 +0100\n"
    "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html; charset=latin-1\n\n<p>a</p>\n--b\n"
    "Content-Type: image/png; name*=utf-8''a.png\nContent-Transfer-Encoding: base64\n\nAAAA\n--b--\n"
)
_NOTEBOOK = encoded('{"cells": [{"cell_type": "markdown", "source": ["# A"]}, {"outputs": [{"text": "b"}]}]}')
_CANVAS = encoded('{"nodes": [{"id": "a", "text": "b", "x": 1}], "edges": [{"fromNode": "a", "toNode": "a"}]}')


def _of_format(name, seeds):
    """A file gives a reason, or passages that can be stored and that lie where they say."""
    reader, chunker = reader_for(name, default_readers()), SentenceChunker(24, 6)

    def check(data):
        try:
            document = reader.read(data)
        except UnreadableFileError:
            return
        assert b"\0" not in "".join([document.title or "", *document.aliases, *document.tags]).encode()
        assert document.date is None or isinstance(document.date.timestamp(), float)
        is_copied = reader.type != "tex" and data.isascii() and b"\0" not in data
        for chunk in chunker.chunk(document):
            assert chunk.text.strip() and b"\0" not in "".join([chunk.text, *chunk.headings]).encode()
            if chunk.location.part:
                assert b"\0" not in chunk.location.part.encode()
                continue
            start, end = chunk.location.bytes
            assert 0 <= start < end <= len(data)
            assert not is_copied or data[start:end].decode().split() == chunk.text.split()

    @contextmanager
    def opened(scratch):
        yield Target(check, seeds, runs=200)

    return opened


markdown, rst, tex = _of_format("a.md", _MARKDOWN), _of_format("a.rst", _RST), _of_format("a.tex", _TEX)
csv, mbox = _of_format("a.csv", _CSV), _of_format("a.mbox", _MBOX)
notebook, canvas = _of_format("a.ipynb", _NOTEBOOK), _of_format("a.canvas", _CANVAS)
