"""What must hold of every harness in the registry. A new one needs a module in replayed/."""

import ast
import hashlib
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

import bethink
from bethink.config import LimitsConfig, TrustConfig
from bethink.harnesses.registry import HARNESSES, NAMES, Harness, pool_of
from bethink.harnesses.settings.launcher import Launcher
from bethink.harnesses.tools import Sort, ToolTable
from bethink.policy import ToolCall, effects_of
from bethink.readers.conversations import log_format
from bethink.surfaces.hooks import payloads
from bethink.surfaces.setup.harnesses import setups
from harnesses.replay import WORDS
from harnesses.replays import REPLAYS
from support.workspaces import matches

SOURCE = Path(bethink.__file__).parent


@pytest.fixture(params=NAMES)
def harness(request):
    return HARNESSES[request.param]


def taints(tool, harness):
    return bool(effects_of(ToolCall(tool, {"command": "ls"}, harness=harness), TrustConfig()).outside)


def test_each_folder_is_in_the_registry():
    folders = {each.parent.name for each in SOURCE.glob("harnesses/*/__init__.py")} - {"logs", "plugins", "settings"}
    assert folders == {name.replace("-", "_") for name in NAMES}
    assert set(REPLAYS) == set(NAMES)


def test_its_log_is_read_under_its_name_and_can_be_resumed(harness, engine, folder):
    log = REPLAYS[harness.name](folder, "/srv/shop").write_log(WORDS, "ls", "Understood.")
    assert log_format(log, LimitsConfig()) in (harness.name, *harness.logs.files)
    report = engine.add(folder)
    assert (report.skipped, dict(report.not_understood)) == ([], {})
    (hit,), (session,) = matches(engine, "quokka"), engine.sessions()
    assert (hit.content, hit.provenance.role, session.harness) == (WORDS, "owner", harness.name)
    assert session.resume.endswith(harness.sessions.resume.format(session.session))


def test_its_log_is_left_as_it_is_and_a_second_writing_doubles_nothing(harness, engine, folder):
    def files():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    replay = REPLAYS[harness.name](folder, "/srv/shop")
    replay.write_log(WORDS, "ls", "Understood.")
    written = files()
    engine.add(folder)
    assert files() == written
    for path in written:
        path.unlink()
    replay.write_log(WORDS, "ls", "Understood.")
    engine.sync()
    assert [session.turns for session in engine.sessions()] == [3]


def test_its_own_tools_are_safe_and_an_unknown_one_taints(harness):
    own = [name for names in harness.tools.names.values() for name in names.split()]
    shared = [name for each in pool_of(harness.name) for names in each.tools.names.values() for name in names.split()]
    assert set(harness.tools.names) <= set(get_args(Sort))
    assert all(name == name.lower() and shared.count(name) == 1 and not taints(name, harness.name) for name in own)
    assert taints("never_heard_of", harness.name) and taints("mcp__other__read", harness.name)


def test_a_later_harness_shares_no_tools_with_the_pool(monkeypatch):
    later = Harness("later")
    later.tools = ToolTable({"inert": "ponder"})
    monkeypatch.setitem(HARNESSES, "later", later)
    assert not taints("ponder", "later") and taints("TodoWrite", "later")
    assert all(taints("ponder", name) and not taints("TodoWrite", name) for name in ("codex", "plain", ""))


def test_the_pool_gains_no_name_unnoticed():
    """A name in it is safe in the logs of every unknown harness."""
    names = sorted(name for each in pool_of("") for names in each.tools.names.values() for name in names.split())
    assert hashlib.sha256(" ".join(names).encode()).hexdigest()[:12] == "740ea93f1803"


def test_its_hook_ignores_what_is_no_event_and_says_nothing_unasked(harness):
    assert payloads.harness_of({}, harness.name) is harness and not harness.hook.claims({})
    assert payloads.event_of({}, harness) is None and not harness.hook.output_for({}, {})


def test_its_hook_loads_nothing_heavy_and_no_other_harness(harness):
    code = f"import sys, bethink.harnesses.registry as r; r.named({harness.name!r}).hook; print(*sys.modules)"
    run = [sys.executable, "-S", "-c", f"import sys; sys.path.insert(0, {str(SOURCE.parent)!r}); {code}"]
    loaded = set(subprocess.run(run, capture_output=True, text=True, check=True).stdout.split())
    others = [f"bethink.harnesses.{name.replace('-', '_')}" for name in NAMES if name != harness.name]
    assert loaded.isdisjoint(["typing", "dataclasses", "pathlib", "bethink.config", *others])


def test_the_owners_terminal_is_not_its_shell(harness):
    assert harness.sessions.shell() is None


def test_its_setup_stays_at_home_can_be_repeated_and_leaves_no_file_behind(harness, tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    if not (setup := setups(Launcher.of(str(tmp_path / "workspace"), None, None)).get(harness.name)):
        return
    edits = setup.installation()
    assert edits and all(each.path.is_relative_to(tmp_path) for each in edits)
    setup.apply(edits)
    assert setup.installation() == []
    setup.apply(setup.removal())
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


@cache
def constants_and_imports(path):
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    constants = {node.value for node in nodes if isinstance(node, ast.Constant)}
    return constants, [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]


def test_no_code_outside_its_folder_names_it_or_its_tools(harness):
    """Another harness may have a tool of the same name, and a plain word may mean something else."""
    own = SOURCE / "harnesses" / harness.name.replace("-", "_")
    tools = {name for name in harness.logs.tools if not (name.isalpha() and name.islower())}
    for path in SOURCE.rglob("*.py"):
        if own not in path.parents and path != SOURCE / "harnesses" / "registry.py":
            constants, imports = constants_and_imports(path)
            names = {harness.name, *(() if path.parent.name.replace("_", "-") in NAMES else tools)}
            assert not constants & names and not any(f"harnesses.{own.name}" in each for each in imports), path
