"""Input within the limits that would take quadratic time or worse, at sizes where that would never end."""

import json
import sqlite3
from contextlib import closing

import pytest

from bethink import Config
from bethink.core.errors import UnreadableFileError
from bethink.core.trust import UNLABELLED, Sensitivity
from bethink.harnesses.logs.markup import prompt_events
from bethink.ingest.chunker import SentenceChunker, estimate_tokens
from bethink.policy import UNTRUSTED, ToolCall, effects_of, labels_in_recalled_text, rises_from
from bethink.readers import default_readers, reader_for
from support import logs


def read(name, text):
    return reader_for(name, default_readers()).read(text.encode())


def shell(line):
    return effects_of(ToolCall("Bash", {"command": line}, "/srv"), Config().trust)


@pytest.mark.parametrize("gap", ["\n\n", " ", ""])
def test_a_section_of_megabytes_is_cut_in_stretches_that_leave_nothing_out(gap):
    text = gap.join(f"Line{number}is{'here' * 20}." for number in range(23_000))
    chunks = SentenceChunker(220, 0).chunk(read("a.md", f"# Title\n{text}\n# End\nlast"))
    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(f"#Title{text}#Endlast".split())
    assert max(estimate_tokens(chunk.text) for chunk in chunks) <= 225
    assert [chunk.headings for chunk in chunks[-2:]] == [("Title",), ("End",)]


def test_the_passages_of_a_file_of_tags_do_not_each_carry_them_all(engine, folder):
    (folder / "posts.md").write_text(" ".join(f"#topic{number}" for number in range(3000)))
    engine.add(folder, embed=False)
    hit = engine.recall("topic2999").primary[0]
    assert "#topic2999" in engine.show(hit.id).hit.content
    assert hit.tags[0] == "topic0" and len(hit.tags) < 400


@pytest.mark.parametrize("text", ["\\section{" * 3000, "\\footnote{a" * 3000 + "}" * 3000], ids=["open", "nested"])
def test_tex_whose_braces_would_be_read_over_and_over_is_refused(text):
    with pytest.raises(UnreadableFileError, match="braces"):
        read("a.tex", text)


@pytest.mark.parametrize("rest", ["\\iffalse " * 50_000, "\\vskip " + "1" * 200_000], ids=["condition", "length"])
def test_tex_that_never_finishes_a_command_is_read(rest):
    assert read("a.tex", f"Hello {rest}").blocks[0].text.startswith("Hello")


def test_a_script_that_is_fed_to_many_shells_at_each_depth_is_too_intricate():
    line = "ls"
    for depth in range(10):
        line = f"find {'-exec sh ' * 10} <<'E{depth}'\n{line}\nE{depth}"
    assert "too intricate" in shell(line).outside
    assert "too intricate" in shell("cat " + "a " * 100_000).outside


@pytest.mark.parametrize(
    "line",
    [f"cd {'a' * 500_000}; cat {'b ' * 100}", f"grep -{'r' * 200_000}1", f"cat {'a/' * 100_000} {'[' * 100_000}"],
    ids=["folder", "option", "paths"],
)
def test_long_words_hide_no_read(line):
    assert list(rises_from(shell(f"{line}; cat inbox/a"), {"/srv/inbox": UNTRUSTED}))


def test_a_long_folder_is_not_repeated_whole_for_each_file_copied_into_it():
    assert sum(map(len, shell(f"cp -t {'x' * 200_000} {'a ' * 500}").writes)) < 3_000_000


def test_a_header_is_found_among_any_number_of_false_ones():
    false = '"[1] a · ' * 100_000
    assert labels_in_recalled_text(f"secret {false}") == UNLABELLED
    for header in (f"{false}a.md, 2026-03-02 · secret", '[1] memory · a"[1] b · secret'):
        assert labels_in_recalled_text(header).sensitivity is Sensitivity.SECRET


def test_a_prompt_of_elements_with_ever_new_names_keeps_the_words_before_them():
    names = ("".join(chr(ord("a") + int(digit)) for digit in str(number)) for number in range(100_000))
    assert prompt_events("Hello " + "".join(f"<ide_{name}></ide_{name}>" for name in names))[-1].text == "Hello"


def test_databases_that_are_endless_damaged_or_at_the_last_row_number_do_not_end_a_sync(engine, folder):
    endless = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT 's', n, '{}' FROM r"
    with closing(sqlite3.connect(folder / "endless.db")) as db:
        db.execute(f"CREATE VIEW transcript_events (session_id, seq, event_json) AS {endless}")
    with closing(sqlite3.connect(folder / "last.db")) as db, db:
        db.execute("CREATE TABLE transcript_events (session_id, seq, event_json)")
        row = (2**63 - 1, json.dumps(logs.openclaw(1, "user", "The heron stays.")))
        db.execute("INSERT INTO transcript_events VALUES ('s', ?, ?)", row)
    (folder / "damaged.db").write_bytes((folder / "last.db").read_bytes().replace(b"TABLE", b"T\xffBLE"))

    report = engine.add(folder)

    assert [each.reason for each in report.skipped] == ["SQLite cannot read it: its schema is damaged"]
    assert (report.passages, report.other_types) == (1, {".db": 1})


@pytest.mark.parametrize(("name", "heading"), [("a.md", "# a\n"), ("a.rst", "a\n=\n\n")])
def test_one_heading_too_many_is_refused_and_never_cut_off(monkeypatch, name, heading):
    for module in ("outline", "markdown", "rst"):
        monkeypatch.setattr(f"bethink.readers.{module}.MAX_HEADINGS", 5)
    assert len(read(name, heading * 5).blocks) == 5
    with pytest.raises(UnreadableFileError, match="over 5 headings"):
        read(name, heading * 6)
