import json
import re

from bethink.api.render import render_for_tool
from support import logs


def test_each_kind_of_hit_has_its_header(engine, tmp_path):
    agent = engine.session("s-41")
    for text in ("emu stays", "emu moves", "emu drops"):
        agent.add("user", text)
    agent.consolidate("user", "emu moves", [])
    agent.remove("user", "emu drops")
    agent.note("emu noted")
    turns = [
        logs.plain(0, "owner", "emu 1"),
        logs.plain(1, "call", "emu 2"),
        logs.plain(2, "other", "emu 3", speaker="Ann"),
    ]
    logs.write(tmp_path / "in" / "a.jsonl", turns)
    (tmp_path / "in" / "b.md").write_text("\nemu\nfile\n")
    engine.add(tmp_path / "in")

    lines = agent.recall("emu", include_untrusted=True).text.split("\n")
    now = r"(?!2026-03-02 09:00)\d{4}-\d\d-\d\d( \d\d:\d\d UTC)?"
    assert {re.sub(now, "NOW", line[4:]) for line in lines if line.startswith("[")} == {
        "identity · user.md · private",
        "identity · moved NOW from user.md · private",
        "memory · dropped NOW from user.md · private",
        "memory · note, NOW, session s-41 · private",
        "memory · session s-1, 2026-03-02 09:00 UTC, the owner said · private",
        "memory · session s-1, 2026-03-02 09:00 UTC, the assistant called · private",
        "memory-tainted · session s-1, 2026-03-02 09:00 UTC, Ann said · private",
        f"memory · {tmp_path / 'in' / 'b.md'}:2-3, NOW · private",
    }


def test_a_long_hit_is_cut_around_its_match_and_the_tool_names_its_id(engine):
    note = engine.note("filler " * 300 + "kiwi " + "filler " * 300)
    found = engine.session("s").recall("kiwi")
    _, body = found.text.split("\n")
    assert body[0] == body[-1] == "…" and "kiwi" in body and len(body) <= 602
    assert re.search(rf"1: id {note.id}, score \S+, source \w+, type note", render_for_tool(found))


def test_an_agents_query_is_plain_words(engine):
    engine.note("near the moa")
    agent = engine.session("s")
    assert agent.recall("a NEAR(b", syntax=True).results and agent.recall("NOT moa", syntax=True).results
    assert agent.recall("???").text == '(no matches for "???")'


def test_every_recall_is_logged(engine):
    agent = engine.session("s-41")
    agent.new_epoch()
    note = agent.note("a rhea")
    agent.recall("rhea")
    engine.recall("???")
    (log,) = (engine.workspace / "recalls").iterdir()
    first, second = map(json.loads, log.read_text().splitlines())
    assert log.name == first.pop("time")[:7] + ".jsonl"
    hit = {"id": note.id, "kind": "note", "session": "s-41", "epoch": 1, "record": None}
    assert first == {"session": "s-41", "query": "rhea", "hits": [hit]}
    assert (second["session"], second["hits"]) == (None, [])
