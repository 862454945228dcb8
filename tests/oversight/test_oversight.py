"""Projects, transcripts, previews of vouches, the cost of injection and muting."""

from datetime import UTC, datetime, timedelta

import pytest

from bethink import Engine, InvalidRequestError, NotFoundError
from support import logs
from support.folders import write

LONG = " ".join(f"Valve {number} of the cooling loop was checked and found tight." for number in range(90))
RULING = "The invoices go out on the first Monday, because the bank is closed at weekends."
PROMPT = "on which day do the invoices go out, the first Monday?"


def edit(second, file):
    return logs.claude_exchange(second, "Edit", {"file_path": f"/srv/shop/{file}"}, "Done.")


@pytest.fixture
def engine(tmp_path, embedder):
    config = write(tmp_path, {"config.toml": "injection.deadline_seconds = 25"}) / "config.toml"
    records = [
        logs.claude(1, "user", "Please check every valve of the cooling loop."),
        *edit(2, "valves.py"),
        *edit(4, "valves.py"),
        *edit(6, "pump.py"),
        logs.claude(8, "assistant", LONG),
        *logs.claude_exchange(10, "WebFetch", {"url": "https://valves.example/manual"}, "A manual."),
        logs.claude(12, "assistant", "The manual says to replace the gasket yearly."),
    ]
    logs.write(tmp_path / "logs/c-1.jsonl", [each | {"cwd": "/srv/shop"} for each in records])
    logs.write(tmp_path / "logs/plain.jsonl", [logs.plain(99, "owner", "Draft the post.", project="blog")])
    with Engine.open(tmp_path / "workspace", config=config, embedder=embedder) as opened:
        opened.add(tmp_path / "logs")
        yield opened


def start(engine, session, harness="codex"):
    body = {"sessionKey": session, "harness": harness, "project": "/srv/shop", "source": "startup"}
    return engine.hooks.handle("session-start", body)["inject"]


def test_a_project_shows_just_what_its_next_session_is_given(engine):
    engine.memory.add("memory", "Tabs, never spaces.", project="/srv/shop")
    engine.memory.add("memory", "Posts are short.", project="blog")
    engine.note(RULING, project="/srv/shop", pinned=True)
    engine.note("Water the plants.", project="garden")
    assert [(each.name, each.sessions, each.notes, each.entries) for each in engine.projects()] == [
        ("blog", 1, 0, 1),
        ("shop", 1, 1, 1),
        ("garden", 0, 1, 0),
    ]
    shop = engine.project_overview("shop")
    assert shop.identity.memory.entries == ("Tabs, never spaces.",)
    assert [(each.path, each.changes) for each in shop.files] == [("valves.py", 2), ("pump.py", 1)]
    assert ([each.session for each in shop.sessions], [each.text for each in shop.notes]) == (["c-1"], [RULING])
    assert RULING in shop.briefing.text and start(engine, "next").endswith(shop.briefing.text)
    with pytest.raises(NotFoundError, match="no project is named"):
        engine.project_overview("shoe")


def test_a_transcript_comes_in_parts_of_whole_turns_and_says_where_taint_began(engine):
    whole = engine.transcript("c-1")
    parts = [
        turn for first in range(0, whole.total, 2) for turn in engine.transcript("c-1", start=first, limit=2).turns
    ]
    assert tuple(parts) == whole.turns and whole.total == whole.summary.turns
    (long,) = (turn for turn in whole.turns if turn.text.startswith("Valve 0"))
    assert long.text.split() == LONG.split()
    (rise,) = whole.rises
    assert (rise.source, rise.vouched) == ("valves.example", False)
    assert [turn.number for turn in whole.turns if turn.labels.untrusted] == [*range(rise.before_turn, whole.total)]

    piece = engine.recall("Valve 89 tight", kind="turn").results[0]
    engine.memory.mark(piece.id, "wrong", "One leaked.")
    (found,) = engine.transcript(turn=piece.id, limit=1).turns
    assert (found.id, found.status, found.reason) == (long.id, "wrong", "One leaked.")
    engine.forget(whole.turns[0].id)
    assert [turn.number for turn in engine.transcript("c-1").turns] == [*range(whole.total - 1)]
    assert engine.transcript("c-1", start=500).turns == ()


def test_a_preview_says_what_the_vouch_then_does_and_changes_nothing(engine):
    before = engine.revision()
    preview = engine.preview_vouch("https://valves.example/")
    assert engine.revision() == before and engine.transcript("c-1").labels.untrusted
    assert any("gasket" in each.opening for each in preview.examples)
    done = engine.memory.vouch("valves.example")
    assert (preview.source, preview.sessions, preview.characters) == (done.source, 1, done.characters)
    assert engine.transcript("c-1").rises[0].vouched
    with pytest.raises(InvalidRequestError, match="strangers"):
        engine.preview_vouch("*")


def test_cost_counts_the_characters_that_were_given_and_the_lines_that_were_opened(engine):
    engine.memory.add("user", "Lives in Graz.")
    note, agent = engine.note(RULING), engine.session("a", "claude-code")
    standing, line = start(engine, "b"), agent.inject(PROMPT).text
    assert engine.cost(opened=True).lines == ()
    engine.session("stranger").show(note.id)
    agent.show(note.id)
    agent.recall("gasket")

    cost = engine.cost()
    assert {(each.harness, each.occasion) for each in cost.days} == {
        ("claude-code", "prompt"),
        ("codex", "identity"),
        ("codex", "briefing"),
    }
    assert cost.characters == len(standing) - len("\n") + len(line)
    assert [(each.passage.id, each.times, each.opened) for each in engine.cost(opened=True).lines] == [(note.id, 1, 1)]
    given, asked = sorted(engine.transcript("a").deliveries, key=lambda each: each.occasion)
    assert (given.characters, given.opened, asked.query) == (len(line), (note.id,), "gasket")
    briefed = engine.transcript("b").deliveries[-1]
    assert briefed.withheld == tuple(each.id for each in briefed.given if each.labels.untrusted) != ()
    for zone, hours in (("Pacific/Kiritimati", 14), ("Pacific/Pago_Pago", -11)):
        day = (given.time.astimezone(UTC) + timedelta(hours=hours)).date().isoformat()
        assert day in {each.day for each in engine.cost(time_zone=zone).days}
    assert cost.last_day <= datetime.now(UTC).date().isoformat()
    with pytest.raises(InvalidRequestError, match="Europe/Berlin"):
        engine.cost(time_zone="../Mars")


def test_a_muted_line_and_its_copies_are_given_to_no_prompt_or_briefing_until_unmuted(engine):
    note = engine.note(RULING, pinned=True)
    copy = engine.note(RULING, project="/srv/shop")
    request = engine.transcript("c-1").turns[0]
    for each in (note, request):
        engine.mute(each.id)
    assert engine.session("a").inject(PROMPT, "/srv/shop").text == ""
    briefing = start(engine, "b")
    assert RULING not in briefing and request.text not in briefing
    assert RULING in engine.session("a").recall("invoices").text and request.text in engine.handoff("c-1").text
    assert {each.passage.id for each in engine.cost().muted} == {note.id, request.id}
    engine.unmute(copy.id)
    assert RULING in engine.session("c").inject(PROMPT).text
    with pytest.raises(NotFoundError, match="not muted"):
        engine.unmute(note.id)
    with pytest.raises(InvalidRequestError, match="remove the entry"):
        engine.mute(engine.memory.add("user", "Lives in Graz.").id)


def test_a_notes_history_includes_that_of_the_note_which_it_superseded(engine):
    old, other = engine.note("We use Node 18."), engine.note("Tea is at four.")
    engine.update_note(old.id, "We use Node 20.")
    engine.retire_note(other.id)
    new = engine.note("We use Node 22.", supersedes=old.id)
    assert [each.action for each in engine.note_history(new.id)] == ["supersede", "update"]


def test_the_revision_follows_every_change_and_no_reading(engine, folder):
    note = engine.note(RULING)
    changes = [
        lambda: engine.add(folder),
        lambda: engine.remove(folder.name),
        lambda: engine.session("a").taint("read a page"),
        lambda: engine.session("a").inject(PROMPT),
        lambda: engine.session("a").show(note.id),
        lambda: engine.recall("valve"),
        lambda: engine.mute(note.id),
        lambda: engine.unmute(note.id),
        lambda: engine.memory.mark("c-1", "wrong", "One."),
        lambda: engine.memory.mark("c-1", "wrong", "Two."),
        lambda: engine.memory.vouch("unseen.example"),
        lambda: engine.memory.add("user", "Lives in Graz."),
    ]
    for change in changes:
        before = engine.revision()
        engine.preview("valve"), engine.memory.review(), engine.cost(), engine.status()
        assert engine.revision() == before
        change()
        assert engine.revision() != before, changes.index(change)
