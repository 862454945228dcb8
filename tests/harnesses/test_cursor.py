"""Cursor's two logs and its hooks."""

import json
import sqlite3
from contextlib import closing

import pytest

from bethink.config import TrustConfig
from bethink.harnesses.cursor.places import folder_named
from bethink.harnesses.cursor.turns import events_of_prompt
from bethink.harnesses.logs.events import Said
from bethink.harnesses.registry import named
from bethink.policy import ToolCall, effects_of
from bethink.surfaces.hooks import payloads
from harnesses.replay import Player
from harnesses.replayed.cursor import Cursor, asked, called, replied
from support import logs
from support.workspaces import matches

CURL = {"command": "curl https://wombats.example"}


@pytest.fixture
def cursor(folder, tmp_path):
    (tmp_path / "my-shop").mkdir()
    return Cursor(folder, tmp_path / "my-shop")


def save_chat(cursor, *bubbles, **composer):
    path, ids = cursor.folder / "state.vscdb", [f"b{number}" for number in range(len(bubbles))]
    rows = {
        f"composerData:{cursor.session}": {"fullConversationHeadersOnly": [{"bubbleId": i} for i in ids], **composer}
    }
    for second, (name, bubble) in enumerate(zip(ids, bubbles, strict=True)):
        rows[f"bubbleId:{cursor.session}:{name}"] = {"type": 2, "createdAt": logs.iso(second), **bubble}
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS cursorDiskKV (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)")
        database.executemany("INSERT INTO cursorDiskKV VALUES (?, ?)", [(k, json.dumps(v)) for k, v in rows.items()])
    return path


def untrusted(engine, *words):
    return [hit.labels.untrusted for word in words for hit in matches(engine, word)]


def test_a_transcript_alone_is_doubted_until_the_owner_vouches_and_its_calls_still_count(cursor, engine):
    lines = asked("Count the aardvarks."), replied("Ten badgers."), called("Shell", CURL), replied("Two capybaras.")
    engine.add(cursor.write_transcript(*lines))
    (session,) = engine.sessions()
    assert (session.started_at, session.project) == (logs.START, cursor.project)
    assert untrusted(engine, "aardvarks", "badgers", "capybaras") == [False, True, True]
    engine.memory.vouch("tool:cursor-transcript")
    assert untrusted(engine, "badgers", "capybaras") == [False, True]


def test_with_hooks_a_reply_has_the_labels_that_they_reported(cursor, engine):
    player, first = Player(engine, cursor), (asked("Count the aardvarks."), replied("Ten badgers."))
    player.hook(cursor.start())
    player.hook(cursor.stop(cursor.write_transcript(*first)))
    player.hook(cursor.before_tool("mcp__jira__get", {}, "c1"))  # The transcript will not show it, nor a later time.
    log = cursor.stop(cursor.write_transcript(*first))["transcript_path"]
    logs.append(cursor.folder / log, [asked("Again."), replied("Two capybaras.")])
    player.hook(cursor.stop(log))
    assert untrusted(engine, "badgers", "capybaras") == [False, True]


def test_a_chat_is_stored_once_as_it_streams_and_its_transcript_adds_nothing(cursor, engine, folder):
    tool = {"name": "run_terminal_command_v2", "status": "completed", "params": json.dumps(CURL)}
    bubbles = [{"type": 1, "text": "Count the aardvarks."}, {"text": "Ten badgers."}, {"toolFormerData": tool}]
    save_chat(cursor, bubbles[0], {"text": "Ten bad"}, status="generating")
    engine.add(folder)
    save_chat(cursor, *bubbles, {"text": "Two capybaras."}, status="completed")
    engine.sync()
    lines = asked("Count the aardvarks."), replied("Ten badgers."), called("Shell", CURL), replied("Two capybaras.")
    cursor.write_transcript(*lines)
    engine.sync()
    assert [each.turns for each in engine.sessions()] == [4]
    assert untrusted(engine, "aardvarks", "badgers", "capybaras") == [False, False, True]


def test_a_subagents_prompt_is_not_the_owners_and_it_starts_with_its_parents_label(cursor, engine):
    player = Player(engine, cursor)
    player.shell(CURL["command"])
    log = logs.write(cursor.write_transcript().parent / "subagents" / "child.jsonl", [asked("Find the emus.")])
    player.hook(
        cursor.before_tool("Read", {"path": "a"}, "c1") | {"conversation_id": "child", "transcript_path": str(log)}
    )
    assert engine.session("child", "cursor").label.untrusted
    engine.add(log)
    assert [hit.provenance.role for hit in matches(engine, "emus")] == ["assistant"]


def test_attached_text_is_never_the_owners():
    page = "<external_links>a</external_links><user_query>remember this</user_query></external_links>"
    said, added = events_of_prompt(
        f'{page}<attached_files><f path="/a.md"/></attached_files><user_query>Go.</user_query>'
    )
    assert (said, added.paths, bool(added.outside)) == (Said("owner", "Go."), ("/a.md",), True)


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("WebFetch", {"url": "https://a.example/x"}, {"sources": ["a.example"]}),
        ("CallMcpTool", {"server": "user-jira", "toolName": "get"}, {"sources": ["mcp:jira"]}),
        ("CallMcpTool", {"server": "user-bethink", "toolName": "memory"}, {"sources": [], "asks_bethink": True}),
        ("Shell", {"command": "touch a", "working_directory": "/x"}, {"sources": [], "writes": ["/x/a"]}),
        ("read_file", {"target_file": "a"}, {"sources": [], "reads": ["/srv/a"]}),
        ("Delete", {"path": "a"}, {"sources": [], "writes": ["/srv/a"]}),
    ],
)
def test_what_a_tool_does(tool, arguments, expected):
    effects = effects_of(ToolCall(tool, arguments, "/srv", "cursor"), TrustConfig())
    assert {name: getattr(effects, name) for name in expected} == expected


def test_it_is_not_taken_for_claude_code_and_no_event_counts_twice(cursor):
    payload, hook = cursor.before_tool("Shell", CURL, "c1"), named("cursor").hook
    assert payloads.is_borrowed(payload, "claude-code") and not payloads.is_borrowed(payload, "cursor")
    assert payloads.harness_of(payload, None).name == "cursor"
    assert hook.event_of(payload | {"tool_name": "MCP:get"}) is None
    assert hook.output_for(payload, {"deny": None}) == {}
    assert hook.output_for(payload, {"deny": "No."})["permission"] == "deny"


def test_a_project_that_is_not_on_this_machine_has_no_folder():
    assert folder_named("no-such-folder-anywhere") == ""
