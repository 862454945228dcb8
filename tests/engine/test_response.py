import json
import os
from datetime import date

import pytest

from bethink import BethinkError, LimitError, NotFoundError, Recall, Shown
from bethink.lexical import QuerySyntaxError
from support.folders import files_with, names, write

KAFKA = "# Queues\n\nWe compared three.\n\n## Decision\n\nWe left Kafka for its cost.\n\n## Later\n\nNo regrets.\n"


@pytest.fixture
def notes(engine, folder):
    dated = "---\ndate: {}\ntags: [{}]\n---\nA kafka note about {}."
    files = {
        "kafka.md": KAFKA,
        "old/may.md": dated.format("2023-05-31T23:30:00Z", "Über, ops", "brokers"),
        "old/june.md": dated.format("2023-06-01", "ops_x", "topics"),
        "plain.txt": "Kafka wrote novels.",
    }
    engine.add(write(folder, files))
    return engine


def test_the_response_has_the_documented_shape(notes, folder):
    found = notes.recall("why did we leave Kafka? cost", limit=1)
    response = json.loads(json.dumps(found.to_dict()))
    (hit,) = response["results"]
    start = KAFKA.index("## Decision")
    expected_place = {"collection": "notes", "path": str(folder / "kafka.md"), "lines": [5, 7], "heading": "Decision"}
    assert hit["provenance"].items() >= (expected_place | {"bytes": [start, start + 40], "page": None}).items()
    assert hit.items() >= {"kind": "document", "type": "markdown", "trust": "memory", "class": "private"}.items()
    assert not (hit["truncated"] or hit["stale"] or hit["untrusted"] or hit["supplementary"])
    assert [hit["content"][slice(*span)] for span in hit["highlights"]][-2:] == ["Kafka", "cost"]
    assert response["meta"].items() >= {"totalReturned": 1, "hasSupplementary": False, "noHits": False}.items()
    assert response["sources"][0]["hits"] == [hit["id"]]
    assert response["summary"].startswith("1 passage from 1 file, dated ")
    assert Recall.from_dict(response) == found


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"type": "text"}, ["plain.txt"]),
        ({"kind": ["turn", "note"]}, []),
        ({"path": "old"}, ["june.md", "may.md"]),
        ({"path": "ol"}, []),
        ({"path": ["*.txt", "old/m*"]}, ["may.md", "plain.txt"]),
        ({"tags": ["über", "#ops"]}, ["may.md"]),
        ({"tags": "ops%"}, []),
        ({"until": "2023-05-31"}, ["may.md"]),
        ({"until": "2023-05"}, ["may.md"]),
        ({"since": date(2023, 6, 1), "until": "2023"}, ["june.md"]),
        ({"since": "0001", "until": "9999-12-31"}, ["june.md", "kafka.md", "may.md", "plain.txt"]),
        ({"path": "old/**/*.md"}, ["june.md", "may.md"]),
        ({"path": ["~\0", "/\ud800"]}, []),
        ({"since": "1d"}, ["kafka.md", "plain.txt"]),
        ({"who": "x' OR 1=1 --"}, []),
    ],
)
def test_filters_choose_among_the_matches(notes, filters, expected):
    assert files_with(notes, "kafka", **filters) == expected


def test_a_path_filter_may_be_spelt_as_the_added_path_was(notes, folder, tmp_path, monkeypatch):
    (tmp_path / "link").symlink_to(folder)
    monkeypatch.chdir(folder)
    for path in (tmp_path / "link" / "old", "./old", "../link/old/*.md"):
        assert files_with(notes, "kafka", path=path) == ["june.md", "may.md"]


def test_a_remembered_filter_follows_later_changes(notes, folder):
    assert files_with(notes, "kafka", tags="ops") == ["may.md"]
    (folder / "old/may.md").unlink()
    notes.add(write(folder, {"new.md": "kafka #ops"}))
    assert files_with(notes, "kafka", tags="ops", trusted_only=True) == ["new.md"]
    notes.add(folder, untrusted=True)
    assert files_with(notes, "kafka", tags="ops") == ["new.md"]
    assert files_with(notes, "kafka", tags="ops", trusted_only=True) == []


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"limit": 0}, "limit"),
        ({"limit": 101}, "limit"),
        ({"limit": "3"}, "limit"),
        ({"kind": "email"}, "kind"),
        ({"since": "soon"}, "since"),
        ({"since": "2024", "until": "2023"}, "since is later"),
        ({"until": 5}, "until"),
        ({"tags": 3}, "tags"),
        ({"min_score": float("nan")}, "min_score"),
        ({"rerank": "yes"}, "rerank"),
        ({"colour": "red"}, "colour"),
        ({"collection": "nots"}, "nots"),
    ],
)
def test_a_bad_option_is_named(notes, options, named):
    with pytest.raises(BethinkError, match=named):
        notes.recall("kafka", **options)


def test_a_query_past_the_limit_is_refused(notes):
    assert notes.recall("kafka " + "x" * 9994).results
    with pytest.raises(LimitError, match="query_characters"):
        notes.recall("x" * 10_001)


def test_min_score_cuts_the_tail(notes):
    hits = notes.recall("kafka cost").primary
    assert notes.recall("kafka cost", min_score=hits[0].score).primary == hits[:1]


def test_min_score_holds_for_supplementary_hits(engine, folder):
    engine.add(write(folder, {"a.md": "A walrus, as [[b]] says.", "b.md": "Otters."}))
    hit, linked = engine.recall("walrus", limit=1).results
    assert engine.recall("walrus", limit=1, min_score=linked.score).results == (hit, linked)
    assert engine.recall("walrus", limit=1, min_score=hit.score).results == (hit,)


def test_many_copies_of_one_text_do_not_crowd_out_the_others(engine, folder):
    others = {f"other{n}.md": f"Walrus number {n} swims far out at sea with the rest." for n in range(4)}
    engine.add(write(folder, others | {f"copy{n}.md": "walrus licence" for n in range(200)}))
    found = engine.recall("walrus")
    assert sorted(names(found)[1:]) == list(others)
    assert len(found.results[0].provenance.also) == 20


def test_the_query_language_also_constrains_vector_hits(notes):
    assert names(notes.recall("body:kafka NOT note -cost", syntax=True)) == ["plain.txt"]
    assert names(notes.recall('title:decision AND "left kafka"', syntax=True)) == ["kafka.md"]
    assert names(notes.recall("body:novel*", syntax=True)) == ["plain.txt"]
    with pytest.raises(QuerySyntaxError, match="row"):
        notes.recall("row:1", syntax=True)


def test_long_content_is_cut_around_the_match_and_show_gives_it_all(engine, folder):
    text = "Nothing happens here at all. " * 28 + "Then the walrus arrives."
    engine.add(write(folder, {"a.txt": text}))
    hit = engine.recall("walrus").results[0]
    assert (hit.truncated, hit.content_length) == (True, len(text))
    assert len(hit.content) <= 600
    assert hit.content.startswith("Nothing")
    assert hit.content == text[hit.content_start :]
    assert engine.show(hit.id).hit.content == engine.recall("walrus", expand=True).results[0].content == text


def test_show_and_expand_give_the_neighbours(notes):
    hit, *extra = notes.recall("cost", limit=1, expand=True).results
    around = [each for each in extra if each.source == "context"]
    shown = notes.show(hit.id)
    assert [each.provenance.heading for each in shown.hits] == ["Queues", "Decision", "Later"]
    assert [(each.id, each.supports) for each in around] == [(each.id, hit.id) for each in shown.before + shown.after]
    assert Shown.from_dict(shown.to_dict()) == shown
    with pytest.raises(NotFoundError, match="no passage"):
        notes.show("0" * 16)


def test_a_changed_file_is_stale_and_a_touched_one_is_not(notes, folder):
    os.utime(folder / "plain.txt")
    assert not notes.recall("novels").results[0].stale
    write(folder, {"plain.txt": "Kafka wrote letters."})
    found = notes.recall("novels")
    assert found.results[0].stale
    assert any(gap.startswith("Stale") for gap in found.gaps)


def test_explain_is_given_only_on_request(notes):
    assert "explain" not in notes.recall("cost").to_dict()["results"][0]
    hit = notes.recall("cost", explain=True).to_dict()["results"][0]
    assert hit["explain"]["bm25_score"] > 0
    assert hit["explain"]["final_score"] == pytest.approx(hit["score"], abs=1e-3)


def test_a_stream_answers_by_keyword_first(notes):
    first, final = notes.recall_stream("kafka cost")
    assert (first.stage, first.found.method, names(first.found)[0]) == ("keyword", "keyword", "kafka.md")
    assert (final.stage, final.found) == ("final", notes.recall("kafka cost"))
