"""What a file's name and folders say, and what a date without a zone means."""

from datetime import UTC, datetime
from pathlib import Path, PurePath
from unicodedata import normalize

import pytest

from bethink.ingest import documents
from bethink.ingest.dated_names import date_in_name
from bethink.recall.dates import dates_in
from support import logs
from support.folders import write


def names(engine, query, **options):
    return [Path(hit.provenance.path).name for hit in engine.recall(query, **options).primary]


def test_a_date_is_found_anywhere_in_a_name():
    dated = [
        *("2025-04-23.md", "call 2025_04_23 v2.txt", "2025.4.23.md", "scan20250423.pdf", "202504231530 idea.md"),
        *("23.04.2025.md", "04-23-2025.md", "23 April 2025.md", "Apr 23rd, 2025.md", "23 de abril de 2025.md"),
        *("2025年4月23日.md", "log/2025/04/23.md", "2025-04-23T10-00.md", "2025 04 23.md"),
    ]
    assert {name: date_in_name(PurePath(name)) for name in dated} == dict.fromkeys(
        dated, datetime(2025, 4, 23, tzinfo=UTC)
    )
    undated = ["01-02-2025.md", "2025-13-01.md", "order 1202504231.md", "2025 plan.md", "May 2025.md", "v1.2.3.md"]
    assert [name for name in undated if date_in_name(PurePath(name))] == []


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Pacific/Auckland"])
def test_a_dated_note_is_of_that_day_in_any_zone_and_its_own_date_wins(engine, folder, time_zone, zone):
    time_zone(zone)
    own = "---\ndate: 2025-04-24\n---\nRegatta again."
    engine.add(write(folder, {"a 2025-04-23.md": "Regatta.", "b 2025-04-23.md": own}))
    for day, name in (("2025-04-23", "a 2025-04-23.md"), ("2025-04-24", "b 2025-04-23.md")):
        [hit] = engine.recall("regatta", since=day, until=day).primary
        assert (Path(hit.provenance.path).name, f"{hit.created_at:%Y-%m-%d}") == (name, day)


def test_a_day_in_a_filter_or_a_question_is_the_local_one_also_when_the_clocks_change(engine, folder, time_zone):
    time_zone("America/New_York")
    times = ["2025-11-01T23:30-04:00", "2025-11-02T23:30-05:00", "2025-11-03T00:30-05:00"]
    logs.write(folder / "a.jsonl", [{"session": at, "time": at, "role": "owner", "text": f"Gale {at}"} for at in times])
    engine.add(folder)
    for until in ("2025-11-02", "2025-11-02T23:45"):
        assert [hit.content for hit in engine.recall("gale", since="2025-11-02", until=until).primary] == [
            f"Gale {times[1]}"
        ]
    assert engine.recall("gale", until="2025-11-02").summary.endswith("dated 2025-11-01 to 2025-11-02.")
    day = (
        datetime.fromisoformat("2025-11-02T00:00-04:00").timestamp(),
        datetime.fromisoformat("2025-11-03T00:00-05:00").timestamp(),
    )
    now = datetime.fromisoformat("2025-11-03T22:00-05:00").timestamp()
    assert {dates_in(words, now).periods[0] for words in ("yesterday", "on November 2", "the 2nd", "last Sunday")} == {
        day
    }


def test_a_later_part_of_a_table_is_supported_by_its_column_names(engine, folder):
    rows = "".join(f"| skiff | {number} |\n" for number in range(200))
    engine.add(write(folder, {"a.md": f"| Vessel | Mooring |\n|---|---|\n{rows}| coracle | 7 |"}))
    best, *others = engine.recall("coracle", limit=1, expand=True).results
    assert "Mooring" not in best.content
    assert [hit.supports for hit in others if hit.content.startswith("| Vessel | Mooring |")] == [best.id]


def test_an_empty_note_is_found_by_its_name_alone(engine, folder):
    engine.add(write(folder, {"Call the vet.md": "About the ferret.", "Untitled.md": "", "Wash up.txt": " \n"}))
    write(folder, {"Call the vet.md": ""})
    assert "only its name" in engine.sync().skipped[-1].reason
    assert [hit.content for hit in engine.recall("vet wash ferret untitled").primary] in (
        ["Call the vet", "Wash up"],
        ["Wash up", "Call the vet"],
    )


def test_folders_within_the_collection_count_as_words(engine, folder):
    engine.add(write(folder, {"boats/Heron/a.md": "The mast is new.", "boats/Tern/b.md": "The mast is old."}))
    assert (names(engine, "tern mast")[0], names(engine, "heron mast")[0]) == ("b.md", "a.md")
    assert not [hit for hit in engine.recall(folder.name).primary if hit.source != "vector"]


def test_a_passage_that_was_stored_without_its_folders_gains_them_and_keeps_its_id(engine, folder, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(documents, "relative_to", lambda root, path: None)
        earlier.setattr(documents, "fingerprint", lambda *parts: "earlier")
        engine.add(write(folder, {"Heron/a.md": "The mast is new."}))
    before = engine.recall("mast").primary[0].id
    engine.sync()
    assert [(hit.id, hit.source != "vector") for hit in engine.recall("heron").primary] == [(before, True)]


@pytest.mark.parametrize(("stored", "typed"), [("NFD", "NFC"), ("NFC", "NFD")])
def test_paths_and_globs_match_in_either_unicode_form(engine, folder, stored, typed):
    files = {"Études/a.md": "Oboe. #café", "Privé/b.md": "Oboe too."}
    write(folder, {normalize(stored, name): normalize(stored, text) for name, text in files.items()})
    engine.add(folder, exclude=[normalize(typed, "Privé/")])
    for options in ({"path": "Études"}, {"path": "?tud?s/*"}, {"path": str(folder / "Études")}, {"tags": "café"}, {}):
        assert names(engine, "oboe", **{key: normalize(typed, text) for key, text in options.items()}) == ["a.md"]
