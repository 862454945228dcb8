import io
import json
import re
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from bethink import Engine, Progress
from bethink.surfaces.cli import main
from bethink.surfaces.cli.program import build_parser, subcommands
from bethink.surfaces.cli.progress import ProgressDisplay
from support.folders import write
from support.logs import jsonl, plain


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("BETHINK_WORKSPACE", str(tmp_path / "workspace"))

    def running(*arguments, status=0):
        actual = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return json.loads(printed.out) if "--json" in arguments else printed

    return running


def test_two_commands_give_the_passage_with_its_lines(run, folder):
    write(folder, {"queues.md": "# Lunch\n\nSoup.\n\n# Queues\n\nWe left Kafka for its cost.\n", "empty.md": ""})
    added = run("add", folder)
    assert "1 added, 1 skipped" in added.out
    assert "empty.md: the file is empty" in added.err
    assert run("recall", "why did we leave Kafka?").out.startswith(f"1. {folder}/queues.md:5-7 · Queues\n")


def test_json_is_the_librarys_response(run, folder, tmp_path):
    run(
        "add",
        write(folder, {"a.md": "A walrus. #zoo", "b.md": "Another walrus."}),
        "--name",
        "zoo",
        "--class",
        "secret",
    )
    printed = run("search", "a", "walrus", "--top-k", "1", "--tags", "zoo", "--explain", "--json")
    with Engine.open(tmp_path / "workspace") as engine:
        assert printed["results"] == engine.recall("a walrus", 1, tags="zoo", explain=True).to_dict()["results"]
    assert printed["class"] == "secret"
    assert run("show", printed["results"][0]["id"], "--json")["content"] == "A walrus. #zoo"


def test_status_sync_and_remove_report_what_they_did(run, folder):
    run("add", write(folder, {"a.md": "walrus", "b.md": "otter"}), "--no-embed")
    status = run("status", "--json")
    assert (status["passages"], status["vectors_missing"], status["collections"][0]["name"]) == (2, 2, "notes")
    assert re.search("kernel +(compiled|numpy)", run("status").out)
    assert run("sync", "--json")["embedded"] == 2
    assert run("remove", "--file", folder / "a.md", "--json")["passages"] == 1
    assert run("del", "notes").out == "Un-indexed 1 file and 1 passage.\n"
    assert run("recall", "otter").out == "Nothing matched.\n"


def test_init_writes_the_config_once_in_a_private_workspace(run, tmp_path):
    config = Path(run("init", "--json")["config"])
    assert "# chunk_tokens = " in config.read_text()
    config.write_text("format = 1\n")
    run("init")
    assert config.read_text() == "format = 1\n"
    assert sys.platform == "win32" or stat.S_IMODE((tmp_path / "workspace").stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "no-such\nfolder"], "does not exist"),
        (["recall", "x", "-k", "0"], "limit"),
        (["recall", "x", "-k", "many"], "invalid int"),
        (["recall", " "], "empty"),
        (["recall", "--syntax", '"open'], "offset 0"),
        (["remove"], "say what to remove"),
        (["remove", "nothing"], "no collection"),
        (["show", "abc"], "no passage"),
        (["--config", "missing.toml", "status"], "missing.toml"),
        (["status", "--workspace", __file__], "not a folder"),
        (["status", "--workspace", "w" * 5000], "as the workspace"),
        (["frobnicate"], "invalid choice"),
    ],
)
def test_an_expected_failure_is_one_line_and_status_2(run, arguments, cause):
    printed = run(*arguments, status=2)
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert cause in printed.err


def test_no_control_character_of_a_file_reaches_the_terminal(run, folder):
    hostile = "\x1b]0;title\x07\x9b31m\u202e"
    filler = "Plain words follow here. " * 20
    added = run(
        "add", write(folder, {f"a{hostile}.md": f"# H{hostile}\n\nwalrus {filler}", f"b{hostile}.md": ""}), "--no-embed"
    )
    for printed in (added, run("recall", "walrus", hostile), run("status")):
        assert not re.search("[\x1b\x07\x9b\u202e]", printed.out + printed.err)


def test_windows_line_ends_are_shown_as_line_ends(run, folder):
    run("add", write(folder, {"chat.jsonl": jsonl([plain(1, "owner", "A walrus\r\nswam by.")])}), "--no-embed")
    assert "A walrus \n    swam by." in run("recall", "walrus").out


def test_a_terminal_gets_highlights_and_a_link(run, folder, monkeypatch):
    run("add", write(folder, {"a b.md": "One walrus."}), "--no-embed")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("FORCE_COLOR", "1")
    printed = run("recall", "walruses").out
    assert "One \x1b[1;33mwalrus\x1b[0m." in printed
    assert f"\x1b]8;;{(folder / 'a b.md').as_uri()}" in printed


def test_long_work_shows_its_rate_and_the_time_left(capsys, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    with ProgressDisplay() as display:
        display.update(Progress("embedding", 0, 400))
        clock[0] = 10.0
        display.update(Progress("embedding", 100, 400))
    assert capsys.readouterr().err == "embedding 100/400, 10.00 passages/s, 00:30 left\n"


def test_the_log_rotates(run, folder, tmp_path):
    log = write(tmp_path / "workspace/logs", {"bethink.log": "x" * 1_000_000}) / "bethink.log"
    for _ in range(2):
        run("add", folder, "--no-embed")
    assert log.read_text().count("synced") == log.with_name("bethink.log.1").read_text().count("synced") == 1


def test_help_loads_nothing_heavy():
    code = "import sys, bethink.surfaces.cli.program as p; p.build_parser(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "onnxruntime", "fastapi", "pydantic", "sqlite3"} & set(loaded)


def test_every_command_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    assert [command.prog for command in subcommands(build_parser()) if command.prog not in manual] == []


@pytest.mark.parametrize(
    ("answer", "expected"), [("y\n", "private"), ("\n", "secret"), ("", "secret"), (None, "secret")]
)
def test_labels_loosen_only_on_a_yes_at_a_terminal(tmp_path, capsys, monkeypatch, answer, expected):
    docs = write(tmp_path / "docs", {"hr/pay.md": "A salary."})
    at = ["--workspace", str(write(tmp_path / "workspace", {"config.toml": '[embedder]\nmodel = "none"\n'}))]
    assert main([*at, "add", str(docs)]) == main([*at, "add", str(docs / "hr"), "--class", "secret"]) == 0
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer or "y\n" * (answer is None)))
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: answer is not None, raising=False)
    assert main([*at, "remove", "hr"]) == 0
    printed = capsys.readouterr()
    assert ("[y/N]" in printed.err, "--loosen-labels" in printed.out) == (answer is not None, expected == "secret")
    assert main([*at, "recall", "salary", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["class"] == expected
