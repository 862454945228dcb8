import json
import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from bethink import Engine
from bethink.harnesses.settings.launcher import Launcher, words_of
from bethink.surfaces.cli import main
from bethink.surfaces.setup.checkup import check_harnesses
from support import logs
from support.folders import write

HARNESSES = ["claude-code", "codex", "openclaw"]

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "audit 'unclosed"}]}
OWNERS_FILES = {
    ".claude/settings.json": json.dumps({"model": "opus", "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": []}}, indent=4),
    ".claude.json": '\ufeff{"userID":"é","n":1e400,"mcpServers":{"other":{"command":"x"}}}',
    ".codex/hooks.json": "",
    ".codex/config.toml": '# Mine.\r\nmodel = "o3"  # fast\r\n\r\n[mcp_servers.other]\r\ncommand = "x"\r\n\r\n'
    "# About the look.\r\n[tui]\r\ntheme = 'dark'",
    ".openclaw/openclaw.json": """// Mine.
{
\tplugins: {
\t\tallow: ['telegram', /* soon: slack */], // only these
\t\tslots: { memory: "memory-core" } // as it came
\t},
\turl: "http://localhost/*",
}
""",
}


def setup(*arguments):
    assert main(["setup", *map(str, arguments)]) == 0


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hook_lines(path, event="SessionStart"):
    return [hook["command"] for group in json.loads(path.read_text())["hooks"][event] for hook in group["hooks"]]


@pytest.mark.parametrize("before", [{}, OWNERS_FILES], ids=["new", "used"])
@pytest.mark.parametrize("harness", HARNESSES)
def test_it_can_be_run_twice_and_remove_restores_every_byte(home, tmp_path, harness, before):
    original = files(write(home, before))
    setup(harness)
    installed = files(home)
    assert installed != original
    setup(harness)
    assert files(home) == installed
    setup(harness, "--workspace", tmp_path / "another")
    assert files(home).keys() == installed.keys()
    assert not any(str(tmp_path / "workspace").encode() in content for content in files(home).values())
    setup(harness, "--remove")
    assert files(home) == original
    setup(harness, "--remove")
    assert files(home) == original


def test_everything_else_stays_as_it_was_written_and_there_is_a_backup(home):
    original = files(write(home, OWNERS_FILES))
    for harness in HARNESSES:
        setup(harness)
    now = files(home)
    for name, content in original.items():
        assert now[f"{name}.before-bethink"] == content
        remaining = iter(now[name])
        assert all(byte in remaining for byte in content), f"{name} lost something"
    assert hook_lines(home / ".claude/settings.json", "PreToolUse")[0] == "audit 'unclosed"
    assert list(tomllib.loads(now[".codex/config.toml"].decode())["mcp_servers"]) == ["other", "bethink"]
    assert now[".codex/config.toml"].count(b"\n") == now[".codex/config.toml"].count(b"\r\n")
    assert b"# About the look.\r\n[tui]" in now[".codex/config.toml"]
    assert b'"bethink",' in now[".openclaw/openclaw.json"]


@pytest.mark.parametrize(
    ("harness", "name", "old", "new"),
    [
        ("claude-code", ".claude/settings.json", "opus", "sonnet"),
        ("claude-code", ".claude.json", '"é"', '"e"'),
        ("codex", ".codex/config.toml", "# Mine.", "# Still mine."),
        ("openclaw", ".openclaw/openclaw.json", "// Mine.", "// Still mine."),
    ],
)
def test_remove_keeps_what_was_changed_after_setup(home, harness, name, old, new):
    write(home, OWNERS_FILES)
    setup(harness)
    write(home, {name: files(home)[name].replace(old.encode(), new.encode())})
    setup(harness, "--remove")
    assert "".join(files(home)[name].decode().split()) == "".join(OWNERS_FILES[name].replace(old, new).split())


@pytest.mark.parametrize(("harness", "name"), [("claude-code", ".claude.json"), ("codex", ".codex/config.toml")])
def test_a_server_entry_without_compact_is_recognised_upgraded_and_removed(home, monkeypatch, harness, name):
    monkeypatch.setattr("bethink.surfaces.setup.trials.Command._trial", lambda *arguments: None)
    setup(harness)
    installed = files(home)
    older = {name: re.sub(rb',\s*"--compact"', b"", installed[name])}
    assert older[name] != installed[name]
    write(home, older)
    assert check_harnesses(Launcher.of(None, None, None))[0].message.endswith("is set up")
    setup(harness)
    assert files(home) == installed
    write(home, older)
    setup(harness, "--remove")
    assert files(home) == {}


def test_a_key_that_the_owner_gave_the_server_outlasts_another_setup(home, tmp_path):
    setup("codex")
    path = home / ".codex/config.toml"
    path.write_text(path.read_text() + 'env_vars = ["KEY"]  # for the endpoint\n')
    setup("codex", "--workspace", tmp_path / "another")
    server = tomllib.loads(path.read_text())["mcp_servers"]["bethink"]
    assert server["env_vars"] == ["KEY"] and str(tmp_path / "another") in server["args"]
    assert path.read_text().count("# for the endpoint") == 1


def test_remove_keeps_a_table_and_its_comment_that_follow_bethinks(home):
    setup("codex")
    theirs = "# Trusted.\n[projects.shop]\ntrust_level = 'trusted'\n"
    write(home, {".codex/config.toml": files(home)[".codex/config.toml"].decode() + "\n" + theirs})
    setup("codex", "--remove")
    assert files(home)[".codex/config.toml"].decode().strip() == theirs.strip()


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "x" } }\nmodel = "m"\n',
        'mcp_servers.other.command = "x"\nmodel = "m"\n[tui]\ntheme = "dark"\n',
        'model = "m"\n[mcp_servers.other]\ncommand = "x"\n[tui]\n[mcp_servers.third]\ncommand = "y"\n',
        'model = "m"\n[mcp_servers]\nother = { command = "x" }\n',
        'model = "m"\n[mcp_servers.bethink]\nurl = "http://127.0.0.1:7411/mcp"\n[mcp_servers.other]\ncommand = "x"\n',
    ],
    ids=["inline", "dotted", "scattered", "one-table", "made-by-hand"],
)
def test_every_way_of_writing_a_toml_table_is_merged_into_and_restored(home, text):
    path = write(home, {".codex/config.toml": text}) / ".codex/config.toml"
    setup("codex")
    merged, expected = tomllib.loads(path.read_text()), tomllib.loads(text)
    assert merged["mcp_servers"].pop("bethink").keys() == {"command", "args"}
    expected["mcp_servers"].pop("bethink", None)
    assert merged == expected
    path.write_text("# A later change.\n" + path.read_text())
    setup("codex", "--remove")
    assert tomllib.loads(path.read_text()) == tomllib.loads(text)


@pytest.mark.parametrize(
    ("harness", "name", "content"),
    [
        ("claude-code", ".claude.json", '{"mcpServers": {'),
        ("claude-code", ".claude.json", '{"mcpServers": []}'),
        ("claude-code", ".claude/settings.json", '{"model": "opus",}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": "say done"}}'),
        ("claude-code", ".claude/settings.json", "[]"),
        pytest.param("claude-code", ".claude/settings.json", "[" * 5000, id="deep"),
        ("codex", ".codex/config.toml", "[mcp_servers"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
        ("codex", ".codex/config.toml", b"model = '\xe9'"),
        ("openclaw", ".openclaw/openclaw.json", "{ a: 1 b: 2 }"),
        ("openclaw", ".openclaw/openclaw.json", "{ a: 1 } /* unclosed"),
    ],
)
def test_a_malformed_settings_file_is_refused_and_nothing_is_touched(home, tmp_path, capsys, harness, name, content):
    original = files(write(home, {name: content}))
    assert main(["setup", harness]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(home / name) in line
    assert files(home) == original and not (tmp_path / "workspace").exists()


def test_a_file_that_cannot_be_written_undoes_the_changes_before_it(home, capsys, monkeypatch):
    original, replace = files(write(home, OWNERS_FILES)), os.replace

    def full_disk(source, target):
        if str(target).endswith("config.toml"):
            raise OSError(28, "No space left on device")
        replace(source, target)

    monkeypatch.setattr(os, "replace", full_disk)
    assert main(["setup", "codex"]) == 2
    assert "No space left" in capsys.readouterr().err
    assert files(home) == original


@pytest.mark.skipif(os.name != "posix", reason="platform: modes and links")
def test_a_linked_settings_file_stays_a_link_with_its_mode(home):
    real = write(home, {"dotfiles/claude.json": "{}"}) / "dotfiles/claude.json"
    real.chmod(0o640)
    (home / ".claude.json").symlink_to(real)
    setup("claude-code")
    assert (home / ".claude.json").is_symlink() and "bethink" in json.loads(real.read_text())["mcpServers"]
    assert (real.stat().st_mode & 0o777, (home / ".claude.json.before-bethink").stat().st_mode & 0o777) == (
        0o640,
        0o600,
    )


@pytest.mark.parametrize("harness", HARNESSES)
def test_a_dry_run_lists_the_changes_and_makes_none(home, tmp_path, capsys, harness):
    setup(harness, "--dry-run", "--json")
    planned = json.loads(capsys.readouterr().out)["changes"]
    assert list(tmp_path.rglob("*")) == [home]
    setup(harness)
    installed = files(home)
    assert {change["path"] for change in planned} == {str(home / name) for name in installed}
    setup(harness, "--remove", "--dry-run")
    assert files(home) == installed


@pytest.mark.parametrize(
    ("harness", "variable", "value", "settings"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR", "~/moved", ["moved/settings.json", "moved/.claude.json"]),
        ("codex", "CODEX_HOME", "~/moved", ["moved/hooks.json", "moved/config.toml"]),
        ("openclaw", "OPENCLAW_STATE_DIR", "~/moved", ["moved/openclaw.json"]),
        ("openclaw", "OPENCLAW_HOME", "~/moved", ["moved/.openclaw/openclaw.json"]),
        ("openclaw", "OPENCLAW_PROFILE", "work", [".openclaw-work/openclaw.json"]),
        ("openclaw", "OPENCLAW_CONFIG_PATH", "~/claw.json5", ["claw.json5"]),
    ],
)
def test_settings_go_where_the_harness_was_told_to_look(home, monkeypatch, harness, variable, value, settings):
    monkeypatch.setenv(variable, value)
    setup(harness)
    assert {name for name in files(home) if "extensions" not in name} == set(settings)


@pytest.mark.skipif(os.name != "posix", reason="platform: a POSIX shell")
def test_the_hook_runs_from_any_folder_with_no_environment_whatever_the_workspace_is_called(home, tmp_path):
    workspace = write(tmp_path / 'it\'s $HOME `x` "é"', {"daemon": ""})  # No daemon can start here.
    with Engine.open(workspace) as engine:
        engine.memory.add("user", "Likes tea.")
    setup("claude-code", "--workspace", workspace)
    project = write(tmp_path / "project", {"bethink.py": "print('the wrong one')"})
    payload = json.dumps({"hook_event_name": "SessionStart", "session_id": "c-1", "source": "startup"})
    write(workspace, {"config.toml": "[injection]\ndeadline_seconds = 25"})
    (line,) = hook_lines(home / ".claude/settings.json")
    done = subprocess.run(line, shell=True, input=payload, cwd=project, env={}, capture_output=True, text=True)
    assert shlex.split(line)[0] == sys.executable
    assert "Likes tea." in done.stdout


def test_past_sessions_are_imported_by_keyword_and_the_files_beside_them_are_not(home):
    write(
        home,
        {
            ".claude/projects/shop/c-1.jsonl": logs.jsonl([logs.claude(1, "user", "The quokka is in Claude.")]),
            ".claude/projects/shop/memory/MEMORY.md": "The quokka that an agent wrote down.",
            ".codex/archived_sessions/rollout-x.jsonl": logs.jsonl(
                [logs.codex_header(), logs.codex_prompt(1, "The quokka is in Codex.")]
            ),
            ".openclaw/agents/main/sessions/o-1.jsonl": logs.jsonl(
                [logs.openclaw_header(), logs.openclaw(1, "user", "The quokka is in OpenClaw.")]
            ),
            ".openclaw/agents/main/agent/auth.md": "The quokka's keys.",
        },
    )
    for harness in HARNESSES:
        setup(harness)
    with Engine.open() as engine:
        found = engine.recall("quokka")
    assert (sorted(hit.type for hit in found.results), found.method) == (HARNESSES, "keyword")


def test_a_collection_that_the_owner_made_of_the_logs_is_kept(home):
    (home / ".claude/projects").mkdir(parents=True)
    with Engine.open() as engine:
        engine.add(home / ".claude/projects", "mine", sensitivity="secret")
        setup("claude-code")
        assert [(each.name, str(each.labels.sensitivity)) for each in engine.status().collections] == [
            ("mine", "secret")
        ]


def test_any_other_name_prints_the_mcp_snippet(home, tmp_path, capsys):
    setup("zed")
    server = json.loads(capsys.readouterr().out)["mcpServers"]["bethink"]
    assert server["args"][-2:] == ["mcp", "--compact"] and str(tmp_path / "workspace") in server["args"]
    assert list(tmp_path.rglob("*")) == [home]


@pytest.mark.parametrize("options", [[], ["--remove"]])
def test_an_agent_cannot_change_its_own_hooks_with_setup(home, monkeypatch, capsys, options):
    monkeypatch.setenv("CLAUDE_CODE_CHILD_SESSION", "1")
    assert main(["setup", "claude-code", *options]) == 2
    assert "owner" in capsys.readouterr().err and files(home) == {}


def test_a_set_up_of_the_last_release_is_brought_up_to_date_in_place(home):
    setup("claude-code")
    path = home / ".claude/settings.json"
    current = path.read_text()
    path.write_text(current.replace(" || exit 1", "").replace("Bash|PowerShell|", "Bash|"))
    setup("claude-code")
    assert path.read_text() == current


def test_on_windows_codex_gets_powershell_and_claude_code_no_shell(home, monkeypatch):
    python = "C:/Users/Zoë O'Neil\u2019s $x/python.exe"
    monkeypatch.setattr(sys, "executable", python)
    for module in ("settings.launcher", "claude_code.setup"):
        monkeypatch.setattr(f"bethink.harnesses.{module}.IS_WINDOWS", True)
    for harness in ("codex", "claude-code") * 2:
        setup(harness)
    (line,) = hook_lines(home / ".codex/hooks.json")
    assert line.startswith("& 'C:/Users/Zoë O''Neil\u2019\u2019s $x/python.exe' '-P' '-m' 'bethink' ")
    assert line.endswith(" 'hook' 'codex'; exit 0") and words_of(line)[0] == python
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["StopFailure"]
    assert (group["hooks"][0]["command"], group["hooks"][0]["args"][-2:]) == (python, ["hook", "claude-code"])
    setup("--remove", "--yes")
    assert files(home) == {}
