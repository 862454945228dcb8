import json
import shlex
import subprocess
import sys

import pytest

from bethink import InvalidRequestError
from support.logs import chatgpt, claude, claude_call, codex_header, codex_prompt, plain, write


def test_a_turns_project_is_its_repository_also_from_a_worktree(memory, tmp_path):
    repository, worktree = tmp_path / "shop", tmp_path / "shop-fix"
    (repository / "src").mkdir(parents=True)
    git = ["git", "-C", repository, "-c", "user.name=a", "-c", "user.email=a@example.com"]
    for command in (["init"], ["commit", "--allow-empty", "-m", "a"], ["worktree", "add", worktree]):
        subprocess.run(git + command, check=True, capture_output=True)
    folders = [repository / "src", worktree, repository / ".claude/worktrees/deleted", tmp_path / "loose"]
    write(memory.logs / "log.jsonl", [claude(n, "user", "a", cwd=str(folder)) for n, folder in enumerate(folders)])
    memory.add()
    assert [turn.project for turn in memory.turns()] == [str(repository)] * 3 + [str(tmp_path / "loose")]


@pytest.mark.parametrize("pattern", ["/srv/client", "/srv/client/", "/srv/cl*t", "client"])
@pytest.mark.parametrize("already_read", [False, True])
def test_an_excluded_project_is_left_out_but_its_reads_still_count(memory, pattern, already_read):
    records = [
        claude(0, "user", "hidden", cwd="/srv/client/api"),
        claude_call(1, "WebSearch", {"query": "hidden"}, cwd="/srv/client"),
        claude(2, "assistant", "kept", cwd="/srv/client-two"),
    ]
    write(memory.logs / "log.jsonl", records)
    if already_read:
        memory.add()
    memory.configure(conversations={"exclude_projects": [pattern]})
    memory.add()
    assert [(turn.text, turn.position, turn.labels.untrusted) for turn in memory.turns()] == [("kept", 0, True)]


def test_sessions_are_listed_latest_first_with_a_command_that_a_shell_reads_safely(memory):
    folder = "/srv/it's; $(reboot)"
    subagent = claude(41, "user", "brief", isSidechain=True, agentId="a")
    write(memory.logs / "a.jsonl", [claude(40, "user", "Fix\nthe build", cwd=folder), subagent])
    write(memory.logs / "b.jsonl", [codex_header(), codex_prompt(30, "b")])
    write(memory.logs / "c.jsonl", [claude(20, "user", "c", "--dangerously-skip-permissions")])
    write(memory.logs / "d.jsonl", [plain(10, "owner", "d")])
    (memory.logs / "conversations.json").write_text(json.dumps([chatgpt("g-1", ("user", "e"))]))
    memory.add()
    first, *rest = memory.engine.sessions()
    assert (first.title, first.turns) == ("Fix the build", 1)
    assert shlex.split(first.resume) == ["cd", folder, "&&", "claude", "--resume", "c-1"]
    assert [each.resume for each in rest] == [
        "cd /srv/shop && codex resume x-1",
        None,
        None,
        "https://chatgpt.com/c/g-1",
    ]
    assert [each.parent for each in memory.engine.sessions(subagents=True, limit=2)] == ["c-1", None]
    assert [each.session for each in memory.engine.sessions(harness="codex", project="shop")] == ["x-1"]


def test_the_sessions_command_prints_labels_and_no_control_character(memory):
    write(memory.logs / "a.jsonl", [claude(0, "user", "Look \x1b[2Jit up"), claude_call(1, "WebSearch", {})])
    memory.add()
    command = [sys.executable, "-c", "from bethink.surfaces.cli import main; main()", "--workspace", memory.workspace]

    def sessions(*options):
        return subprocess.run([*command, "sessions", *options], check=True, capture_output=True).stdout.decode()

    assert sessions().splitlines() == [
        "Look \ufffd[2Jit up",
        "  2026-03-02 09:00 UTC · claude-code c-1 · 2 turns · /srv/shop",
        "  untrusted: called WebSearch",
        "  cd /srv/shop && claude --resume c-1",
    ]
    (listed,) = json.loads(sessions("--json"))["sessions"]
    assert (listed["session"], listed["untrusted"], listed["ended_at"]) == ("c-1", True, "2026-03-02T09:00:01Z")


@pytest.mark.parametrize("option", [{"limit": "3"}, {"project": 5}, {"harness": ["codex"]}])
def test_a_bad_option_of_sessions_is_named(engine, option):
    with pytest.raises(InvalidRequestError, match=next(iter(option))):
        engine.sessions(**option)
