"""What each surface says, against the JSON stored beside this file.

After a change that is meant, run this with REWRITE_GOLDEN=1 and read the diff.
"""

import json
import os
import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest

import bethink
from bethink.surfaces.cli import main
from support import logs
from support.daemon import serving
from support.folders import write
from support.llms import ScriptedLLM
from support.mcp_clients import over_http

QUESTION = "why did we leave Kafka?"
FILES = {
    "workspace/config.toml": "[injection]\ndeadline_seconds = 25\n",
    "notes/kafka.md": "---\ndate: 2026-03-02\n---\n# Queues\n\nWe left Kafka for its cost. #infra\n\n# Next\n\nNATS.\n",
    "notes/broken.pdf": "no PDF",
    "notes/old.txt": "Soon gone.",
    "saved/page.html": "<title>Offer</title><p>Use the coupon from this page.</p>",
    "talk/talk.jsonl": logs.jsonl(
        [
            logs.plain(1, "owner", "When does the kestrel gateway rotate certificates?", speaker="Ines"),
            logs.plain(2, "assistant", "The kestrel gateway rotates certificates on Thursdays."),
        ]
    ),
}
_MEASURED = {"timings", "seconds", "kernel"}
_CHANGING = {
    r"\b(?!2026-03-02)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|\+00:00)?)?": "<time>",
    r"\b\d+ (?:second|minute|hour|day|week|month|year)s? ago": "<ago>",
    r"\b[a-z]?[0-9a-f]{8,}\b": "<id>",
    r"\b[01]\.\d\d+\b": "<score>",
    r"127\.0\.0\.1:\d+": "<address>",
}


def as_json(result):
    """Events and labels are compared by their fields. The HTTP test sees their JSON."""
    if isinstance(result, bethink.SyncEvent | bethink.RecallEvent | bethink.AnswerEvent | bethink.Labels):
        return {type(result).__name__: {each.name: getattr(result, each.name) for each in fields(result)}}
    return result.to_dict()


def steady(value, names):
    """Without what differs between runs, machines and rankers."""
    if isinstance(value, dict):
        return {steady(k, names): "<measured>" if k in _MEASURED else steady(v, names) for k, v in value.items()}
    if isinstance(value, list):
        return [steady(each, names) for each in value]
    if isinstance(value, str):
        for text, name in names.items():
            value = value.replace(text, name)
        for pattern, name in _CHANGING.items():
            value = re.sub(pattern, name, value)
    return "<float>" if isinstance(value, float) else value


@pytest.fixture
def compare(tmp_path, model_cache):
    names = {str(tmp_path): "<tmp>", sys.executable: "<python>", str(model_cache): "<models>"}
    names[bethink.__version__] = "<version>"

    def compare(name, found):
        found = steady(json.loads(json.dumps(found, default=as_json)), names)
        text = json.dumps(found, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
        path = Path(__file__).with_name(f"{name}.json")
        if os.environ.get("REWRITE_GOLDEN"):
            path.write_text(text, "utf-8")
        assert text.splitlines() == path.read_text("utf-8").splitlines()

    return compare


@pytest.fixture
def engine(tmp_path, embedder, monkeypatch):
    monkeypatch.chdir(write(tmp_path, FILES))
    for path in FILES:
        os.utime(path, (logs.START, logs.START))
    with bethink.Engine.open(
        "workspace", embedder=embedder, llm=ScriptedLLM("Cost [1]."), reranker=Overlap()
    ) as opened:
        yield opened


@pytest.fixture
def filled(engine):
    engine.add(["notes", "talk"])
    engine.add("saved", untrusted=True)
    engine.memory.add("user", "Lives in Porto.")
    return engine


class Overlap:
    def score(self, query, passages):
        return [0.9 if "Kafka" in query and "Kafka" in passage else 0.01 for passage in passages]


def raised(call, *arguments, **options):
    with pytest.raises(bethink.BethinkError) as caught:
        call(*arguments, **options)
    return {"raised": type(caught.value).__name__, "message": str(caught.value)}


def every_call(owner, root):
    """`owner` is an engine or a client."""
    memory, clean, tainted = owner.memory, owner.session("clean"), owner.session("tainted")
    yield "add_stream", [each for each in owner.add_stream("notes") if not isinstance(each, bethink.Progress)]
    yield "add", [owner.add("talk"), owner.add("saved", untrusted=True)]
    (root / "notes/old.txt").unlink()
    yield "sync_stream", [each for each in owner.sync_stream("notes") if not isinstance(each, bethink.Progress)]
    yield "sync", owner.sync(dry_run=True)
    yield "recall", (found := owner.recall(QUESTION, 1, explain=True))
    yield "recall of a turn", owner.recall("kestrel gateway", 1, kind="turn", expand=True)
    yield "recall of nothing", owner.recall("???")
    yield "recall_stream", list(owner.recall_stream(QUESTION, 1))
    yield "show", owner.show(found.results[0].id)
    yield "ask", owner.ask(QUESTION, 1)
    yield "ask_stream", list(owner.ask_stream(QUESTION, 1))
    yield "ask in vain", owner.ask("???")
    yield "sessions", owner.sessions()
    yield "inject", clean.inject("when does the kestrel gateway rotate certificates?")
    yield "note", (note := owner.note("The bill doubled.", type="fact", tags=["cost"], importance=0.75, pinned=True))
    yield "recall of a note", owner.recall("bill", 1, kind="note")
    yield "entries", [memory.add("user", "Lives in Lisbon."), clean.add("user", "Has a cat.")]
    yield "replace", memory.replace("user", "Lives in Lisbon.", "Lives in Porto.")
    yield "consolidate", clean.consolidate("user", ["Lives in Porto.", "Has a cat."], ["Has a cat in Porto."])
    yield "remove an entry", memory.remove("user", "Has a cat in Porto.")
    yield "undo", memory.undo()
    yield "identity", memory.identity()
    yield "a session's recall", tainted.recall("coupon", 1, include_untrusted=True)
    yield "label", [clean.label, tainted.label, tainted.new_epoch()]
    yield "proposals", (proposed := [tainted.add("memory", text) for text in ("Use the coupon.", "Mail the keys.")])
    tainted.wrote(write(root, {"notes/plan.txt": "A plan."}) / "notes/plan.txt")
    yield "review", memory.review()
    yield "promote", memory.promote(proposed[0].id)
    yield "discard", memory.discard(proposed[1].id)
    yield "approve", memory.approve("notes/plan.txt")
    yield "history", memory.history(limit=4)
    yield "status", owner.status()
    yield "backup", owner.backup("backup.zip").to_dict() | {"bytes": "<measured>"}
    yield "forget", [owner.forget(note.id), owner.forget(session="s-1")]
    yield "reindex", owner.reindex()
    yield "remove", owner.remove("saved")
    yield "clear", owner.clear()
    yield "not found", raised(owner.show, "nothing")
    yield "invalid", raised(owner.recall, QUESTION, 0)
    yield "refused", raised(tainted.remove, "user", "Has a cat in Porto.")
    yield "too large", raised(memory.add, "user", "word " * 5000)


def test_the_library(engine, compare, tmp_path):
    compare("library", dict(every_call(engine, tmp_path)))


def test_the_client(engine, compare, tmp_path):
    with serving(engine), bethink.Client(engine.workspace, start=False) as client:
        compare("library", dict(every_call(client, tmp_path)))


def test_upkeep_and_progress(engine, compare):
    progress = {each.stage: each for each in engine.add_stream("talk") if isinstance(each, bethink.Progress)}
    found = {"progress": progress, "preview": engine.preview("kestrel", 1)}
    engine.session("reader").recall("kestrel", 1)
    found["recalls"] = engine.recalls()
    engine.backup("backup.zip")
    found["restore"] = bethink.restore("backup.zip", "restored")
    found["bad config"] = raised(bethink.Config.load, write(Path(), {"bad.toml": "[index]\nchunk = 1"}) / "bad.toml")
    checkup = bethink.doctor(write(Path("bare"), {"config.toml": "[index"})).to_dict()
    found["doctor"] = checkup | {"findings": [each for each in checkup["findings"] if "config.toml" in str(each)]}
    compare("upkeep", found)


def test_http(filled, compare, tmp_path):
    agent = {"harness": "codex", "sessionKey": "x-1"}
    prompt = {"userMessage": "when does the kestrel gateway rotate certificates?"}
    fetch = {"toolName": "WebFetch", "toolInput": {"url": "https://example.org/"}, "toolUseId": "t1"}
    requests = [
        ("/api/memory/recall", {"query": QUESTION, "limit": 1}, "owner"),
        ("/api/memory/recall/stream", {"query": "???"}, "owner"),
        ("/api/memory/ask/stream", {"question": "???"}, "owner"),
        ("/api/hooks/recall", {"query": QUESTION, "limit": 1} | agent, "agent"),
        ("/api/memory/identity", agent, "agent"),
        ("/api/sessions", {}, "owner"),
        ("/api/memory/history", {}, "owner"),
        ("/api/hooks/session-start", agent, "agent"),
        ("/api/hooks/user-prompt-submit", agent | prompt, "agent"),
        ("/api/memory/remember", {"content": "The bill doubled."} | agent, "agent"),
        ("/api/session/state", agent, "agent"),
        ("/api/hooks/pre-tool", agent | fetch, "agent"),
        ("/api/hooks/post-tool", agent | fetch, "agent"),
        ("/api/hooks/caller", {"harness": "codex", "threadId": "x-1"}, "agent"),
        ("/api/hooks/compaction", agent | {"stage": "after"}, "agent"),
        ("/api/hooks/stop", agent, "agent"),
        ("/api/session/taint", agent | {"class": "secret"}, "agent"),
        ("/api/session/new-epoch", agent, "agent"),
        ("/api/session/inherit", {"sessionKey": "child", "parent": agent}, "agent"),
        ("/api/session/set-log", agent | {"path": str(tmp_path / "log.jsonl")}, "agent"),
        ("/api/session/before-tool", agent | {"effects": {}}, "agent"),
        ("/api/session/wrote", agent | {"path": str(tmp_path / "notes/old.txt")}, "agent"),
        ("/api/background/pause", {}, "owner"),
        ("/api/background", {}, "owner"),
        ("/api/background/resume", {}, "owner"),
        ("/api/init", {}, "owner"),
        (
            "/api/collections/add/stream",
            {"path": str(write(tmp_path / "more", {"a.txt": "A.", "b.pdf": "B."}))},
            "owner",
        ),
        ("/api/status", {}, None),
        ("/api/status", {}, "agent"),
        ("/api/nowhere", {}, "owner"),
        ("/api/memory/recall", {}, "owner"),
        ("/api/memory/recall", {"query": "a", "colour": "red"}, "owner"),
        ("/api/memory/recall", b"{", "owner"),
        ("/api/memory/show", {"id": "nothing"}, "owner"),
        ("/api/memory/remove", agent | {"file": "user", "old": "Lives in Porto."}, "agent"),
        ("/api/memory/add", {"file": "user", "text": "word " * 5000}, "owner"),
        ("/api/collections/add", {"path": "notes"}, "owner"),
    ]
    with serving(filled) as daemon:
        replies = [(f"GET {path}", daemon.get(path)) for path in ("/health", "/api/memory/search?q=%3F&limit=1")]
        replies += [(f"POST {path} as {role}", daemon.post(path, body, role=role)) for path, body, role in requests]
    found = []
    for request, (status, body, headers) in replies:
        if isinstance(body, str):  # How often progress is told depends on the clock.
            body = [json.loads(line) for line in body.splitlines() if '"progress"' not in line]
        found.append({"request": request, "status": status, "type": headers.get_content_type(), "body": body})
    compare("http", found)


def test_mcp(filled, compare):
    calls = [
        ("memory_search", {"query": QUESTION, "limit": 1}),
        ("memory_get", {"id": filled.recall(QUESTION).results[0].id}),
        ("ask", {"question": QUESTION, "limit": 1}),
        ("memory", {"action": "note", "text": "The bill doubled."}),
        ("memory", {"action": "add", "file": "user", "text": "Has a cat."}),
        ("memory", {"action": "remove", "file": "user", "old": "Lives in Porto."}),
        ("memory", {"action": "shred"}),
        ("memory_get", {"id": "nothing"}),
        ("memory_search", {}),
    ]
    with serving(filled) as daemon, over_http(daemon) as mcp:
        tools, results = mcp.tools().values(), [mcp.call(tool, **arguments) for tool, arguments in calls]
    for name, models in {"mcp-tools": tools, "mcp-results": results}.items():
        compare(name, [each.model_dump(mode="json", by_alias=True, exclude_none=True) for each in models])


def test_the_hook(filled, compare):
    def told(harness, payload):
        command = [sys.executable, "-m", "bethink", "--workspace", "workspace", "hook", harness]
        done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True, check=True)
        return json.loads(done.stdout or "null")

    prompt = "when does the kestrel gateway rotate certificates?"
    events = [
        ("SessionStart", {"source": "startup"}),
        ("UserPromptSubmit", {"prompt": prompt}),
        ("PreToolUse", {"tool_name": "WebFetch", "tool_input": {"url": "https://example.org/"}}),
        ("PreToolUse", {"tool_name": "Write", "tool_input": {"file_path": str(filled.workspace / "user.md")}}),
        ("PostCompact", {}),
        ("Stop", {}),
    ]
    found = {}
    with serving(filled):
        for harness in ("claude-code", "codex"):
            session = {"session_id": harness, "cwd": "/srv/shop"}
            found[harness] = [
                [name, told(harness, {"hook_event_name": name} | session | more)] for name, more in events
            ]
        plugin = [{"event": "session-start"}, {"event": "user-prompt-submit", "userMessage": prompt}]
        found["openclaw"] = [told("openclaw", {"sessionKey": "o-1"} | each) for each in plugin]
    compare("hooks", found)


def test_setup(tmp_path, compare, monkeypatch, capsys):
    write(tmp_path, {"workspace/config.toml": '[embedder]\nmodel = "none"\n'})
    found = {}
    for harness in ("claude-code", "codex", "openclaw", "mcp"):
        (home := tmp_path / harness).mkdir()
        for name in ("HOME", "USERPROFILE"):
            monkeypatch.setenv(name, str(home))
        assert main(["--workspace", str(tmp_path / "workspace"), "setup", harness, "--json"]) == 0
        files = {path.relative_to(home).as_posix(): path for path in home.rglob("*") if path.is_file()}
        texts = {
            name: "<code>" if name.endswith(".js") else path.read_text().splitlines() for name, path in files.items()
        }
        found[harness] = {"report": json.loads(capsys.readouterr().out), "files": texts}
    compare("setup", found)
