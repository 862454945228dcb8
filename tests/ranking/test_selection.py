"""Each thing is shown once, and its present state before its past."""

import pytest

from bethink import Recall

IN_A_PROJECT = {"project": "/srv/shop"}
CHANGES = [
    ("We use Redis for the job queue.", "We moved the job queue to SQS.", "what do we use for the job queue?"),
    (
        "The staging database listens on port 5433.",
        "The staging database listens on port 6543.",
        "staging database port",
    ),
    ("Deploys go out on Thursdays.", "Deploys go out on Tuesdays.", "when do deploys go out?"),
    (
        "The importer retries failed uploads.",
        "The importer no longer retries failed uploads.",
        "importer retries uploads",
    ),
]


def marks(found):
    return [(hit.content, hit.outdated_by is not None) for hit in found.primary]


@pytest.mark.parametrize("more", [{}, IN_A_PROJECT], ids=["chat", "work"])
@pytest.mark.parametrize(("old", "new", "query"), CHANGES)
def test_the_later_comes_first_and_the_earlier_says_that_it_may_be_outdated(indexed, method, more, old, new, query):
    engine = indexed(turns=[("a", 30, "assistant", old, more), ("b", 2, "assistant", new, more)], method=method)
    found = engine.recall(query)
    assert marks(found) == [(new, False), (old, True)]
    assert found.primary[1].outdated_by == found.primary[0].id and found.primary[0].score >= found.primary[1].score
    assert found.text.endswith(f"{old}\n(may be outdated: see hit 1)")
    assert Recall.from_dict(found.to_dict()) == found
    assert marks(engine.recall(query, 1)) == [(new, False)]


@pytest.mark.parametrize(("old", "new", "query"), CHANGES)
def test_a_later_note_outdates_an_earlier_one_in_a_prompts_lines_too(engine, old, new, query):
    engine.note(old), engine.note(new)
    assert marks(engine.recall(query)) == [(new, False), (old, True)]
    assert f"(may be outdated) {old}" in engine.session("s").inject(query).text


def test_a_question_about_the_past_finds_the_past(indexed):
    old, new = "We chose Redis for the job queue because it was installed.", "We moved the job queue to SQS."
    engine = indexed(turns=[("a", 30, "assistant", old, IN_A_PROJECT), ("b", 2, "assistant", new, IN_A_PROJECT)])
    assert engine.recall("why did we choose Redis for the job queue?").primary[0].content == old


@pytest.mark.parametrize(
    ("first", "second", "query"),
    [
        ("The staging database listens on port 5433.", "The search database listens on port 9200.", "database port"),
        ("Ticket OPS-1 is about the slow importer.", "Ticket OPS-2 is about the slow importer.", "OPS-1 importer"),
        ("The staging database runs on port 5433.", "The production database runs on port 5433.", "database port"),
        ("Invoices are stored in S3.", "I changed nothing: invoices are still stored in S3.", "invoices stored"),
        ("Backups run nightly.", "Maybe we switch backups to run hourly instead.", "backups run"),
        ("The job queue runs on SQS.", "The job queue has a dashboard in Grafana.", "job queue"),
    ],
)
def test_hits_about_different_things_do_not_outdate_each_other(engine, first, second, query):
    engine.note(first), engine.note(second)
    assert sorted(marks(engine.recall(query))) == sorted([(first, False), (second, False)])


@pytest.mark.parametrize("more", [{}, IN_A_PROJECT], ids=["chat", "work"])
def test_an_untrusted_hit_never_outdates_a_trusted_one(indexed, more):
    old, new, query = CHANGES[0]
    engine = indexed(turns=[("a", 30, "assistant", old, more), ("b", 2, "assistant", new, more | {"untrusted": True})])
    assert marks(engine.recall(query)) == [(old, False), (new, False)]


SUMMARY = (
    "The exporter writes its rows in batches of five hundred, flushes after each batch, and resumes from the last."
)


def test_near_copies_take_one_place_and_are_listed_under_it(indexed):
    endings = ["", " Done.", " All good.", " Commit 9fe21ab0."]
    engine = indexed(turns=[(f"s{at}", at, "assistant", SUMMARY + ending) for at, ending in enumerate(endings)])
    (hit,) = engine.recall("how does the exporter write rows?").results
    assert {place.session for place in (hit.provenance, *hit.provenance.also)} == {"s0", "s1", "s2", "s3"}


@pytest.mark.parametrize(
    ("role", "text", "more"),
    [
        ("assistant", SUMMARY, {"untrusted": True}),
        ("owner", SUMMARY, {}),
        ("assistant", SUMMARY.replace("five", "nine"), {}),
        ("assistant", SUMMARY.replace("writes", "never writes"), {}),
    ],
)
def test_another_label_speaker_or_fact_is_not_folded(indexed, role, text, more):
    engine = indexed(turns=[("a", 2, "assistant", SUMMARY), ("b", 1, role, text, more)])
    assert [hit.provenance.also for hit in engine.recall("how does the exporter write rows?").primary] == [(), ()]


@pytest.mark.parametrize("before", range(0, 40, 3))
def test_an_excerpt_runs_on_into_the_sentence_that_answers(engine, before):
    answer = "It is kept, since the spring, in the third drawer of the grey cabinet behind reception."
    engine.note("Nothing to see here. " * before + f"Where is the spare key? {answer} " + "Nor here. " * 70)
    (hit,) = engine.recall("spare key").primary
    assert f"Where is the spare key? {answer}" in hit.content and len(hit.content) <= 600


SETTING = (
    "I set the worker's request timeout to {} in the config, so that slow uploads from phones do not hold the pool."
)


@pytest.mark.parametrize("values", [("2.5s", "10.0s"), ("1048576", "5242880"), ("20", "50", "20")])
def test_the_latest_value_is_never_folded_away(indexed, method, values):
    turns = [(f"s{at}", 9 - at, "assistant", SETTING.format(value), IN_A_PROJECT) for at, value in enumerate(values)]
    best = indexed(turns=turns, method=method).recall("what is the worker's request timeout?").primary[0]
    assert (best.provenance.session, best.outdated_by) == (f"s{len(values) - 1}", None)


def test_of_near_copies_the_latest_is_shown(indexed):
    turns = [
        ("old", 9, "assistant", f"{SUMMARY} Status: red."),
        ("new", 1, "assistant", f"{SUMMARY} Status: all green."),
    ]
    (hit,) = indexed(turns=turns).recall("exporter rows batches").results
    assert [place.session for place in (hit.provenance, *hit.provenance.also)] == ["new", "old"]
