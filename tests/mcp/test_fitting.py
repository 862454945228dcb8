import json

import pytest

from bethink import Engine
from bethink.surfaces.mcp.calls import Origin, ToolRequest
from bethink.surfaces.mcp.fitting import MOST_BYTES
from bethink.surfaces.mcp.tools import by_name
from support.folders import write


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("fitting")
    parts = (f"# Part {n}\n\nquokka {' '.join(f'袋{n}鼠{m}' for m in range(80))}\n\n" for n in range(120))
    write(root, {"workspace/config.toml": '[embedder]\nmodel = "none"', "notes/long.md": "".join(parts)})
    with Engine.open(root / "workspace") as engine:
        engine.add(root / "notes")
        for n in range(12):
            engine.note(" ".join(f"wombat{n}x{m}" for m in range(500)))
        yield engine


def call(engine, tool, compact=False, **arguments):
    reply = ToolRequest(by_name()[tool], arguments, Origin("editor", "c-1", {}), compact).run(engine)
    assert len(reply.text.encode()) <= MOST_BYTES
    assert compact or len(json.dumps(reply.data, ensure_ascii=False).encode()) <= MOST_BYTES
    return reply


@pytest.mark.parametrize("compact", [False, True])
def test_a_search_loses_its_weakest_hits_and_says_so(engine, compact):
    text, data = call(engine, "memory_search", compact, query="quokka", limit=100)
    kept = [hit["id"] for hit in data["results"] if not hit["supplementary"]]
    assert 10 < len(kept) < 100 and kept == [hit.id for hit in engine.recall("quokka", 100).primary][: len(kept)]
    assert f"The weakest {100 - len(kept)} of 100 hits" in data["gaps"][-1] and data["gaps"][-1] in text
    assert data["summary"].startswith(f"{len(kept)} passages") and kept[-1] in text
    assert "too long" not in call(engine, "memory_search", compact, query="quokka").text


def test_a_passage_keeps_its_nearest_neighbours_and_a_list_its_start(engine):
    hit = engine.recall("Part 60").results[0]
    text, data = call(engine, "memory_get", id=hit.id, around=50)
    near = engine.show(hit.id, around=len(data["after"]))
    assert data["after"] and text == f"{near.text}\n({data['gaps'][0]})"

    text, data = call(engine, "memory_notes")
    assert [note["id"] for note in data["notes"]] == [note.id for note in engine.notes()][: len(data["notes"])]
    assert data["truncated"] and f"the other {12 - len(data['notes'])} are left out" in text


def test_what_has_no_lesser_parts_is_cut_and_keeps_its_labels(engine):
    note = engine.note("袋食蚁兽" * 4900)
    text, data = call(engine, "memory_notes", limit=1)
    assert text.startswith(f"- id {note.id}") and "(Cut at 48,000 bytes" in text
    assert data["notes"][0]["untrusted"] is False and "Cut at" in data["gaps"][-1]
