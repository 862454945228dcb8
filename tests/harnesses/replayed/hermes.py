import json
import sqlite3
from contextlib import closing

from harnesses.replay import Replay
from support.logs import START

_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source TEXT, user_id TEXT, chat_type TEXT, parent_session_id TEXT, started_at REAL, cwd TEXT,
    title TEXT);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT,
    tool_name TEXT, timestamp REAL, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0);
"""


class State:
    """Hermes' database, held open as Hermes holds it. Each row is a second later than the one before."""

    def __init__(self, path):
        self.path, self.time = path, START
        self.connection = sqlite3.connect(path, isolation_level=None)
        self.connection.executescript(_SCHEMA)

    def close(self):
        self.connection.close()

    def begin(self, session, source="cli", **more):
        self.session = session
        self._insert("sessions", id=session, source=source, started_at=self.time + 0.5, **more)
        return self

    def say(self, *texts):
        """The user and the assistant, by turns."""
        for number, text in enumerate(texts):
            self.add("assistant" if number % 2 else "user", text)
        return self

    def use(self, tool, arguments, result):
        call = {"id": f"call-{self.time}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        self.add("assistant", None, tool_calls=json.dumps([call]))
        return self.add("tool", json.dumps(result), tool_call_id=call["id"], tool_name=tool)

    def add(self, role, content, **more):
        self.time += 1
        self._insert("messages", session_id=self.session, role=role, content=content, timestamp=self.time, **more)
        return self

    def _insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        self.connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))


class Hermes(Replay):
    name, session = "hermes", "20260302_090000_5f0c1d"

    def write_log(self, prompt, command, reply):
        with closing(State(self.folder / "state.db")) as state:
            state.begin(self.session, cwd=self.project).say(prompt)
            state.use(*self.shell(command), {"output": "", "exit_code": 0, "error": None}).add("assistant", reply)
        return state.path

    def shell(self, line):
        return "terminal", {"command": line}

    def prompt(self, text):
        return super().prompt(text) | {"platform": "cli", "sender": ""}
