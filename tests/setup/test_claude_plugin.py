"""The plugin's files. tests/harnesses/test_real_plugin.py gives them to Claude Code."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from bethink import __version__
from bethink.config import TrustConfig
from bethink.policy import ToolCall, effects_of
from bethink.surfaces.cli import main
from support.folders import write

PLUGIN = Path(__file__).parents[2] / "plugins" / "claude-code"
HOOKS = json.loads((PLUGIN / "hooks/hooks.json").read_text())["hooks"]
LINE = HOOKS["Stop"][0]["hooks"][0]["command"]
SERVER = 'sh "$CLAUDE_PLUGIN_ROOT/run.sh" mcp'

pytestmark = pytest.mark.skipif(os.name != "posix", reason="platform: a POSIX shell")


def run(line, *messages, root=PLUGIN):
    environment = os.environ | {"CLAUDE_PLUGIN_ROOT": str(root), "PATH": os.defpath}
    said = "".join(json.dumps(each) + "\n" for each in messages)
    return subprocess.run(line, shell=True, input=said, env=environment, capture_output=True, text=True)


def install(home, script='echo "$@"'):
    (write(home, {".local/bin/bethink": f"#!/bin/sh\n{script}"}) / ".local/bin/bethink").chmod(0o700)


def test_it_has_the_hooks_that_setup_writes_and_the_packages_version(home):
    main(["setup", "claude-code"])
    expected = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    for (group,) in expected.values():
        group["hooks"][0]["command"] = LINE
    assert expected == HOOKS
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == __version__


def test_its_tools_are_bethinks_own_and_those_of_a_like_name_are_not():
    plugin = json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["name"]
    (server,) = json.loads((PLUGIN / ".mcp.json").read_text())["mcpServers"]
    own, *others = (
        effects_of(ToolCall(f"mcp__plugin_{name}__memory", harness="claude-code"), TrustConfig())
        for name in (f"{plugin}_{server}", f"other_{server}", f"{plugin}_{server}__other")
    )
    assert own.asks_bethink and not own.outside
    assert all(each.outside and not each.asks_bethink for each in others)


def test_without_bethink_it_says_so_once_and_no_failure_blocks(home):
    start, call = (run(LINE, {"hook_event_name": name}) for name in ("SessionStart", "PreToolUse"))
    assert "not installed" in json.loads(start.stdout)["systemMessage"] and "not installed" in run(SERVER).stderr
    assert (start.returncode, call.returncode, call.stdout) == (0, 0, "")
    install(home, "exit 2")
    assert (run(LINE).returncode, run(LINE, root=home / "gone").returncode) == (1, 1)


@pytest.mark.parametrize("is_windows", [False, True])
def test_it_stands_aside_for_as_long_as_setup_is_in_place(home, monkeypatch, is_windows):
    monkeypatch.setattr("bethink.harnesses.claude_code.setup.IS_WINDOWS", is_windows)
    install(home)
    theirs = {"hooks": {"Stop": [{"hooks": [{"command": "other hook claude-code"}]}]}}
    write(home, {".claude/settings.json": json.dumps({"enabledPlugins": {"bethink@bethink": True}} | theirs)})
    main(["setup", "claude-code", "--workspace", str(home / 'a "b" {c}')])
    assert run(LINE, {"hook_event_name": "SessionStart"}).stdout == ""
    greeting = {"id": 0, "method": "initialize", "params": {"protocolVersion": "2025-06-18"}}
    talk = run(SERVER, greeting, {"method": "notifications/initialized"}, {"id": "x", "method": "tools/list"})
    greeted, listed = map(json.loads, talk.stdout.splitlines())
    assert greeted["result"]["protocolVersion"] == "2025-06-18" and listed["result"] == {"tools": []}
    main(["setup", "claude-code", "--remove"])
    assert (run(LINE).stdout, run(SERVER).stdout) == ("hook claude-code\n", "mcp --compact\n")
