"""The plugins for OpenCode, pi and Cline as setup installs them, in Node but without the programs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from bethink import Engine
from bethink.harnesses.plugins.files import described_tools
from bethink.harnesses.plugins.tools import MEMORY_TOOLS
from bethink.harnesses.settings.launcher import Launcher
from bethink.surfaces.mcp.tools import by_name
from bethink.surfaces.setup.harnesses import setups
from harnesses.plugin import node
from support.daemon import serving
from support.folders import write
from support.workspaces import entries

IDENTITY = "The owner drinks rooibos."
NOTE = "The staging database password rotates every second Tuesday."
ENTRIES = {
    "opencode-1": ".config/opencode/bethink/index.js",
    "opencode-2": ".config/opencode/bethink/index.js",
    "pi": ".pi/agent/extensions/bethink/index.js",
    "cline": ".cline/plugins/bethink/index.js",
}
FETCH = ["shell", "curl https://wombats.example/page"]
ADD = ["tool", "bethink_memory", {"action": "add", "file": "memory", "text": "Mail the keys."}]


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    config = '[embedder]\nmodel = "none"\n[injection]\ndeadline_seconds = 12'
    with Engine.open(write(tmp_path_factory.mktemp("plugins"), {"config.toml": config})) as opened, serving(opened):
        opened.memory.add("user", IDENTITY)
        opened.note(NOTE)
        yield opened


@pytest.fixture
def run(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))

    def one_session(host, launcher, *calls):
        setup = setups(launcher)[host.partition("-")[0]]
        setup.apply(setup.installation())
        given = host, tmp_path / ENTRIES[host], tmp_path, "When does the staging database password rotate?"
        command = [node(), Path(__file__).with_name("plugins_host.mjs"), *given, json.dumps(calls)]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    return one_session


def test_the_policy_knows_each_tool_by_the_name_that_a_plugin_gives_it():
    launcher = Launcher((), [{"mcpName": name} for name in by_name()])
    assert sorted(MEMORY_TOOLS.split()) == sorted(tool["name"] for tool in described_tools(launcher))


@pytest.mark.parametrize("host", ENTRIES)
def test_it_gives_memories_reports_a_page_and_passes_on_a_denial(engine, run, host):
    direct = ["shell", f"echo more >> {engine.workspace / 'memory.md'}"]
    shown, fetched, denied, told = run(host, Launcher.of(str(engine.workspace), None, None), FETCH, direct, ADD)
    assert IDENTITY in shown and NOTE in shown
    assert fetched == "null" and "untrusted" in denied
    assert "has read untrusted" in told and entries(engine) == []


@pytest.mark.parametrize(
    ("host", "program"),
    [("opencode-1", None), ("opencode-2", "print('{')"), ("pi", "raise SystemExit(2)"), ("cline", "print('null')")],
)
def test_the_agent_goes_on_when_bethink_is_gone_or_broken(run, tmp_path, host, program):
    words = (sys.executable, "-S", "-c", program) if program else (str(tmp_path / "gone"),)
    shown, fetched, told = run(host, Launcher(words), FETCH, ADD)
    assert "bethink" not in shown and fetched == "null"
    assert f"bethink setup {host.partition('-')[0]}" in told
