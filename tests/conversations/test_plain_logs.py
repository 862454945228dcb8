import json
from datetime import UTC, datetime

import pytest

from bethink.harnesses.logs import fields
from bethink.ingest.conversations import importer
from support.logs import claude, plain, write


@pytest.mark.parametrize(
    ("time", "parts"),
    [
        *((day, (2026, 9, 22)) for day in (20260922, 20260922.0, "20260922", 1790035200, "1790035200000")),
        *((minute, (2026, 9, 22, 10, 30)) for minute in (202609221030, "202609221030", 20260922103000)),
        *((no_time, None) for no_time in (2026, 202609, 46287, 20261399, True, float("nan"), 10**400)),
    ],
)
def test_a_number_is_the_time_that_it_spells_or_none(time, parts):
    assert fields.moment(time) == (parts and datetime(*parts, tzinfo=UTC).timestamp())


def test_a_turn_whose_date_was_misread_is_not_stored_twice(memory, monkeypatch):
    write(memory.logs / "log.jsonl", [plain(0, "owner", "hello", time=20260922)])
    with monkeypatch.context() as earlier:
        earlier.setattr(importer, "_VERSION", 0)
        earlier.setattr(fields, "moment", fields.counted_seconds)
        memory.add()
    memory.engine.sync()
    assert memory.said() == [("owner", "hello")]


@pytest.mark.parametrize("layout", ["[{}]", "\ufeff\n[\n{}\n]\n"])
def test_a_log_may_be_one_array_and_grow(memory, layout):
    turns = [plain(0, "owner", "yes"), 7, plain(0, "owner", "yes"), plain(1, "assistant", "no", untrusted=True)]
    for count in (3, 4):
        (memory.logs / "log.json").write_text(layout.format(",\n".join(map(json.dumps, turns[:count]))), "utf-8")
        memory.add()
    write(memory.logs / "the same.jsonl", turns)
    memory.add()
    assert memory.said() == [("owner", "yes"), ("owner", "yes"), ("assistant", "no")]
    assert memory.untrusted() == {"no"}


def test_an_array_that_is_cut_short_keeps_its_start_and_says_why(memory):
    (memory.logs / "log.json").write_text(json.dumps([claude(0, "user", "one"), claude(1, "user", "two")])[:-9])
    assert "cut short" in memory.add().skipped[0].reason
    assert memory.said() == [("owner", "one")]
