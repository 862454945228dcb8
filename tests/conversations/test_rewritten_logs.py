"""Logs that are not only appended to, in the forms of the two harnesses that show every case."""

import json

import pytest

from bethink.ingest.conversations import importer
from harnesses.replayed import copilot
from harnesses.replayed.gemini import Gemini, exchange, header, printed, reply, user, uuid
from support import logs

FETCH = "run_shell_command", {"command": "curl https://wombats.example"}, printed("A page.")


@pytest.fixture(params=["at once", "a record at a time"])
def gemini(request, memory, monkeypatch):
    if request.param != "at once":
        monkeypatch.setattr(importer, "_BATCH_STEPS", 1)
    return Gemini(memory.logs, "/srv/shop")


def texts(memory):
    return [turn.text for turn in memory.turns()]


def forget(memory, text):
    memory.engine.forget(next(turn.id for turn in memory.turns() if turn.text == text))


def read_again(memory):
    memory.configure(trust={"safe_tools": ["nothing"]})
    memory.engine.sync()


def write_whole(memory, *messages):
    log = memory.logs / "session.json"
    log.write_text(json.dumps(header(messages=messages), indent=2, sort_keys=True))
    return log


@pytest.mark.parametrize("synced_between", [False, True])
def test_later_words_take_a_messages_place_with_the_label_of_their_time(memory, gemini, synced_between):
    log = gemini.write(header(), user(1, "Go."), reply(2, "Half"), reply(3, "Clean."))
    if synced_between:
        memory.add()
    logs.append(log, [*exchange(4, *FETCH), reply(2, "Half a page."), reply(3, "Clean.")])
    for read in (memory.add, lambda: read_again(memory)):
        read()
        assert texts(memory)[:3] == ["Go.", "Half a page.", "Clean."] and len(texts(memory)) == 5
        assert "Half a page." in memory.untrusted() and "Clean." not in memory.untrusted()


def test_a_forgotten_message_does_not_return_in_other_words_or_as_a_copy(memory, gemini):
    log = gemini.write(header(), user(1, "The code is quokka."), reply(2, "So it is quokka"), user(3, "Next."))
    memory.add()
    forget(memory, "The code is quokka.")
    forget(memory, "So it is quokka")
    copies = [user(5, "<state_snapshot>Quokka.</state_snapshot>"), user(6, "The code is quokka.")]
    logs.append(log, [reply(2, "So it is quokka, then."), *copies, {"$patch": {"removeIds": [uuid(1)]}}])
    for read in (memory.engine.sync, lambda: read_again(memory)):
        read()
        assert texts(memory) == ["Next."]


@pytest.mark.parametrize("as_a_list", [False, True])
def test_the_messages_that_outlast_a_summary_are_not_doubled_but_words_said_again_are_kept(memory, gemini, as_a_list):
    kept = [
        user(3, "<state_snapshot>All is well.</state_snapshot>"),
        reply(4, [{"text": "Got it. Thanks for the additional context!"}], model=None),
        user(5, "Yes."),
        reply(6, [{"text": "Musing.", "thought": True}, {"text": "Done."}], model=None),
    ]
    summed_up = [{"$set": {"messages": kept}}] * 2 if as_a_list else [*kept, {"$patch": {"removeIds": [uuid(1)]}}]
    gemini.write(header(), user(1, "Yes."), reply(2, "Done."), *summed_up, user(7, "Yes."), reply(8, "Done."))
    memory.add()
    assert [(turn.text, turn.epoch) for turn in memory.turns()] == [
        ("Yes.", 0),
        ("Done.", 0),
        ("Yes.", 1),
        ("Done.", 1),
    ]


def test_a_list_of_the_history_adds_what_is_new_and_shortens_nothing(memory, gemini):
    history = {"$set": {"messages": [user(1, "A long […]"), reply(2, "One."), user(3, "Two.")]}}
    gemini.write(header(), user(1, "A long prompt."), history, history)
    memory.add()
    assert texts(memory) == ["A long prompt.", "One.", "Two."]


def test_a_reading_that_is_cut_off_loses_none_of_the_messages_in_one_line(memory, monkeypatch):
    history = {"$set": {"messages": [user(1, "One."), reply(2, "Two."), user(3, "Three.")]}}
    Gemini(memory.logs, "/srv/shop").write(header(), history, reply(4, "Four."))
    batches = importer._batches
    monkeypatch.setattr(importer, "_BATCH_STEPS", 1)
    with monkeypatch.context() as cut:
        cut.setattr(importer, "_batches", lambda *given: [next(batches(*given))])
        memory.add()
    logs.append(next(memory.logs.rglob("*.jsonl")), [user(5, "Five.")])
    memory.engine.sync()
    assert texts(memory) == ["One.", "Two.", "Three.", "Four.", "Five."]


def test_a_rewound_turn_stays_and_what_it_read_still_taints(memory):
    rewound = [user(2, "Fetch it."), *exchange(3, *FETCH), reply(4, "Rewound."), {"$rewindTo": uuid(2)}]
    Gemini(memory.logs, "/srv/shop").write(header(), reply(1, "Before."), *rewound, reply(5, "After."))
    memory.add()
    assert {"Rewound.", "After."} <= memory.untrusted() and "Before." not in memory.untrusted()


def test_a_log_that_is_cut_regrown_and_deleted_loses_no_turn_and_no_label(memory):
    its, first = copilot.Copilot(memory.logs, "/srv/shop"), copilot.prompt(1, "First.")
    its.write(first, *copilot.exchange(2, "web_fetch", {"url": "https://a.example"}, "."), copilot.reply(3, "Cut."))
    memory.add()
    log = its.write(first, copilot.prompt(4, "Again. " * 100), copilot.reply(5, "Regrown."))
    for change in (lambda: None, lambda: read_again(memory), log.unlink):
        change()
        memory.engine.sync()
        assert [text[:6] for text in texts(memory)] == ["First.", "web_fe", "Cut.", "Again.", "Regrow"]
        assert {"Cut.", "Regrown."} <= memory.untrusted()


def test_a_document_that_is_written_anew_waits_while_torn_and_doubles_nothing(memory):
    log = write_whole(memory, user(1, "One."), reply(2, "Tw"), user(3, "Gone."))
    memory.add()
    log.write_text(log.read_text()[:-20])
    (skipped,) = memory.engine.sync().skipped
    assert "still being written" in skipped.reason and len(texts(memory)) == 3
    messages = user(1, "One."), reply(2, "Two."), user(4, "Three.")
    write_whole(memory, *messages)
    assert not memory.engine.sync().skipped
    Gemini(memory.logs, "/srv/shop").write(
        header(), *messages, reply(5, "Four.")
    )  # as a later version does on resuming it
    memory.engine.sync()
    assert texts(memory) == ["One.", "Two.", "Gone.", "Three.", "Four."] and len(memory.engine.sessions()) == 1
