"""Each limit, through the real program with 1 GB. Inputs are many to a process, since starting one is what costs."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from bethink.harnesses.logs.streams import zstd
from bethink.workspace import daemon_address
from support import logs
from support.capped import Capped
from support.daemon import Daemon, eventually
from support.documents import docx, paragraph

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="platform: only Linux enforces these caps")

MB = 1_000_000
KINDS = ["RLIMIT_AS", "RLIMIT_DATA"]
EXPORT = json.dumps([logs.claude_ai("c", ("human", "exported heron"))]).encode()


def turn(text, second=0):
    return logs.jsonl([logs.plain(second, "owner", text)]).encode()


def reasons(report):
    return {Path(each["path"]).name: each["reason"] for each in report["skipped"]}


def zipped(name, content, into=b"", stated_size=None):
    buffer = io.BytesIO(into)
    with zipfile.ZipFile(buffer, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
        archive.getinfo(name).file_size = stated_size or len(content)
    return buffer.getvalue()


def with_hole(path, start, size, end=b""):
    """A large file that takes no time to write."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(len(start) + size)
        file.seek(0, io.SEEK_END)
        file.write(end)


@pytest.fixture
def capped(tmp_path):
    return Capped(tmp_path / "workspace")


@pytest.mark.parametrize("kind", KINDS)
def test_files_past_a_limit_are_refused_by_its_name_and_the_real_model_reads_the_rest(tmp_path, folder, kind):
    capped = Capped(tmp_path / "workspace", kind)
    capped.configure(model="minilm")
    (folder / "queues.md").write_text("We left Kafka because nobody could run it.")
    with_hole(folder / "large.txt", b"x", 200 * MB)
    with_hole(folder / "only-line.jsonl", b'{"text": "', 64 * MB)
    with_hole(folder / "one-line.jsonl", turn("before") + b'{"text": "', 64 * MB, b'"}\n' + turn("after", 1))
    (folder / "bomb.docx").write_bytes(zipped("filler", b"x", docx(paragraph("Hi")), stated_size=501 * MB))
    (folder / "bomb.zip").write_bytes(zipped("conversations.json", EXPORT, stated_size=501 * MB))
    (folder / "nested.zip").write_bytes(zipped("conversations-1.zip", (folder / "bomb.zip").read_bytes()))
    (folder / "bomb.jsonl.zst").write_bytes(zstd.compress(turn("packed")) + zstd.compress(b"\n" * MB) * 5000)

    report = capped.report("add", folder)

    unpacked = "it unpacks to over 500 MB: raise limits.unpacked_mb"
    assert reasons(report) == {
        "large.txt": "the file is over 200 MB: raise limits.document_mb",
        "only-line.jsonl": "it has a line over 64 MB: raise limits.transcript_line_mb",
        **dict.fromkeys(["bomb.docx", "bomb.zip", "nested.zip", "bomb.jsonl.zst"], unpacked),
    }
    assert report["not_understood"] == {"line over 64 MB (limits.transcript_line_mb)": 1}
    assert report["passages"] == report["embedded"] == 3
    assert capped.found("why did we drop the message broker?")[0].startswith("We left Kafka")


def test_a_file_is_read_once_its_limit_is_raised(capped, folder):
    (folder / "a.txt").write_text("written heron" + " " * MB)
    (folder / "b.jsonl").write_bytes(turn("logged heron" + " " * MB))
    (folder / "c.zip").write_bytes(zipped("conversations.json", EXPORT + b" " * MB))
    (folder / "d.docx").write_bytes(zipped("filler", b"x" * MB, docx(paragraph("typed heron"))))
    (folder / "e.jsonl.zst").write_bytes(zstd.compress(turn("packed heron", 1) + (b" " * 9999 + b"\n") * 101))
    capped.configure(document_mb=1, unpacked_mb=1, transcript_line_mb=1)
    assert len(reasons(capped.report("add", folder))) == 5
    capped.configure(document_mb=1, unpacked_mb=2, transcript_line_mb=1)
    assert reasons(capped.report("sync")).keys() == {"a.txt", "b.jsonl"}
    capped.configure()
    assert reasons(capped.report("sync")) == {}
    assert len(capped.found("heron")) == 5


def test_a_query_or_note_past_its_limit_is_refused_until_that_is_raised(capped):
    asked = {
        "query_characters": ("recall", "heron".ljust(10_001, "!")),
        "query_nesting": ("recall", "--syntax", "(" * 65 + "heron" + ")" * 65),
        "note_characters": ("note", "heron".ljust(20_001, "!")),
    }
    capped.report("note", "The heron stays.")
    for limit, words in asked.items():
        assert f"limits.{limit}" in capped.refusal(*words)
    assert capped.found("heron") == ["The heron stays."]
    capped.configure(query_characters=10_001, query_nesting=65, note_characters=20_001)
    assert [capped.run(*words).returncode for words in asked.values()] == [0, 0, 0]


@pytest.mark.parametrize(("kind", "megabytes"), [("RLIMIT_AS", 4), ("RLIMIT_DATA", 5)])
def test_the_daemon_refuses_a_body_past_the_limit_and_bears_the_worst_below_it(tmp_path, kind, megabytes):
    capped = Capped(tmp_path / "workspace", kind)
    capped.configure(http_body_mb=megabytes)
    queries = [
        "(" * 10_000,
        "数据库的复制" * 1666,
        " ".join(f"w{n:x}" for n in range(2000)),
        "h* " * 3333,
        "\ufdfa" * 10_000,
    ]
    with subprocess.Popen(capped.command("serve"), stdout=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: daemon_address.find(capped.workspace) or process.poll() is not None)
            daemon = Daemon(capped.workspace)
            assert daemon.post("/api/memory/remember", {"content": "The heron stays."}).status == 200

            stated = {"Content-Length": str(megabytes * MB + 1)}
            refused = daemon.request("POST", "/api/memory/remember", headers=stated)
            assert refused.status == 413 and "limits.http_body_mb" in refused.body["error"]
            assert daemon.post("/api/memory/recall", b'{"query": "heron"}'.ljust(megabytes * MB)).status == 200
            for body in (b"[" * (megabytes * MB), b'{"query": "x", "tags": [' + b"[]," * MB + b"0]}"):
                assert daemon.post("/api/memory/recall", body).status in (400, 413)
            for query in queries:
                assert daemon.post("/api/memory/recall", {"query": query}).status == 200
                assert daemon.post("/api/memory/recall", {"query": query, "syntax": True}).status in (200, 400)

            assert daemon.post("/api/memory/recall", {"query": "heron"}).body["results"]
        finally:
            process.terminate()


def test_a_file_that_needs_more_memory_than_there_is_costs_only_itself_and_is_read_when_there_is(capped, folder):
    """Small versions of the worst shapes, under a smaller cap."""
    (folder / "a.md").write_text("first heron")
    with_hole(folder / "large.txt", b"x", 199 * MB)
    (folder / "lists.jsonl").write_bytes(turn("early heron") + b'{"a": [' + b"[]," * (3 * MB) + b"0]}\n" + turn("late"))
    (folder / "z.md").write_text("last heron")
    capped.kind, capped.cap = "RLIMIT_DATA", 190 * MB

    skipped = reasons(capped.report("add", folder))

    assert skipped.keys() == {"large.txt", "lists.jsonl"}
    assert all("too much memory" in reason for reason in skipped.values())
    assert len(capped.found("heron")) == 3
    capped.cap = 1000 * MB
    assert reasons(capped.report("sync")) == {"large.txt": "the file is binary, not text"}
    assert capped.found("late")[0] == "late"
