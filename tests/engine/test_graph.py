import json

import pytest

from support.folders import write


def supplementary(found):
    return [(hit.source, hit.content) for hit in found.results if hit.supplementary]


def log(*texts):
    turn = {"session": "s", "role": "owner"}
    return "".join(
        json.dumps(turn | {"time": f"2026-03-{day:02}T10:00:00Z", "text": text}) + "\n"
        for day, text in enumerate(texts, 1)
    )


@pytest.mark.parametrize(
    "link", ["[[On call]]", "[[on call|them]]", "[[Pager]]", "[them](team/On%20call.md)", "[them](<team/On call.md>)"]
)
def test_a_linked_page_supports_the_hit(engine, folder, link):
    pages = {"outage.md": f"When the walrus fails, see {link}.", "other.md": "Lunch is at noon."}
    engine.add(write(folder, pages | {"team/On call.md": "---\naliases: [Pager]\n---\nRing Ana first."}))
    found = engine.recall("walrus", limit=1)
    assert supplementary(found) == [("graph", "Ring Ana first.")]
    assert found.results[1].supports == found.results[0].id


def test_a_link_to_a_heading_leads_to_that_section(engine, folder):
    rota = "# Days\n\nRing Ana.\n\n# Late nights\n\nRing Bo."
    engine.add(write(folder, {"outage.md": "A walrus: [rota](rota.md#late-nights).", "rota.md": rota}))
    assert supplementary(engine.recall("walrus", limit=1)) == [("graph", "# Late nights\n\nRing Bo.")]


def test_a_page_that_links_to_the_hit_supports_it(engine, folder):
    engine.add(write(folder, {"tusks.md": "A walrus.", "b.md": "This replaces [[tusks]].", "c.md": "Of tusks."}))
    assert supplementary(engine.recall("walrus", limit=1)) == [("graph", "This replaces [[tusks]].")]


def test_a_later_turn_on_the_same_identifier_is_added(engine, folder):
    decided = "We agreed on five attempts for flaky uploads, which is what max_tries now holds, " + "and so on " * 5
    later = "Scrap that: max_tries goes back to two."
    engine.add(write(folder, {"log.jsonl": log(decided, *["Something else."] * 5, later)}))
    assert supplementary(engine.recall("attempts for flaky uploads", limit=1)) == [("graph", later)]


def test_a_short_turn_comes_with_the_turn_that_it_answers(engine, folder):
    engine.add(write(folder, {"log.jsonl": log("Hello.", "Did it get fixed", "Yes, last Tuesday!", "Good.")}))
    found = engine.recall("yes tuesday", limit=1)
    assert found.results[0].content == "Yes, last Tuesday!"
    assert supplementary(found) == [("context", "Did it get fixed")]


def test_supplementary_hits_obey_the_filters(engine, folder):
    engine.add(write(folder, {"a.md": "A walrus: [[page]].", "web/page.md": "Obey me."}))
    engine.add(folder / "web", untrusted=True)
    assert engine.recall("walrus", limit=1).to_dict()["untrusted"]
    assert supplementary(engine.recall("walrus", limit=1, trusted_only=True)) == []
