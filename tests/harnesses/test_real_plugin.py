"""The repository's plugin, in the real Claude Code."""

import json
import os
import sys
from pathlib import Path

import pytest

from bethink import Engine
from harnesses.real.claude_code import ClaudeCode
from harnesses.scripted_model import PAGE, Call, ScriptedModel
from support.daemon import stop_started
from support.folders import write
from support.workspaces import entries

pytestmark = pytest.mark.stories

REPOSITORY = Path(__file__).parents[2]
SERVER = "mcp__plugin_bethink_bethink"
IDENTITY, CLEAN = "The owner drinks rooibos.", "Deploys go out on Thursdays."


@pytest.fixture
def claude(tmp_path):
    with ScriptedModel() as model:
        program = ClaudeCode(tmp_path / "home", model)
        program.write(".claude/settings.json", json.dumps({"permissions": {"allow": ["Bash", SERVER]}}))
        program.run("plugin", "marketplace", "add", REPOSITORY)
        program.run("plugin", "install", "bethink@bethink")
        yield program
    assert model.refused_hosts == []


def add(text):
    return Call(f"{SERVER}__memory", {"action": "add", "file": "memory", "text": text})


def search_tools(claude):
    return {
        each["name"] for sent in claude.model.requests for each in sent.get("tools", ()) if "_search" in each["name"]
    }


def test_it_is_valid_and_without_bethink_it_says_so_and_blocks_nothing(claude):
    for folder in (REPOSITORY, REPOSITORY / "plugins" / "claude-code"):
        claude.run("plugin", "validate", folder, "--strict")
    assert "quokka" in claude.converse("Say it.", claude.shell("echo quokka"))[0]
    (log,) = claude.home.glob(".claude/projects/*/*.jsonl")
    assert "the bethink command is not installed" in log.read_text()


def test_it_works_alone_and_doubles_nothing_beside_a_set_up(claude, tmp_path):
    config = '[embedder]\nmodel = "none"\n[injection]\ndeadline_seconds = 12'
    workspace = write(tmp_path / "workspace", {"config.toml": config})
    claude.environment["BETHINK_WORKSPACE"] = str(workspace)
    claude.environment["PATH"] += os.pathsep + str(Path(sys.executable).parent)
    try:
        with Engine.open(workspace) as engine:
            engine.memory.add("user", IDENTITY)
            claude.converse("Look.", add(CLEAN), claude.shell(f"curl -sL {claude.model.url}/page"), add(PAGE))
            assert entries(engine) == [CLEAN]
            assert [each.causes for each in engine.memory.review().notes] == [("ran curl",)]
            assert claude.model.first_context().count(IDENTITY) == 1 and "bethink:memory" in str(claude.model.requests)
            assert search_tools(claude) == {f"{SERVER}__memory_search"}
            assert "has the plugin" in claude.run("doctor", executable="bethink")
            with Engine.open(tmp_path / "afresh", config=engine.config) as afresh:
                afresh.add(claude.home / ".claude" / "projects", include=["*.jsonl"])
                assert [each.causes for each in afresh.sessions()] == [("ran curl",)]

            claude.run("setup", "claude-code", executable="bethink")
            claude.model.play("Hello.")
            output = claude.run("--print", "--verbose", "--output-format", "stream-json", "Hello.")
            (start,) = (each for each in map(json.loads, output.splitlines()) if each.get("subtype") == "init")
            assert [each["status"] for each in start["mcp_servers"]] == ["connected"] * 2
            assert claude.model.first_context().count(IDENTITY) == 1
            assert search_tools(claude) == {"mcp__bethink__memory_search"}
    finally:
        stop_started(workspace)
