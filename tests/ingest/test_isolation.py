import os
import subprocess
import sys
from pathlib import Path

import pytest

from bethink.core.errors import UnreadableFileError
from bethink.ingest.chunker import SentenceChunker
from bethink.ingest.isolation import IsolatedReading
from bethink.readers import Block, Document, default_readers, reader_for
from support.documents import docx, paragraph, pdf
from support.faulty_reader import FaultyReader


@pytest.fixture
def reading():
    with IsolatedReading(60) as reading:
        yield reading


def worker_id(reading):
    return int(reading.read(FaultyReader(), b"succeed").blocks[0].text)


def test_the_worker_gives_what_the_reader_would(reading):
    chunker = SentenceChunker(100, 10)
    files = {"a.pdf": pdf([(72, 700, "Hi")]), "a.docx": docx(paragraph("Hi")), "a.html": b"<p>\r\nHi", "a.tex": b"{Hi}"}
    for name, data in files.items():
        reader = reader_for(name, default_readers())
        assert chunker.chunk(reading.read(reader, data)) == chunker.chunk(reader.read(data))


def test_one_worker_serves_many_files_and_outlives_an_unreadable_one(reading):
    first = worker_id(reading)
    with pytest.raises(UnreadableFileError, match="damaged"):
        reading.read(reader_for("a.pdf", default_readers()), b"nonsense")
    assert worker_id(reading) == first != os.getpid()


def test_a_users_reader_runs_in_this_process(reading):
    class Local:
        def read(self, data):
            return Document([Block(str(os.getpid()))])

    assert reading.read(Local(), b"x").blocks[0].text == str(os.getpid())


@pytest.mark.parametrize(("action", "reason"), [(b"crash", "crashed"), (b"allocate", "memory"), (b"raise", "KeyError")])
def test_a_failing_parser_costs_only_its_file(reading, action, reason):
    first = worker_id(reading)
    with pytest.raises(UnreadableFileError, match=reason):
        reading.read(FaultyReader(), action)
    assert worker_id(reading) != first


def test_an_unexpected_error_is_logged_with_its_traceback(reading, caplog):
    with pytest.raises(UnreadableFileError):
        reading.read(FaultyReader(), b"raise")
    assert "faulty_reader.py" in caplog.text


def test_a_parser_that_hangs_is_given_up():
    with IsolatedReading(0.5) as reading, pytest.raises(UnreadableFileError, match=r"limits\.reader_seconds"):
        reading.read(FaultyReader(), b"hang")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="platform: needs a named pipe")
def test_a_busy_worker_dies_with_a_killed_parent(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    script = tmp_path / "unguarded.py"
    script.write_text(
        "from bethink.ingest.isolation import IsolatedReading\n"
        "from support.faulty_reader import FaultyReader\n"
        "IsolatedReading(60).read(FaultyReader(), b'hang pipe')\n"
    )
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parent.parent)}
    parent = subprocess.Popen([sys.executable, script], cwd=tmp_path, env=environment)
    with parent, (tmp_path / "pipe").open() as pipe:
        assert pipe.readline() == "started\n"
        parent.kill()
        assert pipe.read() == ""  # the pipe closes with the worker
