import json
import os

import pytest

from bethink import Config, Engine, InvalidRequestError, NotFoundError
from bethink.config import EmbedderConfig
from support import logs
from support.fakes import WordEmbedder
from support.workspaces import edit, entries, files_of, holding, matches

WORD = "quokkazorb"
TEXT = f"The locker at the station opens to {WORD} and nothing else."


def places(forgotten):
    return sorted((copy.kind, copy.path and os.path.basename(copy.path)) for copy in forgotten.copies if copy.path)


def test_a_forgotten_note_leaves_no_byte_though_another_engine_is_open(open_engine, engine):
    other, agent = open_engine(), engine.session("s")
    for number in range(40):
        agent.note(f"ordinary note {number} " * 20)
    note = agent.note(f"{WORD} was the first wording", tags=[WORD])
    edit(engine, "notes.md", lambda text: text.replace(f"{WORD} was the first wording", TEXT))
    stale = files_of(engine)["notes.md"]
    agent.taint(f"read that {TEXT}")
    for query in (f"{WORD} again", "locker", "ordinary note 7"):
        other.recall(query, limit=1)
    (engine.workspace / "logs").mkdir()
    (engine.workspace / "logs" / "bethink.log.1").write_text(f"first\nfailed on {TEXT}\nlast\n")
    assert len(holding(engine.workspace, WORD)) >= 4

    forgotten = engine.forget(note.id)
    assert holding(engine.workspace, WORD) == [] and forgotten.ids == (note.id,)
    assert [copy.kind for copy in forgotten.copies] == ["backup"] and not matches(other, WORD)
    (log,) = (engine.workspace / "recalls").iterdir()
    assert [json.loads(line)["query"] for line in log.read_text().splitlines()][:3] == ["", "", "ordinary note 7"]

    (engine.workspace / "notes.md").write_bytes(stale)
    assert engine.status().kinds == {"note": 40} and WORD.encode() not in files_of(engine)["notes.md"]
    assert agent.label.untrusted and engine.forget(note.id).ids == ()


@pytest.mark.parametrize("fate", ["stays", "replaced", "dropped", "discarded"])
def test_what_identity_or_the_history_holds_can_be_forgotten(engine, tainted, fate):
    engine.memory.add("memory", "other")
    saved = (tainted if fate == "discarded" else engine.memory).add("memory", TEXT)
    if fate == "replaced":
        engine.memory.replace("memory", TEXT, "later")
    elif fate == "dropped":
        saved = engine.memory.remove("memory", TEXT)
    elif fate == "discarded":
        engine.memory.discard(saved.id)
    engine.forget(saved.id)
    assert holding(engine.workspace, WORD) == []
    engine.memory.undo()
    assert TEXT not in entries(engine) and holding(engine.workspace, WORD) == []


@pytest.mark.parametrize("named", ["entry", "note"])
@pytest.mark.parametrize("project", [None, "shop"])
def test_a_removed_entry_is_forgotten_with_all_that_notes_kept_of_it(engine, named, project):
    entry = engine.memory.add("memory", TEXT, project=project)
    engine.memory.consolidate("memory", [TEXT], ["shorter"])
    engine.memory.add("memory", TEXT, project=project)
    dropped = engine.memory.remove("memory", TEXT)
    forgotten = engine.forget((entry if named == "entry" else dropped).id)
    assert holding(engine.workspace, WORD) == [] and places(forgotten) == []


def test_a_dropped_entry_that_quotes_it_is_said_to_be_in_notes(engine):
    engine.memory.add("memory", f"Mind this: {TEXT}")
    engine.memory.remove("memory", f"Mind this: {TEXT}")
    assert places(engine.forget(engine.note(TEXT).id)) == [("dropped", "notes.md")]


def test_a_dry_run_gives_all_that_would_go_and_takes_nothing(engine, folder):
    sentences = [f"Sentence {number} tells of {WORD} at some length." for number in range(150)]
    turn = {"session": "s", "role": "user", "text": " ".join(sentences), "time": "2026-01-01"}
    (folder / "talk.jsonl").write_text(json.dumps(turn) + "\n")
    engine.add(folder)
    note = engine.note("first wording")
    engine.update_note(note.id, "second wording")
    assert [(each.text, each.is_earlier) for each in engine.forget(note.id, dry_run=True).would_go] == [
        ("second wording", False),
        ("first wording", True),
    ]
    hit = engine.recall(WORD).results[0]
    foreseen = engine.forget(hit.id, dry_run=True)
    assert len(foreseen.ids) > 1 and foreseen.would_go[0].text.startswith(sentences[0])
    assert all(any(sentence in each.text for each in foreseen.would_go) for sentence in sentences)
    assert matches(engine, WORD) and engine.forget(hit.id).ids == foreseen.ids


def test_a_query_that_tells_nothing_of_the_text_stays_in_the_log(engine):
    note = engine.note("The locker code is 4815, which I keep with my passport.")
    harmless = ["which day do we deploy", "how do we review code", "what do I keep with my bike"]
    for query in (*harmless, "passport", "is it 4815?"):
        engine.recall(query)
    engine.forget(note.id)
    (log,) = (engine.workspace / "recalls").iterdir()
    assert [json.loads(line)["query"] for line in log.read_text().splitlines()] == [*harmless, "", ""]
    assert note.id not in log.read_text()


@pytest.mark.parametrize("untrusted", [False, True])
def test_a_forgotten_turn_stays_away_however_its_log_is_read_again(open_engine, engine, tmp_path, untrusted):
    long_turn = logs.claude(2, "user", f"{TEXT} " + "It goes on and on. " * 200 + f"So, {WORD}.")
    title = {"type": "summary", "summary": f"About {WORD}", "sessionId": "c-1"}
    log = logs.write(tmp_path / "logs" / "c-1.jsonl", [logs.claude(1, "user", "hello there"), long_turn, title])
    engine.add(log.parent, untrusted=untrusted)
    assert places(engine.forget(matches(engine, WORD)[0].id)) == [("log", "c-1.jsonl")]
    assert holding(engine.workspace, WORD) == []

    logs.append(log, [logs.claude(3, "user", "goodbye now")])
    open_engine(trust={"policy": "strict"}).sync()
    engine.clear()
    engine.add(log.rename(tmp_path / "c-1.jsonl"), untrusted=False)
    assert engine.status().kinds == {"turn": 2} and holding(engine.workspace, "locker") == []


def test_forgetting_a_session_takes_its_notes_its_subagents_and_its_unread_turns(engine, tmp_path):
    log = logs.write(tmp_path / "logs" / "c-1.jsonl", [logs.claude(1, "user", TEXT)])
    sidechain = logs.claude(2, "assistant", f"found {WORD}", isSidechain=True, agentId="1")
    logs.write(tmp_path / "logs" / "c-1" / "subagents" / "agent-1.jsonl", [sidechain])
    logs.write(tmp_path / "logs" / "c-2.jsonl", [logs.claude(5, "user", "another matter", "c-2")])
    engine.add(log.parent)
    agent = engine.session("c-1")
    agent.taint(f"searched the web for {WORD}")
    agent.note(f"noted {WORD}")
    agent.recall(WORD)
    logs.append(log, [logs.claude(3, "user", f"once more, {WORD}")])

    engine.forget(session="c-1")
    engine.sync()
    assert holding(engine.workspace, WORD) == []
    assert [each.session for each in engine.sessions(subagents=True)] == ["c-2"] and agent.label.untrusted


def test_the_reply_lists_the_copies_that_remain(engine, tmp_path):
    turns = [logs.plain(1, "assistant", f"You said: {TEXT.upper()} Noted."), logs.plain(2, "owner", "At the station.")]
    logs.write(tmp_path / "in" / "a.jsonl", turns)
    (tmp_path / "in" / "b.md").write_text("Try ZX-4471 first.")
    engine.add(tmp_path / "in")
    engine.memory.add("user", TEXT)
    note = engine.note(f"{TEXT} The spare is ZX-4471.")
    (engine.workspace / "notes.md~").write_bytes(files_of(engine)["notes.md"])
    expected = [("document", "b.md"), ("file", "notes.md~"), ("identity", "user.md"), ("turn", "a.jsonl")]
    assert places(engine.forget(note.id)) == expected


@pytest.mark.parametrize("step", range(5))
def test_a_purge_that_was_cut_short_is_finished_later(open_engine, engine, monkeypatch, step):
    engine.note("another")
    note = engine.note(TEXT)
    engine.recall(WORD)
    calls, fsync = iter(range(999)), os.fsync

    def interrupted(descriptor):
        if next(calls) == step:
            raise KeyboardInterrupt
        fsync(descriptor)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "fsync", interrupted)
        engine.forget(note.id)
    engine = open_engine()
    assert not matches(engine.session("s"), "locker")
    engine.sync()
    assert holding(engine.workspace, WORD) == []


def test_what_cannot_be_forgotten_is_refused_with_the_remedy(engine, tmp_path):
    (tmp_path / "a.md").write_text(TEXT)
    engine.add(tmp_path / "a.md")
    with pytest.raises(InvalidRequestError, match="remove --file"):
        engine.forget(matches(engine, WORD)[0].id)
    with pytest.raises(NotFoundError):
        engine.forget("nobody")
    for harness in ("codex", "plain"):
        engine.session("7", harness).note(harness)
    with pytest.raises(InvalidRequestError, match="name the harness"):
        engine.forget("7")
    engine.forget("7", harness="codex")
    assert matches(engine, "plain") and not matches(engine, "codex")


def test_a_vector_is_forgotten_while_the_model_is_switched_off(tmp_path):
    with Engine.open(tmp_path, embedder=WordEmbedder()) as engine:
        engine.note("An otter.")
        gone = engine.note(TEXT)
        engine.recall("otter")
    assert list(tmp_path.glob("index/vectors-*"))
    with Engine.open(tmp_path, config=Config(embedder=EmbedderConfig(model="none"))) as engine:
        engine.forget(gone.id)
    assert not list(tmp_path.glob("index/vectors-*"))
    with Engine.open(tmp_path, embedder=WordEmbedder()) as engine:
        assert [hit.source for hit in engine.recall("otter").primary] == ["hybrid"]


def test_an_earlier_wording_that_quotes_it_after_quotes_and_backslashes_is_forgotten(engine):
    engine.note(f'He wrote "text": "C:\\" and then:\n{TEXT}')
    edit(engine, "notes.md", lambda text: text.replace(TEXT, "nothing"))
    engine.forget(engine.note(TEXT).id)
    assert holding(engine.workspace, WORD) == []
