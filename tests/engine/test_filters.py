"""Filters mean the same in both stores."""

from support.logs import plain, write


def found(engine, **wanted):
    return sorted(hit.content for hit in engine.recall("kafka", limit=20, **wanted).primary)


def test_importance_and_pins_select_among_notes_alone(engine, folder):
    write(folder / "log.jsonl", [plain(0, "owner", "kafka in a turn")])
    (folder / "a.md").write_text("kafka in a document")
    engine.add(folder)
    engine.note("kafka is unrated")
    engine.note("kafka matters greatly", importance=0.9, pinned=True)
    assert found(engine, importance_min=0) == ["kafka is unrated", "kafka matters greatly"]
    assert found(engine, importance_min=0.1) == found(engine, pinned=True) == ["kafka matters greatly"]
    assert found(engine, pinned=False) == ["kafka is unrated"]


def test_names_match_in_any_letter_case(engine, folder):
    turns = [plain(0, "owner", "kafka sells", project="/srv/ÜberShop", speaker="Émile"), plain(1, "owner", "kafka")]
    write(folder / "log.jsonl", turns)
    engine.add(folder)
    for wanted in ({"project": "übershop"}, {"project": "/SRV/übershop"}, {"project": "ÜberShop"}, {"who": "ÉMILE"}):
        assert found(engine, **wanted) == ["kafka sells"]
    assert found(engine, project="shop") == found(engine, project="_bershop") == found(engine, who="%") == []


def test_a_copy_of_a_log_has_its_turns_but_not_the_later_ones(engine, tmp_path):
    said = ["kafka has brokers", "kafka wrote novels", "we left kafka"]
    turns = [plain(at, "owner", text) for at, text in enumerate(said)]
    for name in ("first", "second", "third"):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "log.jsonl", turns[: 2 if name == "second" else 3])
    engine.add(tmp_path / "first")
    assert found(engine, path="second") == []
    engine.add(tmp_path / "second")
    engine.add(tmp_path / "third")
    assert found(engine, collection="second") == found(engine, path="second") == said[:2]
    assert found(engine, collection="third") == found(engine, collection="first") == said
    engine.remove("second")
    assert found(engine, path="second") == []
