"""An editor's save is caught half-way."""

import sys
import threading

import pytest

from bethink.memory import files, saving
from support.workspaces import entries, files_of, matches

FIRST, SECOND = "Never push to main on Fridays.", "Tag each release."


@pytest.fixture
def saved(engine):
    """What the editor is about to write: the file as it was, with one more entry."""
    for entry in (FIRST, SECOND):
        engine.memory.add("memory", entry)
    return files_of(engine)["memory.md"] + b"- Typed by hand.\n"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(files, "_SECONDS_FOR_A_SAVE", 0.02)
    monkeypatch.setattr(saving, "_SHORT_SECONDS", 0)


def test_a_quick_save_is_waited_for(engine, saved):
    path, cut = engine.workspace / "memory.md", saved.index(b" on Fridays")
    path.write_bytes(saved[:cut])
    finishing = threading.Timer(0.1, path.write_bytes, [saved])
    finishing.start()
    engine.session("s").add("memory", "Added meanwhile.")
    finishing.join()
    assert entries(engine) == [FIRST, SECOND, "Typed by hand.", "Added meanwhile."]
    assert not any(change.removed for change in engine.memory.history())


@pytest.mark.skipif(sys.platform != "linux", reason="platform: only Linux tells that a file is open for writing")
@pytest.mark.parametrize("rest", [b"<!--", b"- Never", b" on Fridays", b"- Tag", b"by hand"])
def test_a_file_that_is_still_open_is_neither_read_nor_written(engine, saved, impatient, rest):
    with (engine.workspace / "memory.md").open("wb", buffering=0) as editor:
        editor.write(saved[: saved.index(rest)])
        assert entries(engine) == [FIRST, SECOND]
        engine.session("s").add("memory", "Added meanwhile.")
        editor.write(saved[saved.index(rest) :])
    assert entries(engine) == [FIRST, SECOND, "Typed by hand.", "Added meanwhile."]
    assert files_of(engine)["memory.md"].endswith(b"- Typed by hand.\n- Added meanwhile.\n")


def test_a_note_cut_in_mid_line_is_not_an_edit(engine, impatient):
    note = engine.note("The total is 4100 euros.")
    whole, path = files_of(engine)["notes.md"], engine.workspace / "notes.md"
    path.write_bytes(whole[: whole.index(b"00 euros")])
    engine.note("A later otter.")
    assert engine.show(note.id).hit.content == "The total is 4100 euros."
    with path.open("ab") as editor:
        editor.write(whole[whole.index(b"00 euros") :])
    assert matches(engine, "otter") and engine.memory.history() == []
    assert b"4100 euros.\n" in path.read_bytes() and b"otter" in path.read_bytes()
