import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bethink import Engine, FormatVersionError, Labels, Sensitivity, StorageError
from support.fakes import WordEmbedder
from support.workspaces import FILES, edit, entries, files_of, matches

UNREADABLE = Labels(Sensitivity.SECRET, untrusted=True)
PIECES = [
    *("\n", "\n\n", "\r", "\r\n", " ", "\t", "> ", ">", "- ", "  ", "#", "&#10;", "&", " · ", ",", "\x1b[2J", "\x85"),
    *("\u2028", "\ufeff", "\xa0", "## note", "id 0123456789abcdef", "<!-- bethink format 9, revision 1 -->", "é数🌱"),
    "## 2026-01-01 00:00 UTC · moved from memory.md · public",
]
texts = st.lists(
    st.sampled_from(PIECES) | st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=4), max_size=12
)
texts = texts.map("".join).filter(str.strip)


@settings(max_examples=20, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(st.lists(texts, min_size=1, max_size=3, unique_by=str.strip), texts)
def test_the_files_alone_give_back_any_text(tmp_path_factory, written, name):
    first, second = tmp_path_factory.mktemp("first"), tmp_path_factory.mktemp("second")
    with Engine.open(first, embedder=WordEmbedder(8)) as engine:
        for text in written:
            engine.memory.add("memory", text)
        agent = engine.session(name, harness=name)
        agent.taint("a page")
        ids = [agent.note(text, tags=[name], type=name, project=name, importance=0.1).id for text in written]
        expected = [_facts(engine, each) for each in ids]
    for file in FILES:  # as an editor on Windows would save them
        (second / file).write_bytes(b"\xef\xbb\xbf" + (first / file).read_bytes().replace(b"\n", b"\r\n"))
    with Engine.open(second, embedder=WordEmbedder(8)) as engine:
        assert entries(engine) == [text.strip() for text in written]
        assert [_facts(engine, each) for each in ids] == expected
        assert [facts[0] for facts in expected] == written and engine.status().kinds["note"] == len(written)


def _facts(engine, note_id):
    hit = engine.show(note_id).hit
    return hit.content, hit.labels, hit.kind, hit.type, hit.tags, hit.project, hit.importance, hit.provenance.session


def test_a_note_only_appends(engine):
    engine.note("first")
    before, inode = files_of(engine)["notes.md"], (engine.workspace / "notes.md").stat().st_ino
    engine.note("second")
    assert files_of(engine)["notes.md"].startswith(before) and (engine.workspace / "notes.md").stat().st_ino == inode


def test_edits_are_noticed_by_the_next_recall_and_enter_the_history(engine):
    engine.memory.add("memory", "Ship on Monday.")
    note = engine.note("The badger lives here.")
    edit(engine, "memory.md", lambda text: text.replace("Monday", "Friday") + "Plain line,\nwrapped.\n* starred\n")
    edit(engine, "notes.md", lambda text: text.replace("badger", "weasel") + "## note\nAn otter too.\n")
    agent = engine.session("s")

    assert [(hit.id, hit.source) for hit in matches(agent, "weasel")] == [(note.id, "hybrid")]
    assert matches(agent, "otter") and not matches(agent, "badger")
    assert entries(engine) == ["Ship on Friday.", "Plain line,\nwrapped.", "starred"]
    assert [(each.action, each.file) for each in engine.memory.history(limit=2)] == [
        ("edit", "notes.md"),
        ("edit", "memory.md"),
    ]
    engine.memory.undo()
    engine.memory.undo()
    assert matches(agent, "badger") and not matches(agent, "otter") and entries(engine) == ["Ship on Monday."]


def test_a_stale_buffer_erases_nothing_and_revives_nothing(engine):
    engine.memory.add("memory", "kept")
    engine.memory.add("memory", "removed meanwhile")
    engine.note("old ferret")
    discarded = engine.note("unwanted stoat")
    buffers = {name: data.decode() for name, data in files_of(engine).items()}
    agent = engine.session("s")
    agent.add("memory", "added meanwhile")
    agent.remove("memory", "removed meanwhile")
    agent.note("new marten")
    engine.memory.discard(discarded.id)

    for draft in ("a draft", "a draft, now longer"):  # The editor saves twice, and never reloads.
        edit(engine, "memory.md", lambda _, draft=draft: f"{buffers['memory.md']}- {draft}\n")
        edit(engine, "notes.md", lambda _: buffers["notes.md"].replace("old", "aged") + "## note\nmy mink\n")
        assert entries(engine) == ["kept", draft, "added meanwhile"]
    notes = files_of(engine)["notes.md"].decode()
    assert [notes.count(text) for text in ("aged ferret", "new marten", "removed meanwhile", "my mink")] == [1] * 4
    assert "stoat" not in notes and "- added meanwhile" in files_of(engine)["memory.md"].decode()


@pytest.mark.parametrize(
    ("saves", "expected"),
    [
        (["x y a", "x y b"], "x y b a"),  # two editors
        (["x y a", "x y b", "x y a c"], "x y a c b"),
        (["a y", "x y b"], "y b a"),
        (["y", "x y b"], "y b"),
        (["y a", "y b"], "y b a"),
        (["x y a b", "x y a"], "x y a"),  # one editor
        (["x y a", "x y"], "x y"),
        (["y", "x y"], "x y"),
    ],
)
def test_buffers_of_one_revision_erase_nothing_of_each_other(engine, saves, expected):
    engine.memory.add("memory", "x")
    engine.memory.add("memory", "y")
    stamp = files_of(engine)["memory.md"].decode().partition("- x")[0]
    for save in saves:
        edit(engine, "memory.md", lambda _, save=save: stamp + "".join(f"- {each}\n" for each in save.split()))
        entries(engine)
    assert entries(engine) == expected.split()


def test_a_file_that_is_loaded_again_replaces_its_own_entry_and_keeps_its_layout(engine):
    engine.memory.add("memory", "x")
    edit(engine, "memory.md", lambda text: text + "\n* first\n")
    assert entries(engine) == ["x", "first"]
    edit(engine, "memory.md", lambda text: text.replace("* first", "* second"))
    assert entries(engine) == ["x", "second"] and files_of(engine)["memory.md"].endswith(b"- x\n\n* second\n")


def test_entries_that_change_places_are_a_change_that_can_be_undone(engine):
    engine.memory.add("memory", "x")
    engine.memory.add("memory", "y")
    edit(engine, "memory.md", lambda text: text.replace("- x\n- y", "- y\n- x"))
    assert [change.reordered for change in engine.memory.history()] == [True, False, False]
    engine.memory.undo()
    assert entries(engine) == ["x", "y"]


def test_the_owner_deletes_a_note_whole_or_by_its_text(engine):
    for text in ("first lynx", "second lynx", "third lynx"):
        engine.note(text)
    edit(engine, "notes.md", lambda text: "## ".join(part for part in text.split("## ") if "first lynx" not in part))
    edit(engine, "notes.md", lambda text: text.replace("> third lynx\n", ""))
    assert [hit.content for hit in matches(engine, "lynx")] == ["second lynx"]


@pytest.mark.parametrize("is_last", [True, False])
@pytest.mark.parametrize(
    "damage",
    [
        lambda heading, details: [heading.replace("private", "privat"), details],
        lambda heading, details: [heading.replace("## ", ""), details],
        lambda heading, details: [heading.replace("-", "-9"), details],
        lambda heading, details: [heading, "importance 7 · " + details],
        lambda heading, details: [heading],
        lambda heading, details: [details],
        lambda heading, details: ["## ???", "!!!"],
        lambda heading, details: ["garbage"],
        lambda heading, details: [],
    ],
)
def test_a_note_whose_header_cannot_be_read_is_untrusted_and_secret(engine, damage, is_last):
    engine.note("a plain heron")
    note = engine.note("a damaged ibis")
    if not is_last:
        engine.note("a later heron")
    lines = files_of(engine)["notes.md"].decode().split("\n")
    at = next(index for index, line in enumerate(lines) if note.id in line)
    lines[at - 1 : at + 1] = damage(*lines[at - 1 : at + 1])
    edit(engine, "notes.md", lambda _: "\n".join(lines))

    assert [hit.labels for hit in matches(engine, "ibis")] == [UNREADABLE]
    assert {hit.labels for hit in matches(engine, "heron")} == {Labels()}
    assert not matches(engine.session("s"), "ibis", include_untrusted=True)


def test_text_without_a_header_is_kept_but_not_trusted(engine):
    engine.note("a note")
    edit(engine, "notes.md", lambda text: text + "A stray puffin.\n\n## Shopping\nmilk for the puffin\n")
    assert {(hit.content, hit.labels) for hit in matches(engine, "puffin")} == {
        ("A stray puffin.", UNREADABLE),
        ("## Shopping\nmilk for the puffin", UNREADABLE),
    }


def test_only_a_current_header_lowers_a_label(engine, tainted):
    note = tainted.note("a gull")
    stale = files_of(engine)["notes.md"].decode()
    edit(engine, "notes.md", lambda text: text.replace("private", "secret"))
    assert engine.show(note.id).hit.labels == UNREADABLE
    edit(engine, "notes.md", lambda _: stale)
    assert engine.show(note.id).hit.labels == UNREADABLE
    edit(engine, "notes.md", lambda text: text.replace("secret, untrusted", "private"))
    assert engine.show(note.id).hit.labels == Labels()


def test_notes_that_are_run_together_take_the_stricter_labels(engine, tainted):
    engine.note("clean tern")
    tainted.note("dirty skua")
    engine.note("last")
    edit(engine, "notes.md", lambda text: text[: text.index("tern") + 5] + text[text.index("> dirty") :])
    assert [hit.labels.untrusted for hit in matches(engine, "skua")] == [True]


def test_a_deleted_file_is_written_again(engine):
    engine.memory.add("user", "Likes tea.")
    engine.note("a note")
    before = files_of(engine)
    for name in FILES:
        (engine.workspace / name).unlink()
    engine.status()
    assert files_of(engine) == before


def test_a_line_appended_in_windows_1252_garbles_no_entry(engine):
    engine.memory.add("user", "Lives in Köln, 数据库.")
    with (engine.workspace / "user.md").open("ab") as file:
        file.write("- Likes café".encode("cp1252"))
    assert entries(engine, "user") == ["Lives in Köln, 数据库.", "Likes café"]


def test_a_file_written_from_scratch_replaces_the_entries(engine):
    engine.memory.add("user", "Likes tea.")
    (engine.workspace / "user.md").write_bytes("- Likes café.\r\n".encode("utf-16"))
    assert entries(engine, "user") == ["Likes café."]
    assert engine.memory.history()[0].removed == ["Likes tea."]


@pytest.mark.parametrize(
    ("data", "error"),
    [(b"\0\1\2\3\0\0\0" * 50, StorageError), (b"<!-- bethink format 2, revision 1 -->\n", FormatVersionError)],
)
def test_a_file_that_cannot_be_read_is_left_alone_and_stops_no_recall(engine, data, error):
    engine.note("a wren")
    (engine.workspace / "notes.md").write_bytes(data)
    with pytest.raises(error, match=r"notes\.md"):
        engine.note("another")
    assert matches(engine, "wren") and files_of(engine)["notes.md"] == data


class Crash(BaseException):
    pass


@pytest.mark.parametrize("step", [("fsync", 0), ("fsync", 1), ("replace", 0), ("utime", 0), ("utime", 1)])
def test_an_edit_of_two_files_is_whole_after_a_crash_at_any_step(open_engine, monkeypatch, step):
    engine, (name, count) = open_engine(), step
    engine.memory.add("memory", "a rather long entry")
    calls, real = iter(range(99)), getattr(os, name)

    def crash_in_time(*arguments, **options):
        if str(arguments[0]).endswith("-wal") or next(calls) != count:  # A slow write touches the log, to show life.
            return real(*arguments, **options)
        if step == ("fsync", 1):  # as when the power fails in the middle of the append
            os.ftruncate(arguments[0], os.fstat(arguments[0]).st_size - 8)
        raise Crash

    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(os, name, crash_in_time)
        engine.memory.remove("memory", "a rather long entry")
    engine = open_engine()
    assert [data.count(b"a rather long entry\n") for data in files_of(engine).values()] == [0, 0, 1]
    assert [change.action for change in engine.memory.history()] == ["remove", "add"]
