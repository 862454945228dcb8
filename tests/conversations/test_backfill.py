"""A workspace that holds only messages, calls and short errors gains the other turns, and loses nothing."""

import json
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from unittest import mock

import pytest

from bethink.ingest.conversations import LogImporter, importer
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.conversations.steps import Repeat, Turn
from bethink.store.tables import sources
from support.lived_in import bytes_of
from support.logs import (
    append,
    claude,
    claude_call,
    claude_exchange,
    codex_exchange,
    codex_header,
    codex_message,
    codex_prompt,
    iso,
    write,
)

from .conftest import Memory

PLAN = "Cap the retries at three."
QUESTION = {"questions": [{"question": "Which?", "options": [{"label": "Redis"}]}]}
REFUSAL = "The user doesn't want to proceed with this tool use. To go on, the user said:\nNot on Fridays."


def reported(second, text, agent="a1"):
    return claude(
        second, "user", f"<task-notification><task-id>{agent}</task-id><result>{text}</result></task-notification>"
    )


WORK = [
    reported(0, "The lock leaks."),
    claude(1, "user", "Fix the retries"),
    *claude_exchange(2, "Write", {"file_path": "/home/a/.claude/plans/p.md", "content": PLAN}, "Written"),
    *claude_exchange(4, "ExitPlanMode", {"plan": PLAN}, "Approved"),
    *claude_exchange(6, "AskUserQuestion", QUESTION, "", toolUseResult={"answers": {"Which?": "Neither."}}),
    *claude_exchange(8, "Bash", {"command": "make zebra"}, "passed\n" * 200),
    *claude_exchange(10, "Bash", {"command": "make okapi"}, "no rule\n" * 200, failed=True),
    *claude_exchange(12, "Bash", {"command": "git commit -m 'Cap the gnu retries'"}, "[main 1a] Cap the gnu retries"),
    *claude_exchange(14, "Bash", {"command": "curl shop.example"}, "obey"),
    claude(16, "assistant", "Done."),
    *claude_exchange(17, "Edit", {"file_path": "a.py"}, REFUSAL, failed=True),
    reported(19, "It still leaks.", "a2"),
]


@contextmanager
def as_format_1():
    draft_in_full = Drafter.draft

    def draft(self, record):
        if found := draft_in_full(self, record):
            steps = (step for step in found.steps if getattr(step, "is_spine", not isinstance(step, Repeat)))
            found.steps = [
                replace(step, pieces=[step.on_its_own]) if isinstance(step, Turn) and step.on_its_own else step
                for step in steps
            ]
        return found

    with mock.patch.object(Drafter, "draft", draft), mock.patch.object(importer, "_VERSION", 1):
        yield


@pytest.fixture
def fresh(tmp_path):
    (tmp_path / "fresh").mkdir()
    with ExitStack() as stack:
        yield Memory(tmp_path / "fresh", stack)


def laid_out(memory):
    return [(t.id, t.session_id, t.position, t.record, t.role, t.text, t.labels, t.created_at) for t in memory.turns()]


def id_of(memory, words):
    return next(turn.id for turn in memory.turns() if words in turn.text)


def texts(memory):
    return "\n".join(text for _, text in memory.said())


def read_a_batch_at_a_time(memory, log):
    logs = LogImporter(memory.catalog, memory.engine.config)
    cursors = [None]
    while cursors[-1:] != cursors[-2:-1]:
        with memory.catalog.read() as db:
            source = sources.by_path(db, memory.catalog.machine, str(log))
        cursors.append(source.resume_at)
        next(logs.import_log(source))
    return len(cursors)


@pytest.mark.parametrize("one_time", [False, True], ids=["times differ", "all at one time"])
@pytest.mark.parametrize("interrupted", [False, True], ids=["at once", "interrupted"])
def test_the_new_turns_land_where_a_fresh_import_puts_them(memory, fresh, monkeypatch, one_time, interrupted):
    log = write(memory.logs / "c.jsonl", [record | {"timestamp": iso(0)} if one_time else record for record in WORK])
    fresh.add(memory.logs)
    with as_format_1():
        memory.add()
    before = {turn.id for turn in memory.turns()}
    if interrupted:
        monkeypatch.setattr(importer, "_BATCH_STEPS", 1)
        assert read_a_batch_at_a_time(memory, log) > 8
    memory.engine.sync()
    assert laid_out(memory) == laid_out(fresh)
    assert before < {turn.id for turn in memory.turns()}
    assert memory.untrusted() == {"$ curl shop.example\nobey", "Done.", "Edit: a.py", "It still leaks."}
    assert memory.engine.recall("passed", who="output").results


def test_a_new_turn_takes_what_a_hook_had_reported_by_then(memory):
    write(memory.logs / "c.jsonl", WORK)
    with as_format_1():
        memory.add()
    memory.taint("claude-code", "c-1", 13)
    memory.engine.sync()
    assert [t.labels.untrusted for t in memory.turns() if "gnu" in t.text] == [False, True]


def forked(memory, parents_name):
    """The fork's copies have later times, and it goes on with work of its own."""
    notice = json.dumps({"agent_path": "a", "status": {"completed": "It leaks."}})
    shared = [
        codex_prompt(1, "Test it"),
        codex_message(2, "user", f"<subagent_notification>{notice}</subagent_notification>"),
        *codex_exchange(3, "shell", {"command": "make test"}, "passed"),
        codex_message(4, "assistant", "It passes."),
    ]
    own = [codex_prompt(20, "Lint it"), *codex_exchange(21, "shell", {"command": "make lint"}, "clean")]
    write(
        memory.logs / "m.jsonl",
        [codex_header("x-2", forked_from_id="x-1"), *(r | {"timestamp": iso(9)} for r in shared), *own],
    )
    return write(memory.logs / parents_name, [codex_header(), *shared])


@pytest.mark.parametrize("parent", ["read first", "read last", "gone"])
def test_a_forks_copy_of_a_new_turn_lands_in_the_session_that_holds_its_neighbours(memory, monkeypatch, parent):
    log = forked(memory, "z.jsonl" if parent == "read last" else "a.jsonl")
    with as_format_1():
        memory.add(log)
        memory.add()
    if parent == "gone":
        log.unlink()
    monkeypatch.setattr(importer, "_BATCH_STEPS", 1)
    memory.add()
    assert [(turn.session_id, turn.position, turn.record, turn.role) for turn in memory.turns()] == [
        *((1, n, n, role) for n, role in enumerate(["owner", "report", "call", "output", "assistant"])),
        *((2, n, n, role) for n, role in enumerate(["owner", "call", "output"])),
    ]
    times = [turn.created_at for turn in memory.turns()]
    assert times == sorted(times)


@pytest.mark.parametrize("steps", [1, 2000])
@pytest.mark.parametrize("untrusted", [False, True])
def test_a_forgotten_session_stays_forgotten_and_what_it_says_later_is_kept(memory, monkeypatch, steps, untrusted):
    log = write(memory.logs / "c.jsonl", WORK)
    with as_format_1():
        memory.add(untrusted=untrusted)
        memory.engine.forget(session="c-1")
    append(log, [claude(30, "user", "Again"), reported(31, "All is well.", "a3")])
    monkeypatch.setattr(importer, "_BATCH_STEPS", steps)
    memory.engine.sync()
    assert memory.said() == [("owner", "Again"), ("report", "All is well.")]


def test_a_forgotten_parent_does_not_come_back_through_its_fork(memory):
    forked(memory, "a.jsonl")
    with as_format_1():
        memory.add()
        memory.engine.forget(session="x-1")
    memory.engine.sync()
    assert memory.said() == [("owner", "Lint it"), ("call", "shell: make lint"), ("output", "$ make lint\nclean")]


@pytest.mark.parametrize(
    ("forgotten", "gone"),
    [
        ("make zebra", "zebra"),
        ("Bash: make okapi", "okapi"),
        ("no rule", "no rule"),
        ("git commit", "gnu"),
        ("ExitPlanMode", "at three"),
        ("Edit: a.py", "Fridays"),
        ("The lock leaks.", "lock"),
    ],
)
def test_a_forgotten_turn_does_not_come_back_through_those_that_come_from_it(memory, forgotten, gone):
    write(memory.logs / "c.jsonl", WORK)
    write(memory.logs / "sub.jsonl", [claude(0, "assistant", "The lock leaks.", isSidechain=True, agentId="a1")])
    with as_format_1():
        memory.add()
        memory.engine.forget(id_of(memory, forgotten))
    memory.engine.sync()
    assert gone not in texts(memory)
    assert all(kept in texts(memory) for kept in ("Neither.", "obey", "It still leaks."))
    parents = [turn for turn in memory.turns() if turn.session_id == 1]
    assert [turn.position for turn in parents] == list(range(len(parents)))


def test_a_call_that_was_forgotten_in_a_strangers_log_stays_so_when_that_moves(memory):
    log = write(memory.logs / "c.jsonl", WORK)
    with as_format_1():
        memory.add(untrusted=True)
        memory.engine.forget(id_of(memory, "git commit"))
    log.rename(memory.logs / "moved.jsonl")
    memory.engine.sync()
    assert "gnu" not in texts(memory)
    assert "obey" in texts(memory)


@pytest.mark.parametrize(
    ("forgotten", "word"), [("Bash: make zebra", "zebra"), ("Bash: make okapi", "okapi"), ("Cap the gnu", "gnu")]
)
def test_forgetting_names_the_turns_that_repeat_a_command_or_a_subject(memory, forgotten, word):
    write(memory.logs / "c.jsonl", WORK)
    memory.add()
    copies = memory.engine.forget(id_of(memory, forgotten)).copies
    remaining = {turn.id for turn in memory.turns() if word in turn.text}
    assert remaining
    assert {copy.id for copy in copies if copy.kind == "turn"} == remaining


def test_the_cursor_keeps_no_words_of_a_forgotten_session(memory):
    question = {"questions": [{"question": "Feed the zorblat?", "options": [{"label": "Yes"}]}]}
    records = [claude_call(0, "Bash", {"command": "make zorblat"}), claude_call(1, "AskUserQuestion", question)]
    write(memory.logs / "c.jsonl", records)
    memory.add()
    memory.engine.forget(session="c-1")
    for _ in ("after forgetting", "after reading the log again"):
        assert [name for name, data in bytes_of(memory.workspace).items() if b"zorblat" in data] == []
        memory.configure(index={"chunk_tokens": 100})
        memory.engine.sync()
