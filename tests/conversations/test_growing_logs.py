"""Logs grow, are rewritten, forked and deleted. Each turn is stored once all the same."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from bethink.api.types.sync import Progress
from bethink.core.errors import NotFoundError
from bethink.ingest.conversations import LogImporter
from bethink.store.backends.sqlite import SqliteTransaction
from support.logs import (
    append,
    claude,
    claude_call,
    claude_result,
    codex_header,
    codex_message,
    codex_prompt,
    jsonl,
    openclaw,
    openclaw_header,
    plain,
    write,
)


def texts(memory):
    return [turn.text for turn in memory.turns()]


def test_a_half_written_line_waits_and_only_new_lines_are_read(memory):
    log = memory.logs / "log.jsonl"
    data = jsonl(
        [{"unknown": 1}, plain(0, "owner", "one"), plain(1, "owner", "twö"), plain(2, "owner", "three")]
    ).encode()
    torn, unterminated = data.index("ö".encode()) + 1, data.index(b"}", data.index(b"tw")) + 1
    seen = []
    for end in (torn, unterminated, len(data)):
        log.write_bytes(data[:end])
        report = memory.add()
        seen.append((report.passages, report.not_understood.total()))
    assert seen == [(1, 1), (1, 0), (1, 0)]
    assert [(turn.text, turn.position, turn.location.lines) for turn in memory.turns()] == [
        ("one", 0, (2, 2)),
        ("twö", 1, (3, 3)),
        ("three", 2, (4, 4)),
    ]


def test_reading_a_line_at_a_time_gives_what_reading_at_once_gives(memory):
    records = [
        claude(0, "user", "Fetch it"),
        claude_call(1, "mcp__bethink__memory_search", {"query": "q"}),
        claude_result(2, "echo", failed=True),
        claude_call(3, "WebFetch", {"url": "https://example.com"}),
        claude_result(4, "404", failed=True),
        claude(0, "assistant", "The clock went back."),
    ]
    log = write(memory.logs / "log.jsonl", [])
    for record in records:
        append(log, [record])
        memory.add()
    gradually = [(turn.id, turn.text, turn.labels, turn.position, turn.location) for turn in memory.turns()]
    memory.engine.clear()
    memory.add()
    assert [(turn.id, turn.text, turn.labels, turn.position, turn.location) for turn in memory.turns()] == gradually
    assert memory.untrusted() == {"WebFetch: 404", "The clock went back."}


def test_a_conversation_outlives_its_log(memory):
    log = write(memory.logs / "log.jsonl", [claude(0, "user", "We ship on Thursdays.")])
    memory.add()
    log.unlink()
    memory.engine.sync()
    assert memory.engine.recall("ship").to_dict()["results"][0]["content"] == "We ship on Thursdays."


@pytest.mark.parametrize(
    "rewritten", [["two"], ["new", "two"], ["new", "one", "two"]], ids=["cut", "same size", "longer"]
)
def test_a_rewritten_log_is_read_again_and_cited_truly(memory, rewritten):
    log = write(memory.logs / "log.jsonl", [plain(0, "owner", text) for text in ("one", "two")])
    memory.add()
    write(log, [plain(0, "owner", text) for text in rewritten])
    memory.add()
    assert texts(memory) == ["one", "two"] + ["new"] * ("new" in rewritten)
    assert memory.turns()[1].location.lines == (len(rewritten), len(rewritten))


def test_the_same_words_said_twice_are_two_turns(memory):
    write(memory.logs / "a.jsonl", [plain(0, "owner", "yes")] * 2)
    for name in ("x-1", "x-2"):
        write(memory.logs / f"{name}.jsonl", [codex_header(name), codex_prompt(1, "yes"), codex_prompt(2, "yes")])
    memory.add()
    assert texts(memory) == ["yes"] * 6


FORKS = {
    "plain": (
        [plain(1, "owner", "shared"), plain(2, "owner", "old")],
        [plain(1, "owner", "shared"), plain(9, "owner", "new")],
    ),
    "claude-code": (
        [claude(1, "user", "shared"), claude(2, "user", "old")],
        [claude(1, "user", "shared", "c-2"), claude(9, "user", "new", "c-2")],
    ),
    "codex": (
        [codex_header(), codex_prompt(1, "shared"), codex_message(2, "assistant", "old")],
        [codex_header("x-2", forked_from_id="x-1"), codex_header(), codex_prompt(8, "shared"), codex_prompt(9, "new")],
    ),
    "openclaw": (
        [openclaw_header(), openclaw(1, "user", "shared"), openclaw(2, "user", "old")],
        [openclaw_header("o-2", parentSession="/o-1.jsonl"), openclaw(1, "user", "shared"), openclaw(9, "user", "new")],
    ),
}


@pytest.mark.parametrize("names", ["ab", "ba"], ids=["original first", "fork first"])
@pytest.mark.parametrize("harness", FORKS)
def test_a_forked_log_gives_each_turn_once(memory, harness, names):
    for name, records in zip(names, FORKS[harness], strict=True):
        write(memory.logs / f"{name}.jsonl", records)
    memory.add()
    assert sorted(texts(memory)) == ["new", "old", "shared"]


def test_removing_one_copy_of_a_log_leaves_the_others_turns(memory):
    for name, records in zip("ab", FORKS["claude-code"], strict=True):
        memory.add(write(memory.logs / name / "log.jsonl", records).parent)
    memory.engine.remove("a")
    assert sorted(texts(memory)) == ["new", "shared"]


def test_a_deleted_fork_keeps_its_own_turns_when_its_original_is_removed(memory):
    for name, records in zip("ab", FORKS["claude-code"], strict=True):
        memory.add(write(memory.logs / name / "log.jsonl", records).parent)
    (memory.logs / "b" / "log.jsonl").unlink()
    memory.engine.remove("a")
    memory.engine.sync()
    assert texts(memory) == ["new"]


def test_files_that_number_their_sessions_alike_are_separate_conversations(memory):
    for name in "ab":
        write(memory.logs / f"{name}.jsonl", [plain(n, "owner", f"{name}{n}", id=n) for n in (1, 2)])
    write(memory.logs / "c.jsonl", [plain(3, "owner", "a3", id=3)])
    memory.add()
    assert [(turn.text, turn.position) for turn in memory.turns()] == [
        ("a1", 0),
        ("a2", 1),
        ("a3", 2),
        ("b1", 0),
        ("b2", 1),
    ]


def test_a_long_turn_is_split_and_cut_anew_when_the_chunk_size_changes(memory):
    long = " ".join(f"Sentence number {number} is here." for number in range(100))
    write(memory.logs / "log.jsonl", [plain(0, "owner", "a"), plain(1, "owner", long), plain(2, "owner", "z")])
    counts = []
    for size in (220, 80, 2000):
        memory.configure(index={"chunk_tokens": size})
        memory.add()
        turns = memory.turns()
        counts.append(len(turns))
        assert [turn.position for turn in turns] == list(range(len(turns)))
        assert [turn.record for turn in turns] == [0, *[1] * (len(turns) - 2), 2]
        assert all(f"number {number} " in " ".join(texts(memory)) for number in range(100))
    assert counts[1] > counts[0] > counts[2] == 3


def test_an_interrupted_import_goes_on_and_rivals_store_nothing_twice(memory):
    log = write(memory.logs / "log.jsonl", [plain(number, "owner", f"turn {number}") for number in range(3500)])
    events = memory.engine.add_stream(memory.logs)
    next(event for event in events if isinstance(event, Progress))
    events.close()
    first = len(memory.turns())
    assert 0 < first < 3500
    with ThreadPoolExecutor(3) as pool:
        readings = [pool.submit(LogImporter(memory.catalog, memory.engine.config).read_to_end, str(log)) for _ in "abc"]
    assert sum(reading.result() for reading in readings) == 3500 - first
    assert [(turn.position, turn.text) for turn in memory.turns()] == [(n, f"turn {n}") for n in range(3500)]


def test_one_log_can_be_read_to_its_end_with_its_subagents(memory, tmp_path):
    memory.add()
    importer = LogImporter(memory.catalog, memory.engine.config)
    log = write(memory.logs / "c-1.jsonl", [claude(0, "user", "Look it up")])
    write(memory.logs / "c-1/subagents/agent-a.jsonl", [claude_call(1, "WebSearch", {}, isSidechain=True, agentId="a")])
    assert importer.read_to_end(str(log)) == 2
    assert memory.label("claude-code", "c-1").untrusted
    assert memory.engine.sync().passages == 0
    with pytest.raises(NotFoundError, match="no collection"):
        importer.read_to_end(str(write(tmp_path / "elsewhere.jsonl", [claude(0, "user", "x")])))


def test_a_forgotten_turn_is_never_stored_again(memory, tmp_path):
    records = [plain(0, "owner", "keep"), plain(1, "owner", "forget")]
    write(memory.logs / "log.jsonl", records)
    memory.add()
    with memory.catalog.write() as db:
        db.run("INSERT INTO forgotten VALUES (?)", (memory.turns()[1].id,))
    memory.engine.clear()
    memory.add()
    memory.add(write(tmp_path / "copy.jsonl", records), untrusted=True)
    assert texts(memory) == ["keep", "keep"]


def test_secrets_are_nowhere_in_the_workspace(memory):
    token = "ghp_" + "a1B2c3D4" * 5
    records = [
        claude(0, "user", f"Use {token} and postgres://app:a1B2c3D4@db/shop"),
        claude_call(1, "Bash", {"command": "x" * 280 + f" {token}"}),
        claude_result(2, "-----BEGIN " + "PRIVATE KEY-----\n" + "a1B2c3D4" * 99, failed=True),
        {"type": "custom-title", "sessionId": "c-1", "customTitle": token},
    ]
    write(memory.logs / "log.jsonl", records)
    memory.add()
    assert texts(memory)[0] == "Use [redacted] and postgres://app:[redacted]@db/shop"
    files = [path for path in memory.workspace.rglob("*") if path.is_file()]
    assert [path.name for path in files if b"a1b2c3" in path.read_bytes().lower()] == []


def test_what_bethink_itself_gave_is_not_indexed_again(memory):
    injected = "<bethink-memory>\nan echo\n</bethink-memory>"
    records = [
        claude(0, "user", f"{injected}\nWhen do we ship?"),
        claude(1, "attachment", "", attachment={"type": "hook_additional_context", "content": [injected]}),
        claude_call(2, "mcp__bethink__memory_search", {"query": "echo"}),
        claude_result(3, json.dumps({"content": "an echo"})),
        claude_call(4, "Bash", {"command": "bethink recall echo | grep -c x"}),
        claude_result(5, "an echo", failed=True),
    ]
    write(memory.logs / "a.jsonl", records)
    write(memory.logs / "b.jsonl", [plain(0, "owner", f"When do we ship? {injected}")])
    write(memory.logs / "c.jsonl", [openclaw(0, "user", f"{injected}\n\nWhen do we ship?")])
    memory.add()
    assert texts(memory) == ["When do we ship?"] * 3


def test_one_more_turn_takes_the_database_no_more_steps_in_a_long_log(memory, monkeypatch):
    steps, run = [], SqliteTransaction.run

    def counting(db, *arguments):
        db.connection.set_progress_handler(lambda: steps.append(1), 10)
        return run(db, *arguments)

    def steps_for_one_more(length):
        name = f"s-{length}"
        log = write(memory.logs / f"{name}.jsonl", [plain(at, "owner", f"turn {at}", name) for at in range(length)])
        memory.add()
        append(log, [plain(length, "owner", "one more", name)])
        steps.clear()
        assert memory.add().passages == 1
        return len(steps)

    monkeypatch.setattr(SqliteTransaction, "run", counting)
    short, long = steps_for_one_more(10), steps_for_one_more(1000)
    assert 0 < long < 2 * short
