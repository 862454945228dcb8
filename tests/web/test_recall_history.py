"""`Engine.recalls`, behind the page's Activity view."""

import json

import pytest

from bethink import InvalidRequestError
from support.fakes import WordEmbedder


@pytest.fixture(scope="module")
def real_embedder():
    """The model is not the point here."""
    return WordEmbedder()


def queries(engine, **options):
    return {each.session: [recall.query for recall in each.recalls] for each in engine.recalls(**options)}


def test_recalls_are_grouped_by_session_the_latest_first(filled):
    agent = filled.session("s-7", "codex")
    agent.recall("deploy")
    filled.recall("locker")
    agent.taint("read a web page")
    found = agent.recall("brokers")
    assert list(queries(filled).items()) == [("s-7", ["brokers", "deploy"]), (None, ["locker"])]
    assert queries(filled, limit=2) == {"s-7": ["brokers"], None: ["locker"]}
    latest = filled.recalls()[0]
    assert (latest.harnesses, latest.labels.untrusted, latest.causes[-1]) == (("codex",), True, "read a web page")
    assert [each.id for each in latest.recalls[0].given] == [hit.id for hit in found.results]


def test_a_session_has_the_title_that_the_list_of_sessions_gives_it(filled):
    (listed,) = filled.sessions()
    filled.session(listed.session, listed.harness).recall("deploy")
    assert filled.recalls()[0].title == listed.title == "Then we drop Kafka, and the locker code is 48151623."


def test_what_has_left_is_only_counted_and_what_is_forgotten_leaves_no_word(filled, folder):
    note = filled.note("The safe opens with 90210417.")
    filled.recall("safe 90210417", kind="note")
    filled.recall("brokers", 1, path="queues.md")
    filled.remove(file=folder / "queues.md")
    filled.forget(note.id)
    (owner,) = filled.recalls()
    assert [(each.query, each.given, each.gone) for each in owner.recalls] == [("brokers", (), 1), ("", (), 0)]


def test_earlier_months_follow_and_damaged_lines_are_passed_over(engine):
    engine.recall("now")
    line = {"time": "2020-01-05T10:00:00Z", "session": None, "query": "then", "hits": []}
    spoilt = [{"time": 5}, {"time": "soon"}, {"session": 3}, {"session": "\ud800"}, {"query": None}, {"hits": [1]}]
    lines = [json.dumps(line | each) for each in ({}, *spoilt)] + ["[]", "   ", "[" * 9999, '{"time": "2020']
    (engine.workspace / "recalls" / "2020-01.jsonl").write_bytes("\n".join(lines).encode() + b"\n\xff\0")
    assert queries(engine) == {None: ["now", "then"]}


@pytest.mark.parametrize("limit", [0, 5001, "9", True])
def test_a_limit_out_of_range_is_refused(engine, limit):
    with pytest.raises(InvalidRequestError, match="from 1 to 5000"):
        engine.recalls(limit=limit)
