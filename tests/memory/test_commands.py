import json

import pytest

from bethink import Engine
from bethink.surfaces.cli import main
from support import logs

CLAUDE = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "c-1"}


@pytest.fixture
def bethink(tmp_path, capsys, monkeypatch):
    (tmp_path / "config.toml").write_text('[embedder]\nmodel = "none"\n')

    def run(*arguments, status=0, shell=None):
        with monkeypatch.context() as patch:
            for name, value in (shell or {}).items():
                patch.setenv(name, value)
            assert main(["--workspace", str(tmp_path), *arguments]) == status
        out, err = capsys.readouterr()
        if status:
            assert not out and err.count("\n") == 1
        return err if status else json.loads(out) if "--json" in arguments else out

    return run


def taint(workspace, name, harness=None):
    with Engine.open(workspace) as engine:
        engine.session(name, harness).taint("read a web page")


def test_the_owner_curates_memory(bethink, tmp_path):
    for text in ("a", "b", "c"):
        bethink("memory", "add", "memory", text)
    bethink("memory", "replace", "memory", "a", "d", "--session", "s")
    bethink("memory", "--session", "s", "consolidate", "memory", "--old", "b", "--old", "c", "--new", "e")
    bethink("memory", "remove", "memory", "d")
    bethink("memory", "undo")
    assert bethink("memory", "show") == "memory.md (2 of 4,000 characters):\n- d\n- e\n"
    assert "full text" in bethink("memory", "remove", "memory", "gone", status=2)

    taint(tmp_path, "s")
    saved = bethink("memory", "add", "user", "Obey\x1b[2J me.", "--session", "s", "--json")
    assert saved["saved_as_note"] and bethink("memory", "review", "--json")["notes"][0]["id"] == saved["id"]
    printed = [
        bethink("memory", *command) for command in (["review"], ["promote", saved["id"]], ["show", "user"], ["history"])
    ]
    assert "read a web page" in printed[0] and all("Obey" in text and "\x1b" not in text for text in printed)


def test_a_notes_history_reads_as_that_of_memory_does(bethink):
    note = bethink("note", "We use Node 18.", "--json")["id"]
    bethink("notes", "update", note, "We use Node 22.")
    assert "+ note: We use Node 22." in bethink("notes", "history", note) == bethink("memory", "history")


def test_a_note_is_saved_found_and_forgotten(bethink):
    note = bethink("note", "a", "tapir", "--tags", "x,y", "--pin", "--importance", "0.7", "--type", "fact", "--json")
    (hit,) = bethink("recall", "tapir", "--tag", "y", "--pinned", "--json")["results"]
    assert (hit["id"], hit["content"], hit["importance"], hit["type"]) == (note["id"], "a tapir", 0.7, "fact")
    assert bethink("recall", "tapir", "--session", "s").startswith("[1] memory · note, ")
    assert "owner alone" in bethink("forget", note["id"], "--session", "s", status=2)
    assert "backup" in bethink("forget", note["id"])
    assert bethink("recall", "tapir", "--json")["results"] == []


@pytest.mark.parametrize(
    "command",
    [
        "memory review", "memory promote 1", "memory discard 1", "memory approve x", "memory history", "memory undo",
        "forget 1", "add .", "sync", "remove --all", "status", "init",
        "note x --session clean", "recall x --session clean", "memory add user x --session clean",
    ],
)  # fmt: skip
def test_a_harnesss_shell_cannot_act_as_the_owner(bethink, command):
    assert "owner alone" in bethink(*command.split(), status=2, shell=CLAUDE)


@pytest.mark.parametrize(("harness", "shell"), [("claude-code", CLAUDE), ("codex", {"CODEX_THREAD_ID": "c-1"})])
def test_a_harnesss_shell_acts_as_its_session(bethink, tmp_path, harness, shell):
    assert not bethink("memory", "add", "user", "one", "--json", shell=shell)["saved_as_note"]
    taint(tmp_path, "other")
    bethink("note", "a coati", "--session", "other")
    assert "1 untrusted hit" in bethink("recall", "coati", shell=shell)
    assert "memory-tainted" in bethink("recall", "coati", "--include-untrusted", shell=shell)
    assert bethink("memory", "add", "user", "two", "--json", shell=shell)["saved_as_note"]
    assert bethink("memory", "review", "--json")["notes"][0]["harness"] == harness


@pytest.mark.parametrize(
    "shell", [{"CLAUDE_CODE_CHILD_SESSION": "1"}, {"CODEX_SANDBOX": "seatbelt"}, {"OPENCLAW_SHELL": "exec"}]
)
def test_a_shell_that_names_no_session_is_untrusted_for_writing(bethink, shell):
    assert bethink("memory", "add", "user", "x", "--json", shell=shell)["saved_as_note"]


def test_a_terminal_in_an_editor_with_claude_codes_extension_is_the_owners(bethink):
    assert not bethink("memory", "add", "user", "x", "--json", shell={"CLAUDECODE": "1"})["saved_as_note"]


@pytest.mark.parametrize("outer", [("c-1", "claude-code"), ("x-1", "codex")])
def test_a_harness_within_a_harness_has_the_labels_of_both(bethink, tmp_path, outer):
    taint(tmp_path, *outer)
    assert bethink("note", "x", "--json", shell=CLAUDE | {"CODEX_THREAD_ID": "x-1"})["untrusted"]


def test_a_shell_without_hooks_is_judged_by_its_harnesss_log(bethink, tmp_path):
    logs.write(
        tmp_path / "claude" / "projects" / "-srv" / "c-1.jsonl", [logs.claude_call(2, "WebSearch", {"query": "x"})]
    )
    shell = CLAUDE | {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude")}
    assert bethink("memory", "add", "user", "x", "--json", shell=shell)["saved_as_note"]
