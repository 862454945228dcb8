"""The owner's word for a source, a session or a note, and its withdrawal."""

import json
import shutil
import time
from pathlib import Path
from unittest.mock import ANY

import pytest

from bethink import Engine, InvalidRequestError, Labels, NotFoundError, RefusedError, Sensitivity, restore
from bethink.api.render import render_compact, render_for_tool
from bethink.core.taint import UNRECORDED
from bethink.store.tables import sessions
from bethink.surfaces.cli import main
from support import logs
from support.fakes import WordEmbedder
from support.hooked import Hooked
from support.lived_in import CHATS
from support.workspaces import edit, entries, files_of, matches

SHOP = "github.com/acme/shop"


def fetch(second, address, session="c-1", **more):
    return logs.claude_call(second, "WebFetch", {"url": f"https://{address}"}, session=session, **more)


def hidden(engine, *words):
    """Those that the owner finds and a clean session does not."""
    clean = engine.session(f"clean-{time.time_ns()}")
    assert all(matches(engine, word) for word in words)
    return [word for word in words if not matches(clean, word)]


def test_a_vouch_releases_the_text_whose_every_source_it_covers(engine, tmp_path):
    said = [fetch(1, f"{SHOP}/pull/7"), logs.claude(2, "assistant", "walrus"), fetch(3, "evil.test")]
    log = logs.write(tmp_path / "logs/c-1.jsonl", [*said, logs.claude(4, "assistant", "narwhal")])
    engine.add(log.parent)
    first = {"source": SHOP, "sessions": 1, "characters": ANY, "vouched": False}
    assert engine.memory.taint_sources().to_dict() == {"sources": [first, ANY]}
    listed = engine.memory.taint_sources(explain=True).to_dict()["sources"]
    assert [(each["source"], each["sessions"], each["vouched"]) for each in listed] == [
        (SHOP, 1, False),
        ("evil.test", 1, False),
    ]
    assert (listed[1]["characters"], listed[1]["releases"]) == (len("narwhal"), 0)

    done = engine.memory.vouch("github.com/acme/*")
    assert done.characters == listed[0]["releases"] and "comment" in done.text
    assert hidden(engine, "walrus", "narwhal") == ["narwhal"]
    assert engine.memory.vouch("evil.test").sessions == 1 and not engine.session("c-1").label.untrusted

    logs.append(log, [fetch(5, SHOP), logs.claude(6, "assistant", "beluga")])
    engine.sync()
    assert hidden(engine, "walrus", "narwhal", "beluga") == []
    engine.memory.withdraw("evil.test")
    assert hidden(engine, "walrus", "narwhal", "beluga") == ["narwhal", "beluga"]


@pytest.mark.parametrize(
    ("pattern", "address", "covers"),
    [
        ("github.com/acme/*", "github.com/acme-evil/shop", False),
        ("github.com/acme/shop", "github.com/acme/shop2", False),
        ("https://GitHub.com/acme/shop.git", SHOP, True),
        ("github.com", SHOP, False),
        ("python.org", "docs.python.org", False),
        ("*.python.org", "docs.python.org", True),
        ("*.python.org", "docs.notpython.org", False),
    ],
)
def test_a_pattern_matches_whole_segments(engine, pattern, address, covers):
    agent = Hooked(engine, "a").fetch(address)
    engine.memory.vouch(pattern)
    assert agent.is_tainted != covers


def test_a_bad_or_broad_pattern_is_refused(engine):
    broad = ("*", "*.com", "*.co.uk", "*.github.io", "github.com/*", "mcp:*", "file:/", "file:/*")
    for pattern in (*broad, "", "unknown", "?", "github.com/ac*", "*/acme", "a b", "file:docs", "@1:5", "a\n", None):
        with pytest.raises(InvalidRequestError):
            engine.memory.vouch(pattern)
    for missing in ("session:nobody", "note:0123456789abcdef"):
        with pytest.raises(NotFoundError):
            engine.memory.vouch(missing)
    engine.memory.vouch("github.com/acme/*")
    with pytest.raises(NotFoundError, match="covered by"):
        engine.memory.withdraw(SHOP)
    assert [change.source for change in engine.memory.history()] == ["github.com/acme/*"]


def test_a_vouch_follows_notes_files_and_sessions_even_in_a_circle(engine, tmp_path):
    (docs := tmp_path / "docs").mkdir()
    engine.add(docs)
    first, second, third = Hooked(engine, "a").fetch(SHOP), Hooked(engine, "b"), Hooked(engine, "c")
    first.session.note("walrus")
    second.session.recall("walrus", include_untrusted=True)
    second.write(docs / "a.md", "narwhal")
    third.use("Read", file_path=str(docs / "a.md"))
    third.session.note("beluga")
    first.session.recall("beluga")
    engine.sync()
    words = ["walrus", "narwhal", "beluga"]
    assert [(each.source, each.sessions) for each in engine.memory.taint_sources().sources] == [(SHOP, 3)]
    for name in (SHOP, "session:a"):
        assert hidden(engine, *words) == words and b"untrusted" in files_of(engine)["notes.md"]
        engine.memory.vouch(name)
        assert hidden(engine, *words) == [] and b"untrusted" not in files_of(engine)["notes.md"]
        assert not any(each.is_tainted for each in (first, second, third)) and not engine.memory.review().files
        engine.memory.withdraw(name)


def test_a_vouch_for_a_note_frees_its_readers_and_not_its_writer(engine, tainted):
    note, other = tainted.note("walrus"), tainted.note("narwhal")
    reader = engine.session("reader")
    reader.show(note.id)
    assert [each.note.id for each in engine.memory.review().notes] == [note.id, other.id]
    engine.memory.vouch(f"note:{note.id}")
    assert hidden(engine, "walrus", "narwhal") == ["narwhal"] and tainted.label.untrusted and not reader.label.untrusted
    engine.memory.discard(note.id)
    engine.memory.withdraw(f"note:{note.id}")
    assert reader.label.untrusted


def test_a_vouch_for_a_session_covers_its_subagents_and_nothing_that_it_reads_later(engine):
    agent = Hooked(engine, "a").fetch("evil.test")
    agent.tell("pre-tool", agentId="1", toolName="mcp__linear__get", toolInput={})
    agent.session.taint("read the vault", Labels(Sensitivity.SECRET, untrusted=True))
    agent.session.note("walrus")
    engine.memory.vouch("session:a")
    assert agent.session.label == engine.session("a/agent-1").label | matches(engine, "walrus")[0].labels
    assert agent.session.label == Labels(Sensitivity.SECRET), "a class never falls"
    assert agent.fetch("evil.test").is_tainted and not matches(engine, "walrus")[0].labels.untrusted


def test_others_words_marks_and_floors_stay(engine, tmp_path):
    lines = [
        logs.plain(1, "other", "walrus", speaker="Eve"),
        logs.plain(2, "assistant", "narwhal", untrusted=True),
        logs.plain(3, "assistant", "beluga"),
    ]
    engine.add(logs.write(tmp_path / "a.jsonl", lines))
    engine.add(logs.write(tmp_path / "in/b.jsonl", [logs.plain(1, "assistant", "dugong", "s-2")]), untrusted=True)
    for name in ("session:s-1", "session:s-2", f"file:{tmp_path}/in"):
        engine.memory.vouch(name)
    assert hidden(engine, "walrus", "narwhal", "beluga", "dugong") == ["walrus", "narwhal", "dugong"]


def test_withdrawing_reaches_all_that_was_written_or_recalled_meanwhile(engine):
    engine.memory.add("memory", "The owner's own.")
    engine.memory.vouch(SHOP)
    writer = Hooked(engine, "a").fetch(SHOP)
    writer.session.note("walrus")
    reader = engine.session("reader")
    assert not reader.recall("walrus").labels.untrusted
    reader.add("user", "Likes the narwhal.")
    reader.add("memory", "Feed the beluga.")
    Hooked(engine, "later").session.remove("memory", "Feed the beluga.")
    assert "vouch" in writer.use("Write", file_path=str(engine.workspace / "memory.md"))

    done = engine.memory.withdraw(SHOP)
    assert [(note.text, note.file, note.session) for note in done.for_review] == [
        ("Likes the narwhal.", "user.md", "reader")
    ]
    assert (entries(engine), entries(engine, "user")) == (["The owner's own."], [])
    assert engine.memory.review().notes[0].note.id == done.for_review[0].id
    assert hidden(engine, "walrus", "narwhal", "beluga") == ["walrus", "narwhal", "beluga"]
    assert reader.label.untrusted and engine.session("later").label.untrusted

    engine.memory.promote(done.for_review[0].id)
    assert not Hooked(engine, "next").is_tainted and entries(engine, "user") == ["Likes the narwhal."]


def test_undo_takes_back_a_vouch_or_a_withdrawal(engine):
    agent = Hooked(engine, "a").fetch(SHOP)
    engine.memory.vouch(SHOP)
    undone = engine.memory.undo()
    assert agent.is_tainted
    engine.memory.undo(undone.id)
    agent.session.add("memory", "Feed the beluga.")
    engine.memory.withdraw(SHOP)
    engine.memory.undo()
    engine.memory.undo()
    assert not agent.is_tainted and entries(engine) == ["Feed the beluga."] and not engine.memory.review().notes
    assert engine.memory.withdraw(SHOP).for_review


def test_a_note_that_comes_back_has_the_label_that_holds_by_then(engine):
    engine.memory.vouch(SHOP)
    writer = Hooked(engine, "a").fetch(SHOP).session
    discarded = engine.memory.discard(writer.note("walrus").id)
    writer.note("narwhal")
    stale = files_of(engine)["notes.md"].decode()
    engine.memory.withdraw(SHOP)
    edit(engine, "notes.md", lambda _: stale.replace("narwhal", "a narwhal"))
    engine.memory.undo(discarded.id)
    assert hidden(engine, "walrus", "narwhal") == ["walrus", "narwhal"]


def test_late_news_spoils_what_a_vouch_had_let_through(engine, tmp_path):
    engine.memory.vouch(SHOP)
    Hooked(engine, "c-1").fetch(SHOP).session.note("walrus")
    reader = engine.session("reader")
    reader.recall("walrus")
    reader.add("memory", "Feed the beluga.")
    engine.add(logs.write(tmp_path / "c-1.jsonl", [fetch(1, "evil.test")]))
    assert reader.label.untrusted and not Hooked(engine, "next").is_tainted and entries(engine) == []


@pytest.mark.parametrize("shown", [render_for_tool, render_compact, lambda found: json.dumps(found.to_dict()), None])
def test_a_hit_in_a_log_is_traced_or_else_unknown(engine, tmp_path, shown):
    Hooked(engine, "a").fetch(SHOP).session.note("walrus")
    found = engine.recall("walrus")
    asked = logs.claude_exchange(1, "mcp__bethink__memory_search", {}, shown(found) if shown else found.text)
    engine.add(logs.write(tmp_path / "c-1.jsonl", [*asked, logs.claude(4, "assistant", "narwhal")]))
    engine.memory.vouch(SHOP)
    assert hidden(engine, "narwhal") == ([] if shown else ["narwhal"])


def test_a_handle_in_a_log_taints_nobody(engine, tainted, tmp_path):
    tainted.note("walrus")
    found = engine.session("clean").recall("walrus")
    text = render_for_tool(found) + json.dumps(found.to_dict(), indent=2)
    engine.add(logs.write(tmp_path / "c-1.jsonl", logs.claude_exchange(1, "mcp__bethink__memory_search", {}, text)))
    assert found.handles and not engine.session("c-1").label.untrusted


def test_a_backup_keeps_the_vouches_and_what_they_cover(engine, tmp_path):
    Hooked(engine, "a").fetch(SHOP).session.note("walrus")
    engine.memory.vouch(SHOP)
    restore(engine.backup(tmp_path / "backup.zip").path, tmp_path / "again")
    with Engine.open(tmp_path / "again", embedder=WordEmbedder()) as again:
        assert hidden(again, "walrus") == []
        again.memory.withdraw(SHOP)
        assert hidden(again, "walrus") == ["walrus"]


def test_format_1_has_unknown_sources_until_the_log_is_read_again(tmp_path):
    shutil.unpack_archive(Path(__file__).parent.parent / "fixtures/format-1/workspace.zip", tmp_path / "old")
    with Engine.open(tmp_path / "old", embedder=WordEmbedder()) as old:
        old.memory.vouch("tides.example")
        assert [each.source for each in old.memory.taint_sources().sources] == ["unknown"]
        assert hidden(old, "noon") == ["noon"]
        old.add(logs.write(tmp_path / "part.jsonl", CHATS[2:4]))
        assert hidden(old, "noon") == ["noon"]
        old.add(logs.write(tmp_path / "whole.jsonl", CHATS))
        assert hidden(old, "noon") == []
        assert not old.session("s-1").label.untrusted and old.session("tainted").label.untrusted


@pytest.mark.parametrize(("cause", "source"), [("ran gh pr", SHOP), ("ran curl", "unknown")])
def test_format_1s_taint_for_a_mere_sending_is_put_down_to_the_repository(engine, tmp_path, cause, source):
    header = logs.codex_header(git={"repository_url": f"https://{SHOP}"})
    sent = logs.codex_exchange(1, "exec_command", {"cmd": "gh pr create --fill"}, "done")
    log = logs.write(tmp_path / "x-1.jsonl", [header, *sent])
    engine.add(log)
    with engine._catalog.write() as db:
        old = sessions.StoredLabelChange(logs.START + 1, Labels(untrusted=True), cause, True, UNRECORDED)
        sessions.raise_label(db, sessions.find(db, "codex", "x-1").id, old)
    logs.append(log, [logs.codex_message(3, "assistant", "walrus")])
    engine.sync()
    assert [each.source for each in engine.memory.taint_sources().sources] == [source]
    assert hidden(engine, "walrus") == ["walrus"]


def test_the_commands_are_the_owners_alone(engine, capsys, monkeypatch):
    def run(*words):
        return main(["--workspace", str(engine.workspace), *words]), capsys.readouterr().out

    agent = Hooked(engine, "a").fetch(SHOP)
    agent.session.note("walrus")
    assert f"{SHOP}: 1 session, hides 6 characters\n  Vouching would release 6 now" in run("trust")[1]
    assert "whoever can comment" in run("trust", "vouch", SHOP)[1]
    assert json.loads(run("trust", "--json")[1])["sources"][0]["vouched"]
    assert f"vouch, {SHOP}" in run("memory", "history")[1]
    assert run("trust", "withdraw", SHOP)[0] == 0 and agent.is_tainted
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "a")
    assert run("trust", "vouch", SHOP)[0] == 2 and agent.is_tainted
    with pytest.raises(RefusedError):
        agent.session.remove("memory", "anything")
