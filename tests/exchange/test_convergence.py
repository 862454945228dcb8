"""Three memories work and exchange files, stale ones too, in any order. In the end they hold the same."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from bethink import Labels, Sensitivity
from support import logs
from support.exchange import WORK, exported, held, is_idle, merge, opened, send
from support.folders import write

ACTIONS = ("note", "tainted", "secret", "update", "supersede", "retire", "discard", "forget", "log", "folder", "mark")
STEPS = st.tuples(st.sampled_from((*ACTIONS, "send", "send", "send", "stale")), st.integers(0, 2), st.integers(0, 11))


def act(engine, action, choice, words, folder):
    notes = [note for note in engine.notes() if note.kind == "note"]
    note = notes[choice % len(notes)].id if notes else None
    if action in ("note", "tainted", "secret"):
        session = engine.session(f"{action}-{choice % 2}")
        if action != "note":
            session.taint(
                "read something", Labels(Sensitivity.SECRET) if action == "secret" else Labels(untrusted=True)
            )
        session.note(words)
    elif action == "log":
        path = folder / "logs/log.jsonl"
        logs.append(path, WORK[len(path.read_text().splitlines()) :][: choice + 1])
        engine.add(path.parent, sensitivity="secret" if choice == 0 else None)
    elif action == "folder":
        engine.add(write(folder / "documents", {f"{choice % 2}.md": f"Document {choice % 2}."}) or folder / "documents")
    elif action == "mark" and engine.sessions():
        engine.memory.mark("c-1", "wrong", words) if choice % 3 else engine.memory.mark("c-1", "abandoned", words)
    elif action == "forget" and (ids := [line["id"] for line in exported(engine) if line["type"] in ("note", "turn")]):
        return engine.forget(ids[choice % len(ids)]).ids
    elif note and action in ("update", "supersede", "retire", "discard"):
        {
            "update": lambda: engine.update_note(note, words),
            "supersede": lambda: engine.note(words, supersedes=note),
            "retire": lambda: engine.retire_note(note),
            "discard": lambda: engine.memory.discard(note),
        }[action]()
    return ()


def labels(engine):
    with engine._catalog.read() as db:
        return {each: its for each, *its in db.run("SELECT public_id, class, untrusted FROM passages")}


def shared(engine):
    lines = exported(engine)
    return (
        held(engine),
        sorted(line["id"] for line in lines if line["type"] == "change"),
        [line for line in lines if line["type"] == "mark"],
    )


@settings(max_examples=2, derandomize=True, deadline=None, phases=[Phase.generate])
@given(st.lists(STEPS, min_size=12, max_size=24))
def test_memories_converge_and_nothing_loosens_doubles_or_returns(steps):
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        engines = [stack.enter_context(opened(Path(name, f"memory-{each}"))) for each in range(3)]
        for each in range(3):
            logs.write(Path(name, f"files-{each}/logs/log.jsonl"), WORK[:1])
        files, forgotten = [], [set(), set(), set()]
        for number, (action, who, choice) in enumerate(steps):
            engine, before = engines[who], labels(engines[who])
            if action in ("send", "stale"):
                files.append(exported(engines[(who + 1 + choice % 2) % 3]))
                merge(engine, files[-1] if action == "send" else files[choice % len(files)])
                for each, now in labels(engine).items():
                    assert all(new >= old for new, old in zip(now, before.get(each, now), strict=True))
            else:
                forgotten[who].update(act(engine, action, choice, f"Words {number}.", Path(name, f"files-{who}")))
            assert forgotten[who].isdisjoint(labels(engine))
        for who in (0, 1, 2, 0, 1):
            send(engines[who], engines[(who + 1) % 3], forget=True)
        assert shared(engines[0]) == shared(engines[1]) == shared(engines[2])
        assert len(set(held(engines[0]))) == len(held(engines[0]))
        assert set().union(*forgotten).isdisjoint(labels(engines[0]))
        assert is_idle(send(engines[2], engines[0]))
