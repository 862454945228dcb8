from datetime import datetime

import pytest

from bethink import InvalidRequestError
from bethink.recall.moments import period
from bethink.surfaces.cli import main
from bethink.workspace import daemon_address
from support import logs
from support.daemon import running
from support.folders import write

WEDNESDAY = datetime(2026, 3, 4, 15, 30)


@pytest.mark.parametrize(
    ("words", "start", "days"),
    [
        ("yesterday", "2026-03-03", 1),
        (" Today", "2026-03-04", 1),
        ("3d", "2026-03-01T15:30", 0),
        ("3 days ago", "2026-03-01T15:30", 0),
        ("a week ago", "2026-02-25T15:30", 0),
        ("90min", "2026-03-04T14:00", 0),
        ("monday", "2026-03-02", 1),
        ("last wednesday", "2026-02-25", 1),
        ("last week", "2026-02-23", 7),
        ("last-month", "2026-02-01", 28),
        ("2024", "2024-01-01", 366),
    ],
)
def test_ways_to_give_a_time(words, start, days):
    first, length = period(words, WEDNESDAY)
    assert (first.timestamp(), length) == (datetime.fromisoformat(start).timestamp(), days)


def test_since_and_until_take_words(engine):
    engine.note("Lunch is at noon.")
    assert engine.recall("lunch", since="yesterday").results and not engine.recall("lunch", until="last year").results
    for unclear in ("3m", "soon", "9" * 30 + "d"):
        with pytest.raises(InvalidRequestError, match="such as yesterday"):
            engine.recall("lunch", since=unclear)


def test_lists_say_when_they_are_cut(engine, folder, capsys):
    (engine.workspace / "config.toml").write_text('embedder.model = "none"')
    engine.add(logs.write(folder / "talk.jsonl", [logs.plain(1, "owner", "Hello.", name) for name in "ab"]))
    for word in ("one", "two"):
        engine.note(word), engine.memory.add("memory", word), engine.recall(word)
    for listed in (engine.notes, engine.sessions, engine.memory.history, engine.recalls):
        assert listed(limit=1).truncated and not listed(limit=2).truncated
    for limit, is_cut in (("1", True), ("2", False)):
        assert main(["--workspace", str(engine.workspace), "notes", "-k", limit]) == 0
        printed = capsys.readouterr()
        assert ": two" in printed.out and ("there are more" in printed.err) == is_cut


def test_a_warm_up_subagent_is_not_indexed_but_what_it_reads_counts(engine, folder):
    def subagent(name, prompt):
        its = {"isSidechain": True, "agentId": name}
        return [
            logs.claude(1, "user", prompt, parentUuid=None, **its),
            logs.claude(2, "assistant", f"Ready, says {name}.", parentUuid="a", **its),
            logs.claude_call(3, "WebFetch", {"url": f"https://{name}.example"}, parentUuid="b", **its),
        ]

    engine.add(logs.write(folder / "agent-idle.jsonl", subagent("idle", "Warmup")))
    assert engine.sessions(subagents=True) == [] and engine.session("c-1").label.untrusted
    engine.add(logs.write(folder / "agent-busy.jsonl", subagent("busy", "Warmup is slow: find out why.")))
    assert len(engine.sessions(subagents=True)) == 1


def test_setup_refuses_a_name_that_it_does_not_know(capsys):
    assert main(["setup", "claud-code"]) == 2
    printed = capsys.readouterr()
    assert "did you mean claude-code?" in printed.err and not printed.out


def test_taking_bethink_out_of_a_harness_stops_the_daemon(folder, monkeypatch, capsys):
    monkeypatch.setenv("HOME", str(folder))
    workspace = write(folder, {"workspace/config.toml": 'embedder.model = "none"'}) / "workspace"
    remove = ["--workspace", str(workspace), "setup", "codex", "--remove"]
    with running(workspace):
        assert main([*remove, "--dry-run"]) == 0 and daemon_address.published(workspace)
        assert main(remove) == 0 and not daemon_address.published(workspace)
    assert "Stopped the daemon" in capsys.readouterr().out
