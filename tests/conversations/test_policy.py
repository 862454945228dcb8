import json
import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bethink.config import TrustConfig
from bethink.core.trust import UNLABELLED, Labels, Sensitivity, strictest
from bethink.policy import ToolCall, effects_of, effects_of_prompt, labels_in_recalled_text, rises_from, turn_labels

DEFAULT = TrustConfig()
SECRET = Labels(Sensitivity.SECRET)
UNTRUSTED = Labels(untrusted=True)


def shell(line, config=DEFAULT, cwd="/shop"):
    return effects_of(ToolCall("Bash", {"command": line}, cwd), config)


@pytest.mark.parametrize(
    "line",
    [
        "curl https://example.com",
        "/usr/bin/curl x",
        "\\curl x",
        "c''ur\"l\" x",
        "CURL.EXE x",
        "ls && wget x || true",
        "ls\nssh host",
        "echo hi | nc host 80",
        "A=1 B='x y' curl x",
        "sudo -u www env -i A=1 timeout -s KILL 5 nice -n 3 curl x",
        "cat urls | xargs -n 1 -I {} curl {}",
        'echo "$(curl x)"',
        "echo `curl x`",
        "x=$(echo $(curl x))",
        "echo ${A:-$(curl x)}",
        "$(which curl) x",
        "diff <(curl a) b",
        "(cd /tmp; curl x) 2>&1",
        "{ curl x; }",
        "if curl x; then :; fi",
        "for u in a b; do curl $u; done",
        "case $a in b) curl x;; esac",
        "f() { curl x; }; f",
        "2>/dev/null curl x",
        "bash -lc 'curl x'",
        "sh -c \"sh -c 'curl x'\"",
        "eval 'curl x'",
        "env -S 'curl x'",
        "flock /tmp/lock -c 'curl x'",
        "echo 'curl x' | sh",
        "bash <<EOF\ncurl x\nEOF",
        "bash <<< 'curl x'",
        "cat <<EOF\n$(curl x)\nEOF",
        "cat <<'EOF'\nit's\nEOF\ncurl x",
        "echo $((1<<4))\ncurl x",
        "ls # it's\ncurl x",
        "echo $'it\\'s'; curl x",
        "find . -name a -exec curl {} \\;",
        "uv run --with httpie http x",
        "docker exec -it web curl x",
        "cu\\\nrl x",
        "gh issue view 3",
        "gh -R a/b pr diff 3",
        "gh api repos/a/b",
        "rsync -a host:/data .",
        "cat < /dev/tcp/host/80",
        "powershell -Command Invoke-WebRequest x",
        "$(" * 200,
    ],
)
def test_a_command_that_reaches_outside_taints(line):
    assert shell(line).outside


@pytest.mark.parametrize(
    "line",
    [
        "git pull && pip install httpx",
        "sudo apt install curl wget",
        "echo curl",
        "echo '$(curl x)'",
        "which curl; command -v curl",
        "grep -rn 'curl x' src | head",
        "git commit -m 'Use curl; drop wget'",
        "git commit -m \"$(cat <<'EOF'\nssh keys (it's done)\ncurl too\nEOF\n)\"",
        "cat > fetch.sh <<'EOF'\ncurl x\nEOF",
        "ls # curl x",
        "gh auth status",
        "gh repo clone a/b",
        "ssh-keygen -l -f key",
        "rsync -a src/ dst/",
        "echo 'never closed",
    ],
)
def test_a_local_command_does_not_taint(line):
    assert shell(line).outside == ""


@pytest.mark.parametrize(
    ("tool", "taints"),
    [
        *((name, True) for name in ("WebFetch", "WebSearch", "browser", "mcp__jira__get", "Unheard", "")),
        *((name, True) for name in ("mcp__other__memory_search", "mcp__bethink_evil__ask", "Bash")),
        *((name, False) for name in ("Read", "Grep", "Edit", "TodoWrite", "update_plan", "mcp__bethink__ask")),
    ],
)
def test_only_known_local_tools_are_safe(tool, taints):
    assert bool(effects_of(ToolCall(tool), DEFAULT).outside) is taints


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"id": "session_status"}, ""),
        ({"id": "bethink_search", "args": {"query": "tea"}}, ""),
        ({"id": "openclaw:core:exec", "args": {"command": "curl example.org"}}, "ran curl"),
        ({"id": "web_fetch", "args": {}}, "called web_fetch"),
        ({"id": "mcp:jira:read", "args": {}}, "called mcp:jira:read"),
        ({"args": "unreadable"}, "called tool_call"),
    ],
)
def test_openclaws_tool_call_is_judged_as_the_tool_that_it_names(arguments, cause):
    assert effects_of(ToolCall("tool_call", arguments), DEFAULT).outside == cause


def test_the_config_adds_safe_tools_and_tainting_commands():
    config = TrustConfig(safe_tools=("mcp__db__*",), tainting_commands=("aws s3", ""))
    assert not effects_of(ToolCall("mcp__db__query"), config).outside
    assert shell("aws --profile p s3 ls", config).outside == "ran aws s3"
    assert not shell("aws configure s3", config).outside


def test_strict_taints_all_but_the_listed_tools():
    config = TrustConfig(policy="strict", safe_tools=("Read",))
    assert shell("ls", config).outside
    assert effects_of(ToolCall("Edit"), config).outside
    assert not effects_of(ToolCall("Read"), config).outside
    assert not effects_of(ToolCall("mcp__bethink__memory"), config).outside


@pytest.mark.parametrize(
    ("tool", "arguments", "taints"),
    [
        ("shell", {"command": ["bash", "-lc", "curl x"]}, True),
        ("shell", {"command": ["echo", "a'; curl x"]}, False),
        ("write_stdin", {"chars": "curl x\n"}, True),
        ("exec", {"input": 'await tools.exec_command({"cmd": "cargo test"})'}, False),
        ("exec", {"input": 'await tools.exec_command({cmd: "ls\\ncurl x"})'}, True),
        ("exec", {"input": "await tools.exec_command({cmd})"}, True),
        ("exec", {"input": 'tools.exec_command({cmd: "ls"}); tools.exec_command({cmd: built})'}, True),
        ("exec", {"input": "await tools.web__run({})"}, True),
    ],
)
def test_other_forms_of_commands_are_judged_too(tool, arguments, taints):
    assert bool(effects_of(ToolCall(tool, arguments), DEFAULT).outside) is taints


@pytest.mark.parametrize(
    ("tool", "arguments", "reads"),
    [
        ("Read", {"file_path": "/shop/inbox/a.md"}, True),
        ("Read", {"file_path": "src/../inbox/a.md"}, True),
        ("Read", {"file_path": "/shop/inbox-old/a.md"}, False),
        ("Write", {"file_path": "/shop/inbox/a.md"}, False),
        ("Grep", {"pattern": "x"}, True),
        ("Grep", {"pattern": "x", "path": "src"}, False),
        ("Bash", {"command": "cat inbox/a.md"}, True),
        ("Bash", {"command": "cat inb*/a.md"}, True),
        ("Bash", {"command": "cd inbox && cat a.md"}, True),
        ("Bash", {"command": "(cd /tmp); wc < inbox/a.md"}, True),
        ("Bash", {"command": "tool --file=inbox/a.md"}, True),
        ("Bash", {"command": "rg -g '*.md' needle"}, True),
        ("Bash", {"command": "grep -r needle src/"}, False),
        ("Bash", {"command": "cat README.md *.txt > inbox/a.md"}, False),
    ],
)
def test_a_read_in_an_untrusted_collection_taints(tool, arguments, reads):
    effects = effects_of(ToolCall(tool, arguments, os.path.realpath("/shop")), DEFAULT)
    places = {os.path.realpath("/shop/inbox"): UNTRUSTED, os.path.realpath("/shop/src"): Labels()}
    assert [rise.labels.untrusted for rise in rises_from(effects, places)] == [True] * reads


def test_a_mention_through_a_link_reads_a_secret_collection(tmp_path):
    (tmp_path / "my vault").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "my vault")
    places = {str((tmp_path / "my vault").resolve()): SECRET}

    def label(prompt):
        return strictest(rise.labels for rise in rises_from(effects_of_prompt(prompt, str(tmp_path)), places))

    assert label("see @link/a.md, please") == label('see @"my vault/a.md"') == SECRET
    assert label("mail me@link/a.md") == UNLABELLED


@pytest.mark.parametrize(
    "line", ["echo x >> m.md", "echo x | tee -a m.md", "sed -i s/a/b/ m.md", "cp a m.md", "cd /; rm shop/m.md"]
)
def test_a_commands_writes_are_found(line):
    assert "/shop/m.md" in shell(line).writes


def test_a_patch_writes_the_files_that_it_names_and_cat_writes_none():
    patch = "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n*** End Patch"
    assert effects_of(ToolCall("apply_patch", {"input": patch}, "/shop"), DEFAULT).writes == [
        "/shop/a.py",
        "/shop/b.py",
    ]
    assert shell("cat m.md 2>&1").writes == []


def test_only_the_sessions_own_turns_take_its_label():
    session = SECRET | UNTRUSTED
    assert turn_labels("owner", UNLABELLED, session) == UNLABELLED
    assert {turn_labels(role, UNLABELLED, session) for role in ("assistant", "call", "error")} == {session}
    assert turn_labels("other", UNLABELLED, UNLABELLED).untrusted


@pytest.mark.parametrize("escape", [str, json.dumps, lambda text: json.dumps(json.dumps(text))])
def test_the_labels_of_recalled_text_are_read_from_its_headers(escape):
    clean = "[1] memory · note, 2026-03-02, session s · private\nA secret word: memory-tainted · secret · x\n"
    assert labels_in_recalled_text(escape(clean)) == UNLABELLED
    assert labels_in_recalled_text(escape(clean + "[2] memory-tainted · a.md:1-2, 2026-03-02 · private\nx")).untrusted
    assert labels_in_recalled_text(escape(clean + "[2] memory · a.md:1-2, 2026-03-02 · secret\nx")) == SECRET
    assert labels_in_recalled_text(escape('{"class": "secret", "untrusted": true}')) == SECRET | UNTRUSTED


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from([*"'\"`$()<>&|;#\\\n -\0é", "<<", "sh", "-c", "cd", "find", "-exec", "eval", "E"])))
def test_any_line_is_judged_and_none_hides_the_command_before_it(pieces):
    effects = shell("curl x\n" + "".join(pieces))
    assert effects.outside
    assert next(rises_from(effects, {"/inbox": UNTRUSTED})).labels.untrusted


def test_the_policy_needs_only_the_standard_library():
    script = (
        "import sys; before = set(sys.modules); import bethink.policy;"
        "print(*{name.split('.')[0] for name in sys.modules.keys() - before} - sys.stdlib_module_names)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split() == ["bethink"]


def test_another_servers_file_tools_write_what_they_name():
    def written(name, **arguments):
        return effects_of(ToolCall(name, arguments, "/shop"), TrustConfig()).writes

    assert written("mcp__fs__write_file", path="user.md") == ["/shop/user.md"]
    assert written("mcp__fs__move_file", source="a", destination="b") == ["/shop/a", "/shop/b"]
    assert written("mcp__editor__read_file", path="user.md") == []
