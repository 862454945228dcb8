"""Threads take turns at searches, and none can hold up the others for good."""

import threading
from contextlib import contextmanager

import pytest

from bethink.core import turns
from bethink.store.search import keyword_index
from support.daemon import PATIENCE, eventually


@pytest.fixture
def line(monkeypatch):
    """A line of its own, in which no turn ends by itself."""
    monkeypatch.setattr(turns, "_LONGEST_SECONDS", PATIENCE)
    monkeypatch.setattr(turns, "_line", turns._Line())
    return turns._line


@contextmanager
def queueing(line, done, **urgent_by_name):
    """Threads that join the line one after the other, and add their names to `done` in their turns."""

    def work(name, urgent):
        with turns.taken(urgent=urgent):
            done.append(name)

    threads = [threading.Thread(target=work, args=each) for each in urgent_by_name.items()]
    for count, thread in enumerate(threads, 1):
        thread.start()
        eventually(lambda count=count: len(line.waiting) == count)
    yield threads
    for thread in threads:
        thread.join(PATIENCE)


def test_urgent_work_goes_first_and_long_work_to_the_end(line, monkeypatch):
    monkeypatch.setattr(turns, "_SLICE_SECONDS", 0)
    done = []
    with turns.taken(), turns.taken(), queueing(line, done, first=False, second=False, hook=True):
        assert not done
        turns.let_others_go()
        assert done == ["hook", "first", "second"]


def test_an_urgent_writer_gets_the_lock_first(line):
    lock, done = turns.Lock(), []

    def write(name):
        with turns.taken(urgent=name == "hook"), lock.held():
            done.append(name)

    threads = [threading.Thread(target=write, args=[name]) for name in ("first", "second", "hook")]
    with lock.held():
        for count, thread in enumerate(threads, 1):
            thread.start()
            eventually(lambda count=count: len(lock._line.waiting) == count)
    for thread in threads:
        thread.join(PATIENCE)
    assert done == ["hook", "first", "second"]


def test_others_work_while_a_recall_waits_for_its_model(engine, embedder, line, monkeypatch):
    engine.note("A heron.")
    embed, found = embedder.embed_query, []

    def embed_after_another_recall(text):
        if text == "heron":
            (other := threading.Thread(target=lambda: found.append(engine.recall("a heron")))).start()
            other.join(PATIENCE / 2)
            assert found
        return embed(text)

    monkeypatch.setattr(embedder, "embed_query", embed_after_another_recall)
    assert engine.recall("heron").results and found[0].results


def test_a_thread_that_blocks_in_its_turn_loses_it(engine, line, monkeypatch):
    monkeypatch.setattr(turns, "_LONGEST_SECONDS", 0.01)
    saved = []
    with turns.taken():
        (other := threading.Thread(target=lambda: saved.append(engine.note("A heron.")))).start()
        other.join(PATIENCE)
        assert saved


def test_a_call_that_fails_gives_up_its_turn(engine, line):
    with pytest.raises(ZeroDivisionError), turns.taken(), turns.aside():
        raise ZeroDivisionError
    assert (line._holder, line.waiting) == (None, [])


def test_what_the_index_lacks_is_analysed_once_and_found_as_in_a_new_index(engine, monkeypatch):
    monkeypatch.setattr(keyword_index, "_WORTH_KEEPING", 2)
    engine.recall("heron")
    analysed, documents = [], keyword_index._documents
    monkeypatch.setattr(
        keyword_index, "_documents", lambda db, rows, how: analysed.extend(rows) or documents(db, rows, how)
    )
    saved = []
    for pair in range(3):
        saved += [engine.note(f"A heron {'and a crane ' * pair}at {place}.").id for place in ("dawn", "dusk")]
        assert {hit.id for hit in engine.recall("heron").results} == set(saved)
    assert len(analysed) == len(saved)
    engine.memory.retire_note(saved[0])
    before = [(hit.id, hit.score) for hit in engine.recall("heron crane").results]
    engine.reindex()
    assert [(hit.id, hit.score) for hit in engine.recall("heron crane").results] == before
    engine.forget(saved[2])
    assert saved[2] not in {hit.id for hit in engine.recall("heron").results}
