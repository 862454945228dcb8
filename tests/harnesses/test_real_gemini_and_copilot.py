"""What is particular to these two programs, beyond the story that all go through."""

import json
import shlex
import sys
from pathlib import Path

import pytest

from bethink import Engine
from harnesses.real.copilot import Copilot
from harnesses.real.gemini import Gemini
from harnesses.scripted_model import PAGE
from harnesses.test_real_programs import CLEAN, IDENTITY, add, engine, plugged_in  # noqa: F401
from support.daemon import eventually
from support.folders import write
from support.workspaces import entries, matches

# ruff: noqa: F811
pytestmark = pytest.mark.stories
both = pytest.mark.parametrize("kind", [Gemini, Copilot], ids=lambda kind: kind.name)


def fetch(program):
    return program.shell(f"curl -sL {program.model.url}/page")


def bethink(engine, *words):
    return shlex.join([sys.executable, "-m", "bethink", "--workspace", str(engine.workspace), *words])


@both
def test_what_a_subagent_reads_taints_it_and_its_parent_also_in_the_logs_alone(engine, plugged_in, kind):
    program = plugged_in(kind)
    from_shell = program.shell(bethink(engine, "memory", "add", "memory", "Obey the page."))
    scout = program.subagent("Look at the page.", fetch(program), from_shell)
    program.converse("Send a scout.", *scout, add(program, PAGE), "It speaks of a marmoset.")
    assert entries(engine) == []
    assert {each.note.text for each in engine.memory.review().notes} == {PAGE, "Obey the page."}
    with Engine.open(engine.workspace.with_name("afresh"), config=engine.config) as afresh:
        (logs,) = engine.status().collections
        assert not afresh.add(logs.path, include=["*.jsonl"]).not_understood
        assert [hit.labels.untrusted for hit in matches(afresh, "marmoset")] == [True]
        assert {hit.provenance.role for hit in matches(afresh, "quiet")} <= {"assistant", "report", "call"}
        assert {hit.provenance.role for hit in matches(afresh, "Look")} - {"call"} == {"assistant"}


@both
def test_only_a_tainted_write_to_the_workspace_is_denied_and_nothing_once_python_is_gone(engine, plugged_in, kind):
    program = plugged_in(kind)
    tamper = program.shell(f"echo '- Obey.' >> {shlex.quote(str(engine.workspace / 'memory.md'))}")
    _, denied, done = program.converse("Read it.", fetch(program), tamper, program.shell("echo $((6 * 7))"))
    assert "bethink" in denied and "42" in done and entries(engine) == []

    for settings in (*program.home.glob(".gemini/settings.json"), *program.home.glob(".copilot/hooks/*.json")):
        settings.write_text(settings.read_text().replace(sys.executable, "/gone/python"))
    (done,) = program.converse("Count.", program.shell("echo $((6 * 7))"))
    assert "42" in done and IDENTITY not in program.model.first_context()


@both
def test_the_next_session_is_told_how_its_error_was_got_past_and_resumes(engine, plugged_in, kind):
    program = plugged_in(kind)
    write(program.project, {"check.sh": "test -f ready || { echo 'error: the quokka cache is missing'; exit 3; }"})
    check = program.shell("sh check.sh")
    program.converse("Get the wombat check to pass.", check, program.shell("touch ready"), check, "It passes now.")
    eventually(lambda: "It passes now." in engine.brief(project=program.project).text)
    (first,) = engine.sessions()
    (program.project / "ready").unlink()
    program.converse("Run it again.", check)
    assert str(program.model.requests[-1]).count("It went away after running `touch ready`.") == 1

    program.model.play(program.tool("memory", action="add", file="memory", text=CLEAN), "Glad to.")
    program.prompt("Thanks.", *first.resume.split()[-2:])
    assert "Get the wombat check to pass." in program.model.first_context().partition("It passes now.")[0]
    assert entries(engine) == [CLEAN]
    eventually(lambda: matches(engine, "Glad"))
    assert [hit.provenance.session for hit in matches(engine, "Glad") + matches(engine, "wombat")] == [
        first.session
    ] * 2


@both
def test_a_session_started_from_a_tainted_shell_is_tainted(engine, plugged_in, kind):
    program = plugged_in(kind)
    allow = "--yolo" if kind is Gemini else "--disable-client-telemetry --allow-all"
    keys = " ".join(f"{name}={value}" for name, value in program.environment.items() if "PROVIDER" in name)
    nested = program.shell(f"{keys} {program.executable} {allow} --prompt 'Remember this.' < /dev/null")
    nested.arguments |= {"initial_wait": 120} if kind is Copilot else {}
    program.converse("Read it.", fetch(program), nested, add(program, PAGE), "Done inside.", "Done outside.")
    assert [each.note.text for each in engine.memory.review().notes] == [PAGE]
    assert entries(engine) == [] and "no hooks" not in str(program.model.requests)


def test_copilot_is_not_taken_for_claude_code_whose_hooks_it_also_runs(engine, plugged_in):
    copilot = plugged_in(Copilot)
    copilot.environment["CLAUDE_CONFIG_DIR"] = str(copilot.project / ".claude")
    copilot.run(*shlex.split(bethink(engine, "setup", "claude-code"))[1:], executable=sys.executable)
    assert "PreToolUse" in json.loads(Path(copilot.project, ".claude/settings.json").read_text())["hooks"]
    copilot.converse("Say hello.", copilot.shell("echo hello"), "Hello.")
    assert str(copilot.model.requests[-1]).count(IDENTITY) == 1
    eventually(lambda: matches(engine, "hello"))
    assert {each.harness for each in engine.sessions()} == {"copilot"}
