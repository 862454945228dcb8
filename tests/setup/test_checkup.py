"""What `doctor` says of the harnesses."""

import os
import sys

import pytest

from bethink import Engine
from bethink.harnesses.registry import NAMES
from bethink.harnesses.settings.launcher import Launcher
from bethink.surfaces.cli import main
from bethink.surfaces.setup.checkup import check_harnesses
from bethink.surfaces.setup.harnesses import setups
from bethink.surfaces.setup.trials import Command
from support import logs
from support.folders import write


def findings(name):
    return [
        (each.state, each.message) for each in check_harnesses(Launcher.of(None, None, None)) if each.subject == name
    ]


@pytest.fixture
def tried(monkeypatch):
    """The commands that would have been run."""
    commands = []
    monkeypatch.setattr(Command, "problem", lambda command: commands.append(command.words))
    return commands


def test_the_hook_and_the_server_of_every_harness_are_tried(home, tried):
    for setup in setups(Launcher.of(None, None, None)).values():
        setup.apply(setup.installation())
    found = check_harnesses(Launcher.of(None, None, None))
    assert [each.subject for each in found if each.state == "ok"] == list(NAMES)
    assert {words[-1] for words in tried} == {*NAMES, "--compact"}


@pytest.mark.skipif(os.name != "posix", reason="platform: a shell script stands for Python")
@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("echo 'No module named bethink' >&2; exit 1", "does not answer as a hook (No module named bethink)"),
        ("exit 0", "does not answer as a hook"),
        (f'case "$*" in *" mcp "*) echo "{{}}";; *) exec "{sys.executable}" "$@";; esac', "as an MCP server"),
    ],
    ids=["uninstalled", "silent", "server"],
)
def test_a_command_that_does_not_answer_is_a_fault(home, monkeypatch, script, problem):
    python = write(home, {"python": f"#!/bin/sh\n{script}\n"}) / "python"
    python.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(python))
    main(["setup", "claude-code"])
    ((state, message),) = findings("claude-code")
    assert state == "fault" and message.endswith(problem)


def test_a_sound_set_up_answers_and_the_trial_records_nothing(home, tmp_path):
    setup = setups(Launcher.of(None, None, None))["claude-code"]
    setup.apply(setup.installation())
    assert findings("claude-code") == [("ok", "Claude Code is set up")]
    assert not (tmp_path / "workspace").exists()


def test_a_config_that_only_the_hook_names_is_checked(home):
    config = write(home, {"mine.toml": ""}) / "mine.toml"
    main(["setup", "codex", "--config", str(config)])
    config.unlink()
    (state, message), (_, hindrance) = findings("codex")
    assert state == "fault" and "mine.toml" in message and "trusts no hook" in hindrance


def test_a_plugins_file_that_has_changed_is_a_fault(home, tried):
    main(["setup", "openclaw"])
    write(home, {".openclaw/extensions/bethink/hook.js": "export {"})
    ((state, message),) = findings("openclaw")
    assert state == "fault" and "hook.js is not as this release writes it" in message


def test_it_says_whether_the_logs_are_being_read(home, tried):
    def add_log(name):
        logs.write(home / ".claude/projects/shop" / name, [logs.claude(1, "user", name)])

    add_log("c-1.jsonl")
    assert findings("claude-code") == [("remark", "Claude Code is not set up")]
    main(["setup", "claude-code"])
    assert findings("claude-code")[1] == ("ok", f"1 log read from {home / '.claude/projects'}")
    add_log("c-2.jsonl")
    assert findings("claude-code")[1][1].endswith("not read to the end")
    with Engine.open() as engine:
        engine.remove("claude-code")
    assert findings("claude-code")[1][1].startswith("no collection holds the logs")
