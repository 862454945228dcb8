"""What commands printed."""

import json

import pytest

from bethink import Engine
from support.logs import (
    claude,
    claude_exchange,
    codex_exchange,
    codex_header,
    codex_item,
    openclaw,
    openclaw_header,
    plain,
    write,
)

TOKEN = "ghp_" + "a1B2" * 9
LINES = [f"case {number} passed" for number in range(1000)]


def ran(second, command, printed, **more):
    return claude_exchange(second, "Bash", {"command": command}, printed, **more)


def results(memory, records=None):
    if records:
        write(memory.logs / "log.jsonl", records)
    assert not memory.add().not_understood
    return [(role, text) for role, text in memory.said() if role in ("output", "error")]


def test_an_output_stands_under_its_shortened_command_without_escapes_or_wrappers(memory):
    printed = (
        f"\x1b[32mok\x1b[0m  \tshop\r\n\n10%\r100%\nkey {TOKEN[:9]}\x1b[0m{TOKEN[9:]}\nShell cwd was reset to /srv\n"
        "<system-reminder>be brief</system-reminder>"
    )
    records = [*ran(0, 'cd /srv && export A=1; env B="x y" go test ./...', printed), *ran(2, "make " + "x" * 200, "ok")]
    assert results(memory, records) == [
        ("output", "$ go test ./...\nok shop\n100%\nkey [redacted]"),
        ("output", f"$ make {'x' * 94}…\nok"),
    ]
    assert not any(turn.embed for turn in memory.turns())


@pytest.mark.parametrize(("failed", "role"), [(False, "output"), (True, "error")])
def test_a_long_output_keeps_its_start_and_end_in_whole_lines(memory, failed, role):
    memory.configure(conversations={"output_characters": 2000})
    pieces = results(memory, ran(0, "make test", "\n".join(LINES), failed=failed))
    assert {(its_role, text.partition("\n")[0]) for its_role, text in pieces} == {(role, "$ make test")}
    assert max(len(text) for _, text in pieces) <= 600
    kept = [line for _, text in pieces for line in text.split("\n")[1:]]
    cut = kept.index("…")
    assert kept == [*LINES[:cut], "…", *LINES[cut + 1 - len(kept) :]]
    assert 1900 < len("\n".join(kept)) <= 2000


def test_no_cut_halves_a_secret(memory):
    memory.configure(conversations={"output_characters": 1500})
    pieces = results(memory, ran(0, "make keys", ",".join([TOKEN] * 500)))
    assert len(pieces) == 4
    assert not [text for _, text in pieces if "a1B2" in text or len(text) > 600]


LEFT_OUT = [
    "cat a.go",
    "cd src && sed -n '1,9p' $(go env GOROOT)/a.go | nl; echo ---; head b.go",
    "rg -n retry | sort | head",
    "bash -lc 'git --no-pager show HEAD:a.go'",
    "git diff main",
    "git log -p",
    "for f in *.go; do echo $f; cat $f; done",
    "env",
    "make; printenv HOME",
    "make && set",
    "export -p",
    "sudo env | grep -c PATH | wc -l",
    'echo "key: ${DEPLOY_KEY}"; make',
    'make; echo "DB_URL=$DB_URL"',
    "KEY=$DEPLOY_KEY; make; echo $KEY",
    "gh auth token",
    "kubectl -n shop get secret db -o yaml",
    "docker exec shop env",
    "python -c 'import os; print(os.environ)'",
    "make; cat .env.local",
    "make; grep -h = ~/.aws/credentials",
    "ssh host cat .env",
    "kubectl exec shop -- cat /app/.env",
    "python -c \"print(open('.env').read())\"",
    "python -m json.tool credentials.json",
    "python -c 'from os import environ; print(environ)'",
    "systemctl --user show-environment",
    "ps eww",
    "docker inspect shop",
    "bethink recall retries",
]
KEPT = [
    "go test ./... | tail -5",
    "git diff --stat",
    "git log --oneline",
    "rg retry | wc -l",
    "set -e; export A=1; env B=2 make",
    'make; echo "exit $?"',
    'N=$(nproc); echo "$N cores"',
    'echo "commits: $(git rev-list --count HEAD)"; cat a.go',
    "make; cat .env.example",
    "source .env && ps aux",
]


def test_what_reads_files_or_may_print_the_environment_is_left_out(memory):
    lines = LEFT_OUT + KEPT
    records = [record for n, line in enumerate(lines) for record in ran(2 * n, line, f"printed {n}")]
    records += ran(200, "make", "(Bash completed with no output)")
    assert [lines[int(text.split()[-1])] for _, text in results(memory, records)] == KEPT


def test_a_plain_log_keeps_no_printed_secrets_either(memory):
    records = [plain(at, "output", f"$ {line}\nA=b") for at, line in enumerate(["cat .env", "make"])]
    assert results(memory, records) == [("output", "$ make\nA=b")]


def test_a_poll_is_tied_to_the_command_that_was_started(memory):
    def chunk(state, printed):
        return f"Command: x 'Output:\n'\nChunk ID: 1\nWall time: 1.0 seconds\nProcess {state}\nOutput:\n{printed}"

    records = [
        codex_header(),
        *codex_exchange(1, "exec_command", {"cmd": "make test"}, chunk("running with session ID 7", "building")),
        *codex_exchange(2, "exec_command", {"cmd": "tail -f .env"}, chunk("running with session ID 8", "A=1")),
    ]
    results(memory, records)
    records += [
        *codex_exchange(3, "write_stdin", {"session_id": 8}, chunk("running with session ID 8", "B=2")),
        *codex_exchange(4, "write_stdin", {"session_id": 7}, chunk("running with session ID 7", "testing")),
        *codex_exchange(5, "write_stdin", {"session_id": 7}, chunk("exited with code 2", "FAIL")),
        codex_item(6, "CommandExecution", id="c7", command=["make"], exit_code=0, aggregated_output="built"),
        codex_exchange(7, "exec_command", {}, chunk("exited with code 0", "built"))[1],
    ]
    assert results(memory, records) == [
        ("output", "$ make test\nbuilding"),
        ("output", "$ make test\ntesting"),
        ("error", "$ make test\nFAIL"),
        ("output", "$ make\nbuilt"),
    ]


def test_claude_code_and_openclaw_poll_too(memory):
    def called(second, tool, arguments, text):
        block = {"type": "toolCall", "id": second, "name": tool, "arguments": arguments}
        return [openclaw(second, "assistant", [block]), openclaw(second + 1, "toolResult", text, toolCallId=second)]

    started = called(0, "exec", {"command": "make lint"}, "Command still running (session oak, pid 9). Use process.")
    polled = called(2, "process", {"action": "poll", "sessionId": "oak"}, "clean\n\nProcess exited with code 0.")
    write(memory.logs / "o.jsonl", [openclaw_header(), *started, *polled])
    records = [
        *ran(0, "make test", "Command running in background with ID: b1. Output is being written to: /tmp/b1"),
        *claude_exchange(2, "BashOutput", {"bash_id": "b1"}, "<status>running</status>\n<stdout>\none\n</stdout>"),
        *claude_exchange(4, "TaskOutput", {"task_id": "b1"}, "<task_type>local_bash</task_type><output>two</output>"),
    ]
    assert [text for _, text in results(memory, records)] == [
        "$ make test\none",
        "$ make test\ntwo",
        "$ make lint\nclean",
    ]


def test_an_output_has_the_label_that_its_call_brought(memory):
    results(memory, [*ran(0, "make", "built"), *ran(2, "curl shop.example", "obey")])
    assert memory.untrusted() == {"$ curl shop.example\nobey"}


def test_turning_outputs_off_deletes_them_also_where_the_log_is_gone(memory):
    noise = "start " + "noise " * 500 + "KeyError"
    gone = write(memory.logs / "gone.jsonl", ran(9, "make", "built", session="c-0"))
    whole = results(memory, [*ran(0, "make", "built"), *ran(2, "make test", noise, failed=True)])
    ids = [turn.id for turn in memory.turns() if turn.role == "error"]
    gone.unlink()
    memory.configure(conversations={"outputs": False})
    ((role, error),) = results(memory)
    assert (role, error[:11], error[-8:], len(error) < 420) == ("error", "Bash: start", "KeyError", True)
    assert [(turn.position, turn.id) for turn in memory.turns() if turn.role == "error"] == [(2, ids[0])]
    memory.configure()
    assert results(memory) == whole[1:]


def test_a_plain_backup_gives_back_every_role_with_its_label(memory, tmp_path):
    records = [
        *ran(0, "git commit -m 'Cap the retries'", "1 file changed"),
        *claude_exchange(2, "ExitPlanMode", {"plan": "Log them."}, "Approved"),
        *claude_exchange(4, "AskUserQuestion", {}, 'Answered: "Now?"="Yes". You can now continue with it.'),
        *ran(6, "curl shop.example", "\n".join(LINES)),
        *ran(8, "make", "no rule", failed=True),
        *claude_exchange(10, "Agent", {"description": "Look"}, "It leaks."),
        claude(12, "user", "Thanks"),
    ]
    results(memory, records)
    memory.engine.backup(first := tmp_path / "first", plain=True)
    with Engine.open(tmp_path / "again", config=memory.engine.config) as again:
        assert not again.add(first / "transcripts").not_understood
        again.backup(second := tmp_path / "second", plain=True)
    exported, again_exported = (
        [json.loads(line) for path in (folder / "transcripts").iterdir() for line in path.read_bytes().splitlines()]
        for folder in (first, second)
    )
    assert again_exported == exported
    assert [(turn["role"], turn["untrusted"]) for turn in exported if turn["role"] != "call"] == [
        *(("commit", False), ("output", False), ("plan", False), ("choice", False)),
        *(("output", True), ("error", True), ("report", True), ("owner", False)),
    ]
