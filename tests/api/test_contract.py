"""Every operation, on every surface that offers it: the same callers are let in, and are given the same JSON."""

import json
import os
import re
import shutil
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

import bethink
from bethink.api.codec import Result
from bethink.api.operations import OPERATIONS, SharedCalls
from bethink.api.rows import ANYONE, operation
from bethink.shared_calls import Shared
from bethink.surfaces.cli import main
from bethink.surfaces.cli.program import build_parser
from support import logs
from support.daemon import serving
from support.folders import write
from support.mcp_clients import over_http

REFUSED = "refused"
CONFIG = """
embedder.model = "none"
trust.vouched_clients = ["some-editor"]
injection.deadline_seconds = 25
"""
FILES = {
    "workspace/config.toml": CONFIG,
    "notes/kafka.md": "# Queues\n\nWe left Kafka for its cost.",
    "notes/plan.txt": "A plan.",
    "notes/earlier.jsonl": logs.jsonl([logs.plain(1, "owner", "Rename the invoice column.", "earlier")]),
    "more/talk.jsonl": logs.jsonl([logs.plain(1, "owner", "When are the certificates rotated?")]),
}


def examples(root, ids):
    """Arguments for each operation, in an order in which they all succeed. A stream takes those of its twin."""
    return {
        "recall": {"query": "Kafka", "kind": ["document", "turn"]},
        "preview": {"query": "Kafka"},
        "ask": {"question": "why did we leave Kafka?", "limit": 1},
        "show": {"id": ids["passage"], "around": 0},
        "inject": {"prompt": "why did we leave Kafka?"},
        "add_text": {"text": "Refunds take a week.", "name": "refunds", "metadata": {"team": "billing"}},
        "texts": {"limit": 1},
        "remove_text": {"name": "refunds"},
        "add": {"path": str(root / "more"), "name": "talk"},
        "sync": {"dry_run": True},
        "sessions": {"limit": 5},
        "brief": {"project": str(root)},
        "handoff": {"session": "earlier"},
        "why": {"path": "plan.txt", "limit": 2},
        "recalls": {},
        "projects": {"limit": 5},
        "project_overview": {"project": "shop"},
        "transcript": {"session": "earlier", "start": 0},
        "note_history": {"id": ids["note"]},
        "preview_vouch": {"source": "session:tainted"},
        "mute": {"id": ids["passage"]},
        "cost": {"days": 7, "time_zone": "Asia/Tokyo"},
        "unmute": {"id": ids["passage"]},
        "revision": {},
        "memory.notes": {"history": True, "limit": 1},
        "memory.note": {"text": "The bill doubled.", "importance": 0.5, "pinned": True},
        "memory.update_note": {"id": ids["note"], "text": "The bill tripled."},
        "memory.retire_note": {"id": ids["note"][:8]},
        "memory.mark": {"id": "s-1", "status": "abandoned", "reason": "Nobody answered."},
        "memory.unmark": {"id": "s-1"},
        "memory.add": {"file": "user", "text": "Lives in Lisbon."},
        "memory.replace": {"file": "user", "old": "Lives in Lisbon.", "new": "Lives in Porto."},
        "memory.consolidate": {"file": "user", "old": ["Lives in Porto."], "new": ["Is in Porto.", "Has a cat."]},
        "memory.remove": {"file": "user", "old": "Has a cat."},
        "memory.identity": {},
        "memory.review": {},
        "memory.promote": {"id": ids["kept"], "file": "memory"},
        "memory.discard": {"id": ids["dropped"]},
        "memory.approve": {"path": str(root / "notes/plan.txt")},
        "memory.vouch": {"source": "github.com/acme/*"},
        "memory.taint_sources": {},
        "memory.withdraw": {"source": "github.com/acme/*"},
        "memory.undo": {},
        "memory.history": {"limit": 2},
        "status": {},
        "backup": {"path": str(root / "backup.zip"), "overwrite": True},
        "export": {"path": str(root / "memory.jsonl")},
        "merge": {"path": str(root / "memory.jsonl")},
        "forget": {"id": ids["dropped"]},
        "reindex": {},
        "add_messages": {"messages": [{"role": "user", "content": "I am vegan."}], "strict": True},
        "context": {"prompt": "Kafka", "max_characters": 900},
        "remove": {"name": "talk"},
        "clear": {},
    }


class Indifferent:
    def score(self, query, passages):
        return [0.9] * len(passages)


def performed(row, caller, arguments):
    try:
        result = row.call(caller, **arguments)
        return [each.to_dict() for each in result][-1] if row.streams else row.encode(result)
    except bethink.RefusedError:
        return REFUSED


@contextmanager
def library(engine, role, capsys):
    caller = engine if role == "owner" else engine.session("s")
    yield lambda row, arguments: performed(row, caller, arguments)


@contextmanager
def client(engine, role, capsys):
    def call(row, arguments):
        assert row.path in routes
        if role not in row.who == {"owner"}:  # A client would refuse before the daemon could.
            return REFUSED if daemon.post(row.path, arguments, role=role).status == 403 else "let in"
        return performed(row, owner if role == "owner" else owner.session("s"), arguments)

    with serving(engine) as daemon, bethink.Client(engine.workspace, start=False) as owner:
        routes = daemon.get("/openapi.json").body["paths"]
        yield call


@contextmanager
def mcp(engine, role, capsys):
    def call(row, arguments):
        if row.tool:
            action = {"action": row.method.__name__} if "action" in tools[row.tool].input_schema["required"] else {}
            return connection.data(row.tool, **action, **arguments)
        return None

    with serving(engine) as daemon, over_http(daemon) as connection:
        tools = connection.tools()
        yield call


def spelled(row, arguments):
    parser = build_parser(row.words[0])
    for word in row.words:
        parser = parser._subparsers._group_actions[0].choices[word]
    flags = {action.dest: action.option_strings[:1] for action in parser._actions}
    for name, value in arguments.items():
        for each in value if isinstance(value, list) else [value]:
            yield from flags[name] + [json.dumps(each) if isinstance(each, dict) else str(each)] * (each is not True)


@contextmanager
def command_line(engine, role, capsys):
    def call(row, arguments):
        if not row.words or (role == "agent" and row.name == "sessions"):  # Its --harness is a filter.
            return None
        words = [*row.words, *spelled(row, arguments), *["--session", "s"] * (role == "agent"), "--json"]
        status, printed = main(["--workspace", str(engine.workspace), *words]), capsys.readouterr()
        return json.loads(printed.out) if status == 0 else REFUSED if " alone" in printed.err else printed.err

    yield call


def steady(said):
    """Without new ids, times and sizes."""
    text = re.sub(r'"timings": \{.*?\}|"bytes": \d+|"session": "\w+"', "", json.dumps(said, sort_keys=True))
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+|\b[a-z]?[0-9a-f]{8,}\b|\b0\.\d{3,}", "", text)


@pytest.fixture
def on(tmp_path, monkeypatch, capsys):
    """Makes every call on a surface, in a fresh copy of one workspace."""
    monkeypatch.setattr("bethink.engine.load_reranker", lambda *_: Indifferent())
    write(tmp_path, FILES)
    for path in FILES:
        os.utime(tmp_path / path, (logs.START, logs.START))
    with bethink.Engine.open(workspace := tmp_path / "workspace") as engine:
        engine.add(tmp_path / "notes")
        (tainted := engine.session("tainted")).taint()
        tainted.wrote(tmp_path / "notes/plan.txt")
        ids = {word: tainted.add("memory", f"To be {word}.").id for word in ("kept", "dropped")}
        ids["note"] = engine.note("The bill is paid.", project="shop").id
        ids["passage"] = engine.recall("Kafka").results[0].id
    shutil.copytree(workspace, tmp_path / "start")

    def on(surface, role, given=None):
        shutil.rmtree(workspace)
        shutil.copytree(tmp_path / "start", workspace)
        (tmp_path / "backup.zip").unlink(missing_ok=True)
        said = {}
        with bethink.Engine.open(workspace) as engine, surface(engine, role, capsys) as call:
            for example, arguments in (given or examples(tmp_path, ids)).items():
                for name in filter(OPERATIONS.get, (example, f"{example}_stream")):
                    if (result := call(OPERATIONS[name], arguments)) is not None:
                        said[name] = result
        return said

    return on


@pytest.mark.parametrize("role", ["owner", "agent"])
def test_every_surface_lets_in_the_same_callers_and_gives_the_same_json(on, role):
    expected = on(library, role)
    assert expected.keys() == OPERATIONS.keys(), "each operation needs an example"
    assert {name for name, said in expected.items() if said != REFUSED} == {
        name for name, row in OPERATIONS.items() if role in row.who
    }
    for surface in [client, command_line] + [mcp] * (role == "agent"):
        for name, said in on(surface, role).items():
            assert steady(said) == steady(expected[name]), f"{name} on {surface.__name__}"


@dataclass(frozen=True)
class Echo(Result):
    text: str
    labels: bethink.Labels = bethink.Labels()  # noqa: RUF009


def test_a_new_row_is_a_tool_and_a_command(on, monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(OPERATIONS, "echo", None)  # So that it is taken out again.

    @operation("/api/echo", ANYONE, tool="echo", command="say again")
    def echo(self, word: str, *, times: int = 1, spaced: bool = True) -> Echo:
        """Repeat a word."""

    def _echo(self, word, times, spaced):
        return Echo((" " * spaced).join([word] * times))

    monkeypatch.setattr(SharedCalls, "echo", echo, raising=False)
    monkeypatch.setattr(Shared, "_echo", _echo, raising=False)
    for surface in (library, mcp, command_line):
        assert on(surface, "agent", {"echo": {"word": "ha", "times": 2}})["echo"]["text"] == "ha ha"
    assert main(["--workspace", str(tmp_path / "workspace"), "say", "again", "ha", "--times", "3", "--no-spaced"]) == 0
    assert capsys.readouterr().out == "hahaha\n"
