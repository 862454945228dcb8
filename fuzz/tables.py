"""Logs that are databases, with any value in any place. An input has a line for each row: its table and its columns."""

import json
import sqlite3
from contextlib import closing, contextmanager, suppress

from fuzz import mutation
from fuzz.target import Target
from fuzz.transcripts import read_log

_COLUMNS = {
    "sessions": "id source user_id chat_type model_config parent_session_id started_at cwd title",
    "messages": "id session_id role content tool_call_id tool_calls tool_name timestamp active compacted",
    "cursorDiskKV": "key value",
}
_CALL = {"id": "c", "function": {"name": "web_extract", "arguments": {"urls": ["https://a.example"]}}}
_SAID = [
    {"role": "user", "content": "Deploy @url:https://a.example", "compacted": 1, "active": 0},
    {"role": "assistant", "tool_calls": [_CALL], "compacted": 1, "active": 0},
    {"role": "tool", "tool_call_id": "c", "tool_name": "delegate_task", "content": {"results": [{"summary": "Done."}]}},
    {"role": "user", "content": "[CONTEXT COMPACTION] All went well."},
    {"role": "assistant", "tool_calls": [_CALL]},
]
_HERMES = [
    ["sessions", {"id": "a", "source": "cli", "started_at": 1772442000, "cwd": "/srv/shop", "title": "Deploy"}],
    ["sessions", {"id": "b", "source": "telegram", "user_id": "7", "parent_session_id": "a", "model_config": {}}],
    *(["messages", {"id": n, "session_id": "ab"[n // 5], "timestamp": 1772442000, **_SAID[n % 5]}] for n in range(7)),
]
_FILE = {"fileSelections": [{"uri": {"fsPath": "/srv/shop/a"}}], "externalLinks": [{"url": "https://a.example"}]}
_TOOL = {"name": "run_terminal_cmd", "status": "completed", "params": {"command": "make"}, "result": {"output": "ok"}}
_BUBBLES = [
    {"type": 1, "text": "Deploy.", "context": _FILE, "attachedCodeChunks": [{"relativeWorkspacePath": "a"}]},
    {"type": 2, "text": "Done.", "toolFormerData": _TOOL, "createdAt": "2026-03-02T09:00:00Z"},
    {"type": 2, "toolFormerData": {"name": "mcp", "params": {"tools": [{"serverName": "s", "name": "t"}]}}},
]
_HEADERS = {"fullConversationHeadersOnly": [{"bubbleId": n} for n in range(3)], "name": "Deploy", "status": "completed"}
_CURSOR = [
    ["cursorDiskKV", {"key": "composerData:a", "value": _HEADERS}],
    *(["cursorDiskKV", {"key": f"bubbleId:a:{n}", "value": bubble}] for n, bubble in enumerate(_BUBBLES)),
]


def _database(data):
    with closing(sqlite3.connect(":memory:")) as db:
        for line in data.splitlines():
            with suppress(ValueError, TypeError, KeyError, AttributeError, OverflowError, RecursionError):
                table, row = json.loads(line)
                columns = _COLUMNS[table].split()
                values = [json.dumps(each) if isinstance(each, dict | list) else each for each in map(row.get, columns)]
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(columns)})")
                db.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(columns))})", values)
        db.execute("CREATE TABLE other (value)")
        db.commit()
        return db.serialize()


@contextmanager
def rows(scratch):
    seeds = ["".join(json.dumps(row) + "\n" for row in each).encode() for each in (_HERMES, _CURSOR)]
    yield Target(
        lambda data: read_log(scratch / "state.db", _database(data)),
        seeds,
        runs=60,
        mutate=lambda rng, data: mutation.of_json(rng, data, seeds),
        is_text=False,
    )
