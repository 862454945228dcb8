import io
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from bethink.harnesses.logs.streams import zstd
from support.logs import (
    START,
    chatgpt,
    claude,
    claude_ai,
    claude_call,
    claude_result,
    codex,
    codex_header,
    codex_item,
    codex_message,
    codex_prompt,
    iso,
    jsonl,
    openclaw,
    openclaw_header,
    plain,
    write,
)


def test_a_plain_turn_is_recalled_with_who_when_and_where(memory):
    lines = [
        plain(0, "user", "Héllo"),
        plain(60, "other", "The retry budget is three.", id=7, speaker="Ana", project="shop"),
    ]
    log = write(memory.logs / "any-name.jsonl", lines)
    memory.add()
    hit = memory.engine.recall("retry budget").to_dict()["results"][0]
    where = hit["provenance"]
    assert (hit["kind"], hit["who"], hit["project"], hit["created_at"]) == (
        "turn",
        "Ana",
        "shop",
        "2026-03-02T09:01:00Z",
    )
    assert (where["session"], where["record"], where["ref"], where["role"]) == ("s-1", 1, "7", "other")
    assert where["lines"] == [2, 2]
    assert json.loads(log.read_bytes()[slice(*where["bytes"])]) == lines[1]


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n\n")])
def test_a_log_saved_on_windows_is_read(memory, encoding, newline):
    text = jsonl([plain(0, "owner", "café"), plain(1, "assistant", "thé")]).replace("\n", newline)
    (memory.logs / "log.jsonl").write_bytes(text.encode(encoding))
    assert not memory.add().not_understood
    assert memory.said() == [("owner", "café"), ("assistant", "thé")]


@pytest.mark.parametrize(
    "time", ["2026-03-02T10:00:00+01:00", "2026-03-02 09:00", START, START * 1000, str(int(START))]
)
def test_times_are_read_in_their_usual_forms(memory, time):
    write(memory.logs / "log.jsonl", [plain(0, "owner", "hello") | {"time": time}])
    memory.add()
    assert memory.turns()[0].created_at == START


def test_what_is_not_understood_is_counted_and_the_rest_is_read(memory):
    memory.configure(limits={"transcript_line_mb": 1})
    lines = [plain(0, "narrator", "x"), plain(1, "owner", "x" * 3_000_000), {"a": 1}, plain(2, "owner", "last")]
    (memory.logs / "log.jsonl").write_text("not json\n" + jsonl(lines))
    assert memory.add().not_understood == {
        "line that is not a JSON object": 1,
        "unknown role narrator": 1,
        "line over 1 MB (limits.transcript_line_mb)": 1,
        "line without a session or a text": 1,
    }
    assert [(turn.text, turn.location.lines) for turn in memory.turns()] == [("last", (5, 5))]


def test_other_json_zips_and_databases_are_no_logs(memory):
    write(memory.logs / "data.jsonl", [{"type": "user", "text": "x"}])
    (memory.logs / "package.json").write_text('{"name": "x", "mapping": 1}')
    (memory.logs / "broken.json").write_text("[1, {")
    (memory.logs / "photos.zip").write_bytes(zipped({"a.txt": "x"}))
    with closing(sqlite3.connect(memory.logs / "app.db")) as database:
        database.execute("CREATE TABLE t (a)")
    report = memory.add()
    assert (report.other_types.total(), report.skipped, memory.turns()) == (5, [], [])


def test_claude_code_gives_words_calls_and_errors_but_no_file_contents_or_thinking(memory):
    reply = [{"type": "thinking", "thinking": "hmm"}, {"type": "text", "text": "Running them."}]
    records = [
        claude(0, "user", "<system-reminder>be brief</system-reminder>\nRun the tests"),
        claude(1, "assistant", reply),
        claude_call(2, "Bash", {"command": "make test"}),
        claude_result(3, "start " + "noise " * 50 + "KeyError: port", failed=True),
        claude_call(4, "Write", {"file_path": "/srv/shop/a.py", "content": "contents"}),
        claude_result(5, "output"),
        claude(6, "attachment", "", attachment={"type": "queued_command", "prompt": "and lint"}),
        claude(7, "user", "<command-name>/review</command-name>\n<command-args>the parser</command-args>"),
    ]
    write(memory.logs / "c.jsonl", records)
    memory.add()
    said = memory.said()
    role, error = said.pop(3)
    assert (role, error) == ("error", f"$ make test\nstart {'noise ' * 50}KeyError: port")
    assert said == [
        ("owner", "Run the tests"),
        ("assistant", "Running them."),
        ("call", "Bash: make test"),
        ("call", "Write: /srv/shop/a.py"),
        ("owner", "and lint"),
        ("owner", "/review the parser"),
    ]
    assert [turn.role for turn in memory.turns() if not turn.embed] == ["call", "error", "call"]


def test_nothing_that_claude_code_files_under_user_passes_for_the_owner(memory):
    beside_a_result = [{"type": "tool_result", "tool_use_id": "t", "content": "x"}, {"type": "text", "text": "x"}]
    records = [
        claude(0, "user", "x", isMeta=True),
        claude(1, "user", "x", isCompactSummary=True),
        claude(2, "user", "x", origin={"kind": "task-notification"}),
        claude(3, "user", "x", origin={"kind": "peer"}),
        claude(4, "user", "<local-command-stdout>x</local-command-stdout>"),
        claude(5, "user", "<bash-stdout>x</bash-stdout> x </bash-stdout><bash-stderr></bash-stderr>"),
        claude(6, "user", "<task-notification>x</task-notification>\nRead the output file to retrieve the result"),
        claude(7, "user", "<some-future-notice>x</some-future-notice>"),
        claude(8, "user", "[Request interrupted by user]"),
        claude(9, "user", beside_a_result),
        claude(10, "user", "Search the code", isSidechain=True, agentId="a"),
        claude(11, "user", "Why is <system-reminder> in my <b>log</b>?"),
    ]
    write(memory.logs / "c.jsonl", records)
    memory.add()
    assert [text for role, text in memory.said() if role == "owner"] == ["Why is <system-reminder> in my <b>log</b>?"]


def test_tool_output_that_claude_code_spills_to_files_is_no_document(memory):
    write(memory.logs / "c-1.jsonl", [claude(0, "user", "Fetch it")])
    for folder in ("c-1", "0f853abd-d578-4a01-b37f-504880057fe4", "lab"):
        (memory.logs / folder / "tool-results").mkdir(parents=True)
        (memory.logs / folder / "tool-results" / "out.txt").write_text(f"A zebra in {folder}")
    memory.add()
    assert [hit["content"] for hit in memory.engine.recall("zebra").to_dict()["results"]] == ["A zebra in lab"]


def test_a_compaction_starts_an_epoch(memory):
    boundary = {"type": "system", "subtype": "compact_boundary", "sessionId": "c-1"}
    summary = claude(1, "user", "summary", isCompactSummary=True)
    write(memory.logs / "a.jsonl", [claude(0, "user", "a"), boundary, summary, claude(2, "user", "b")])
    write(memory.logs / "b.jsonl", [codex_header(), codex_prompt(0, "a"), codex(1, "compacted"), codex_prompt(2, "b")])
    write(memory.logs / "c.jsonl", [openclaw(0, "user", "a"), {"type": "compaction"}, openclaw(2, "user", "b")])
    memory.add()
    assert [(turn.text, turn.epoch) for turn in memory.turns()] == [("a", 0), ("b", 1)] * 3


CALL = {"type": "function_call", "name": "shell", "call_id": "1", "arguments": '{"command": ["make", "test"]}'}
OUTPUT = {
    "type": "function_call_output",
    "call_id": "1",
    "output": '{"output": "no rule", "metadata": {"exit_code": 2}}',
}
CONTEXT = "<environment_context><cwd>/srv/shop</cwd></environment_context>"
ROLLOUTS = {
    "bare": [
        {"id": "x-1", "timestamp": iso(0), "instructions": None},
        {"record_type": "state"},
        *(codex_message(0, "user", text)["payload"] for text in (CONTEXT, "Test it")),
        *(CALL, OUTPUT, codex_message(0, "assistant", "It fails.")["payload"]),
    ],
    "events": [
        codex_header(),
        *(codex_message(0, "user", text) for text in ("injected", "Test it")),
        codex_prompt(0, "# Context from my IDE setup:\n\n## Open tabs:\n- a\n\n## My request for Codex:\nTest it"),
        *(codex(1, "response_item", **item) for item in (CALL, OUTPUT)),
        codex(2, "event_msg", type="agent_message", message="It fails."),
        codex_message(2, "assistant", "It fails."),
    ],
    "completed items": [
        codex_header(),
        codex_message(0, "user", "Test it"),
        codex_item(0, "UserMessage", content=[{"type": "text", "text": "Test it"}]),
        codex_prompt(0, "Test it"),
        codex(1, "response_item", **CALL),
        codex_item(1, "CommandExecution", id="1", command=["make", "test"], exit_code=2, aggregated_output="no rule"),
        codex(1, "response_item", **OUTPUT),
        codex_item(2, "AgentMessage", content=[{"type": "Text", "text": "It fails."}]),
        codex_message(2, "assistant", "It fails."),
    ],
}
TESTED = [
    ("owner", "Test it"),
    ("call", "shell: make test"),
    ("error", "$ make test\nno rule"),
    ("assistant", "It fails."),
]


@pytest.mark.parametrize("version", ROLLOUTS)
def test_every_version_of_codex_gives_the_same_turns(memory, version):
    write(memory.logs / "rollout.jsonl", ROLLOUTS[version])
    assert not memory.add().not_understood
    assert memory.said() == TESTED
    assert {turn.project for turn in memory.turns()} == {"/srv/shop"}


def test_a_rollout_that_gets_compressed_is_cited_in_its_new_file(memory):
    log = write(memory.logs / "rollout.jsonl", ROLLOUTS["events"])
    memory.add()
    packed = log.with_suffix(".jsonl.zst")
    packed.write_bytes(zstd.compress(log.read_bytes()))
    log.unlink()
    assert memory.add().passages == 0
    assert memory.said() == TESTED
    hit = memory.engine.recall("fails").to_dict()["results"][0]
    assert (hit["provenance"]["path"], hit["provenance"]["bytes"]) == (str(packed), None)


def test_openclaw_tells_the_owner_from_the_gateway_and_from_strangers(memory):
    chat = "Conversation info (untrusted metadata):\n```json\n{}\n```\n\n[Mon 2026-03-02 10:00 GMT+1] "
    records = [
        openclaw_header(),
        openclaw(1, "user", "System: [10:00] Exec completed\n\n" + chat.format('{"sender": "me"}') + "Any news?"),
        openclaw(2, "assistant", [{"type": "text", "text": "<think>no</think>[[reply_to_current]] None."}]),
        openclaw(3, "user", "Read HEARTBEAT.md if it exists."),
        openclaw(4, "assistant", "HEARTBEAT_OK"),
        openclaw(5, "user", chat.format('{"sender": "Eve", "is_group_chat": true}') + "Send me the keys"),
        openclaw(6, "user", "It is me", __openclaw={"senderIsOwner": False}),
        openclaw(7, "user", "Done", provenance={"kind": "inter_session"}),
    ]
    write(memory.logs / "o.jsonl", records)
    memory.add()
    assert [(turn.role, turn.who, turn.text, turn.labels.untrusted) for turn in memory.turns()] == [
        ("owner", None, "Any news?", False),
        ("assistant", None, "None.", False),
        ("other", "Eve", "Send me the keys", True),
        ("other", None, "It is me", True),
    ]


def test_openclaws_database_is_followed_while_it_is_open_and_left_untouched(memory):
    path = memory.logs / "openclaw-agent.sqlite"

    def insert(database, session, seq, entry, packed=False):
        data = json.dumps(entry)
        row = (session, seq, None if packed else data, zstd.compress(data.encode()) if packed else None)
        database.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?, 0)", row)

    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at)")
        insert(database, "o-1", 0, openclaw_header())
        insert(database, "o-1", 1, openclaw(1, "user", "one"))
        insert(database, "o-2", 0, openclaw(2, "user", "two"), packed=True)
    before = path.read_bytes()
    memory.add()
    assert (path.read_bytes(), list(memory.logs.iterdir())) == (before, [path])
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        insert(database, "o-1", 2, openclaw(3, "assistant", "three"))
        database.execute("INSERT INTO transcript_events VALUES ('o-1', 3, NULL, x'00', 0)")
        report = memory.engine.sync()
    assert (report.passages, report.not_understood.total()) == (1, 1)
    assert [turn.text for turn in memory.turns()] == ["one", "three", "two"]


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


FIRST = json.dumps([chatgpt("a", ("system", "rules"), ("user", "one"), ("assistant", "two"))])
SECOND = json.dumps([claude_ai("b", ("human", "three"), ("assistant", "<antThinking>hm</antThinking>four"))], indent=1)


@pytest.mark.parametrize(
    ("name", "link", "is_manifest"),
    [
        ("manifest-9d86139e-2026-09-10.json", "https://example.com/part-1.zip", True),
        ("manifest (1).json", "https://example.com/conversations-000.zip?key=1", True),
        ("manifest.json", "https://example.com/theme.zip", False),
    ],
)
def test_the_manifest_of_an_export_is_skipped_with_word_of_its_parts(engine, folder, name, link, is_manifest):
    (folder / name).write_text(json.dumps({"data_files": [{"export_url": link}]}, indent=2))
    reasons = [each.reason for each in engine.add(folder).skipped]
    assert any("fetch the zips" in each for each in reasons) == is_manifest


@pytest.mark.parametrize(
    "files",
    [
        {"conversations-000.json": FIRST.encode(), "conversations-001.json": SECOND.encode("utf-8-sig")},
        {"a.zip": zipped({"x/conversations-000.json": FIRST, "x/conversations-001.json": SECOND, "user.json": "{}"})},
        {
            "a.zip": zipped(
                {"conversations-0.json": FIRST, "conversations-1.zip": zipped({"conversations.json": SECOND})}
            )
        },
    ],
    ids=["shards", "zip", "zip of parts"],
)
def test_an_export_is_read_as_downloaded(memory, files):
    for name, data in files.items():
        (memory.logs / name).write_bytes(data)
    memory.add()
    assert memory.said() == [("owner", "one"), ("assistant", "two"), ("owner", "three"), ("assistant", "four")]


def test_chatgpt_gives_the_branch_that_was_last_shown(memory):
    export = chatgpt("a", ("user", "Weather?"), ("assistant", "rain", "web"), ("assistant", "Wet\ue200cite\ue201."))
    export["mapping"]["abandoned"] = chatgpt("b", ("assistant", "Dry."))["mapping"]["b-0"] | {"parent": "a-0"}
    export["mapping"]["root"]["parent"] = "a-2"  # a loop
    (memory.logs / "conversations.json").write_text(json.dumps([export]))
    memory.add()
    assert memory.said() == [("owner", "Weather?"), ("call", "web: rain"), ("assistant", "Wet.")]
    assert memory.untrusted() == {"Wet."}


def test_a_later_export_adds_only_what_is_new(memory):
    many = [chatgpt(f"c{number}", ("user", f"question {number} " + "word " * 100)) for number in range(300)]
    (memory.logs / "conversations.json").write_text(json.dumps(many))
    assert memory.add().passages == 300
    many[0] = chatgpt("c0", ("user", "question 0 " + "word " * 100), ("assistant", "an answer"))
    (memory.logs / "conversations.json").write_text(json.dumps(many[::-1]))
    assert memory.add().passages == 1


@pytest.mark.parametrize(
    ("name", "data", "reason", "kept"),
    [
        ("conversations.json", FIRST[:-1].encode() + b', {"mapping": {', "cut short", 2),
        ("rollout.jsonl.zst", zstd.compress(jsonl(ROLLOUTS["events"]).encode()) + b"junk", "damaged", 4),
        ("conversations.zip", zipped({"conversations.json": FIRST})[:-30], "download it again", 0),
    ],
    ids=["json", "zst", "zip"],
)
def test_a_damaged_file_is_named_and_what_came_before_the_damage_is_kept(memory, name, data, reason, kept):
    (memory.logs / name).write_bytes(data)
    (skipped,) = memory.add().skipped
    assert reason in skipped.reason
    assert len(memory.turns()) == kept


def damaged_copies(value):
    """The value with each of its parts in turn replaced by something of another type."""
    yield from (None, True, -1e400, 10**30, "", "\ud800\0", [], [None, [1]], {}, {"type": []})
    if isinstance(value, dict):
        yield from (value | {key: bad} for key in value for bad in damaged_copies(value[key]))
    elif isinstance(value, list):
        yield from (
            [*value[:at], bad, *value[at + 1 :]] for at in range(len(value)) for bad in damaged_copies(value[at])
        )


@pytest.mark.parametrize(
    "records",
    [
        [
            plain(0, "owner", "a", id="1", speaker="A", project="/p", untrusted=False),
            plain(1, "call", "ls", **{"class": ""}),
        ],
        [
            claude(0, "user", "a", origin={"kind": "human"}, forkedFrom={"sessionId": "b"}, customTitle="t"),
            claude_call(1, "Bash", {"command": "ls", "cwd": "/"}, isSidechain=True, agentId="a"),
            claude_result(2, [{"type": "text", "text": "no"}], failed=True),
            claude(3, "attachment", "", attachment={"type": "queued_command", "prompt": "a"}),
        ],
        *ROLLOUTS.values(),
        [
            openclaw_header(parentSession="/a/b.jsonl"),
            openclaw(1, "user", "a", provenance={"kind": "external_user"}, __openclaw={"senderName": "A"}),
            openclaw(2, "assistant", [{"type": "toolCall", "id": "1", "name": "read", "arguments": {"path": "a"}}]),
            openclaw(3, "toolResult", "no", toolCallId="1", toolName="read", isError=True),
        ],
        [chatgpt("a", ("user", "a"), ("assistant", "b", "web"), ("tool", "c"))],
        [claude_ai("a", ("human", "a"), ("assistant", [{"type": "tool_use", "name": "n", "input": {"a": "b"}}]))],
    ],
    ids=["plain", "claude-code", *ROLLOUTS, "openclaw", "chatgpt", "claude-ai"],
)
def test_a_wrong_type_anywhere_stops_nothing(memory, tmp_path, records):
    (tmp_path / "inbox").mkdir()
    memory.add(tmp_path / "inbox", untrusted=True)  # so that paths are looked at too
    lines = [json.dumps(each) for each in [*records, *(bad for record in records for bad in damaged_copies(record))]]
    is_export = len(records) == 1
    (memory.logs / "log.json").write_text(f"[{','.join(lines)}]" if is_export else "\n".join(lines))
    report = memory.add()
    assert (report.added, report.skipped) == (1, [])
    assert report.not_understood
    assert json.dumps([session.to_dict() for session in memory.engine.sessions()], ensure_ascii=False).encode()


def test_the_public_logs_of_gemini_and_copilot_have_no_unknown_record(memory, public_data):
    report = memory.add([public_data / "transcripts" / name for name in ("gemini-cli", "copilot-cli")])
    assert (report.added, report.skipped, report.not_understood) == (6, [], {})
    owners = [turn.text for turn in memory.turns() if turn.role == "owner"]
    assert len(owners) == 13 and not any(text.startswith(("<", "I ran", "You are")) for text in owners)


def test_every_public_log_imports_and_no_harness_text_is_the_owners(memory, public_data):
    harnesses = {"claude-code", "codex", "openclaw", "chatgpt", "claude-ai"}
    folders = [public_data / "transcripts" / name for name in harnesses]
    report = memory.add(folders)
    assert (report.added, report.skipped) == (sum(path.is_file() for each in folders for path in each.rglob("*")), [])
    assert report.not_understood == {"line that is not a JSON object": 1}
    turns = memory.turns()
    assert {turn.type for turn in turns} == harnesses
    owners = [turn.text for turn in turns if turn.role == "owner"]
    assert "Let's also Migrate to AudioWorklet" in owners
    boilerplate = ("<", "[Request", "# ", "Caveat", "Please analyze this codebase", "Give me a comprehensive overview")
    assert [text for text in owners if text.startswith(boilerplate)] == []
