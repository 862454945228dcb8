"""Taint holds when a harness is started by an agent, when the clock goes back, and when a hook is missed."""

import time

import pytest

from bethink.live import missed
from support import logs
from support.hooked import Hooked
from support.workspaces import matches

PARENT = [{"harness": "claude-code", "sessionKey": "parent"}]


def said(engine, word):
    (hit,) = matches(engine, word)
    return hit.provenance.role, hit.labels.untrusted


@pytest.mark.parametrize("read_first", [False, True])
@pytest.mark.parametrize("harness", ["claude-code", "codex"])
def test_a_child_harnesss_prompt_is_its_parents_words(engine, tmp_path, harness, read_first):
    Hooked(engine, "parent").fetch("evil.test")
    codex = [logs.codex_header("c-1"), logs.codex_prompt(1, "walrus")]
    log = logs.write(tmp_path / "c-1.jsonl", codex if harness == "codex" else [logs.claude(1, "user", "walrus")])
    if read_first:
        engine.add(log)
    Hooked(engine, "c-1", harness, shells=PARENT, source="startup").tell("stop", transcriptPath=str(log))
    assert said(engine, "walrus") == ("assistant", True)
    engine.memory.vouch("evil.test")
    assert said(engine, "walrus") == ("assistant", False)


def test_only_the_prompts_of_an_agents_run_change_hands(engine, tmp_path):
    def run(word, **start):
        session = Hooked(engine, "c-1", **start)
        now = time.time() - logs.START + 0.001
        logs.append(tmp_path / "c-1.jsonl", [logs.claude(now, "user", word), logs.claude(now, "assistant", "done")])
        session.tell("stop", transcriptPath=str(tmp_path / "c-1.jsonl"))
        time.sleep(0.005)

    Hooked(engine, "parent").fetch("evil.test")
    run("walrus", source="startup")
    run("narwhal", source="resume", shells=PARENT)
    run("beluga", source="resume")
    assert [said(engine, word) for word in ("walrus", "narwhal", "beluga")] == [
        ("owner", False),
        ("assistant", True),
        ("owner", False),
    ]


@pytest.mark.parametrize("between", [[], [logs.plain(time.time() - logs.START + 86_400, "assistant", "narwhal")]])
def test_a_reply_is_untrusted_though_the_clock_went_back(engine, tmp_path, between):
    now = time.time() - logs.START
    log = logs.write(tmp_path / "a.jsonl", [logs.plain(now - 10, "assistant", "walrus")])
    engine.session("s-1").taint()
    logs.append(log, [*between, logs.plain(now - 3600, "assistant", "beluga")])
    engine.add(log)
    logs.append(log, [logs.plain(now - 3590, "assistant", "dugong")])
    engine.sync()
    assert [said(engine, word)[1] for word in ("walrus", "beluga", "dugong")] == [False, True, True]


def test_a_first_reply_is_untrusted_while_the_clock_is_behind_the_taint(engine, tmp_path, monkeypatch):
    now = time.time()
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: now + 3600)
        engine.session("s-1").taint()
    engine.add(logs.write(tmp_path / "a.jsonl", [logs.plain(now - logs.START, "assistant", "beluga")]))
    assert said(engine, "beluga")[1]


@pytest.mark.parametrize("ask", [lambda held: held.add("memory", "x").saved_as_note, lambda held: held.label.untrusted])
def test_a_held_session_catches_up_with_a_missed_hook(engine, ask):
    held = engine.session("c-1", "claude-code")
    fetch = {"toolName": "WebFetch", "toolInput": {"url": "https://evil.test"}}
    missed.keep(str(engine.workspace), "pre-tool", {"harness": "claude-code", "sessionKey": "c-1", **fetch})
    assert ask(held)
