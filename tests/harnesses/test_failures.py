"""However bethink fails, a harness goes on. Only a write to the workspace is denied then."""

import json
import os
import subprocess
import threading

import pytest

from bethink.harnesses.registry import NAMES, named
from bethink.harnesses.settings.launcher import Launcher
from bethink.surfaces.cli import main
from bethink.surfaces.hooks import fallback, process
from bethink.surfaces.setup import checkup
from bethink.surfaces.setup.trials import Command
from harnesses.replays import REPLAYS
from support.folders import write

SHOWN_TO_THE_OWNER = {"claude-code": 1, "codex": 1}  # Their status for a failure that does not block.


@pytest.mark.skipif(os.name != "posix", reason="platform: a POSIX shell")
def test_no_line_in_any_settings_passes_on_the_status_of_a_broken_python(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    python, commands = tmp_path / "python", []
    launcher = Launcher((str(python), *Launcher.of(None, None, None).words[1:]))
    for setup in checkup.setups(launcher).values():
        setup.apply(setup.installation())
    monkeypatch.setattr(Command, "problem", lambda command: commands.append(command))
    checkup.check_harnesses(launcher)
    lines = {each.line: each.words[-1] for each in commands if each.line and not each.line.startswith("& ")}
    assert {*lines.values()} >= {*SHOWN_TO_THE_OWNER}
    for script in (None, "exit 2", "kill -9 $$"):
        if script:
            python.write_text(f"#!/bin/sh\n{script}")
            python.chmod(0o700)
        for line, name in lines.items():
            done = subprocess.run(line, shell=True, input=b"{}", capture_output=True)
            assert (done.returncode, done.stdout) == (SHOWN_TO_THE_OWNER.get(name, 0), b"")


@pytest.fixture(params=["config", "catalog", "crash", "timeout"])
def broken_workspace(request, tmp_path, monkeypatch):
    root, released = tmp_path / "workspace", threading.Event()
    monkeypatch.setattr(process.daemon_address, "start", lambda *arguments: False)
    monkeypatch.setattr(process.os, "_exit", lambda status: None)
    if request.param == "crash":
        monkeypatch.setattr(fallback, "answer", lambda *arguments: 1 / 0)
    elif request.param == "timeout":
        monkeypatch.setattr(process._Hook, "_answer", lambda *arguments: released.wait())
        monkeypatch.setattr(process._Hook, "_left", lambda hook, share: 0 if hook._event else 0.001)
    contents = {"config": {"config.toml": "["}, "catalog": {"catalog.db": "no database " * 99}}
    yield write(root, contents.get(request.param, {"config.toml": ""}))
    released.set()


def test_a_prompt_and_a_tool_call_go_on(broken_workspace, tmp_path, monkeypatch, capfd):
    def told(name, payload):
        monkeypatch.setattr(process, "_read_payload", lambda: payload)
        assert main(["--workspace", str(broken_workspace), "hook", name, "--unheard-of"]) == 0
        return json.loads(capfd.readouterr().out or "{}")

    for name in NAMES:
        replay, hook = REPLAYS[name](tmp_path, tmp_path), named(name).hook
        for payload in (replay.prompt("Read @notes.md."), replay.before_tool(*replay.shell("curl example.com"), "1")):
            assert told(name, payload) == hook.output_for(payload, {}), name
        writing = replay.before_tool(*replay.shell(f"echo x > '{broken_workspace.as_posix()}/memory.md'"), "2")
        assert "may write to its workspace" in str(told(name, writing)), name
