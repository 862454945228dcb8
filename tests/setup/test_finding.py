"""`bethink setup` with no name."""

import io
import json
import os

import pytest

from bethink.surfaces.cli import main
from support.folders import write


@pytest.fixture
def run(home, monkeypatch, capsys):
    monkeypatch.setenv("PATH", str(home / "bin"))

    def run(*arguments, answer="", status=0):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        assert main(["setup", *arguments]) == status
        return capsys.readouterr()

    return run


@pytest.fixture
def two(home):
    """Gives the harnesses that have bethink."""
    write(home, {".claude/history.jsonl": "", ".codex/config.toml": "# Mine.\n"})
    hooks = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}
    return lambda: [name for name, path in hooks.items() if (home / path).exists()]


def test_a_harness_is_found_by_its_program_its_folder_or_its_settings(home, run):
    assert "No harness was found" in run().out
    program = "bin/codex" + ".exe" * (os.name == "nt")
    write(home, {program: "", ".gemini/settings.json": "{}"})
    (home / ".openclaw").mkdir()
    (home / program).chmod(0o700)
    found = json.loads(run("--dry-run", "--json").out)["harnesses"]
    assert [each["harness"] for each in found if each["dry_run"]] == ["codex", "openclaw", "gemini"]


@pytest.mark.parametrize(("answer", "status"), [("n\n", 0), ("\n", 0), ("", 2), ("yes please\n", 2), ("openclaw\n", 2)])
def test_without_a_yes_it_only_shows_what_it_would_do(home, tmp_path, run, two, answer, status):
    shown = run(answer=answer, status=status)
    assert f"would update {home / '.codex/config.toml'}" in shown.out and "Set up claude-code, codex?" in shown.out
    assert "othing was changed" in shown.out + shown.err and ("--yes" in shown.err) == (not answer)
    assert two() == [] and not (tmp_path / "workspace").exists()


def test_it_sets_up_and_removes_those_that_the_answer_names(home, run, two):
    run(answer="codex\n")
    assert two() == ["codex"]
    assert "already in the settings of Codex" in run(answer="Y\n").out and two() == ["claude-code", "codex"]
    assert len(json.loads(run("--remove", "--json", answer="y\n", status=2).out)["harnesses"]) == 2
    run("--remove", answer="claude-code\n")
    assert two() == ["codex"]
    run("--remove", "--yes")
    assert two() == [] and (home / ".codex/config.toml").read_text() == "# Mine.\n"
    assert "no harness's settings" in run("--remove").out


def test_a_name_may_be_given_as_its_makers_write_it(run):
    assert json.loads(run("Codex-CLI", "--dry-run", "--json").out)["harness"] == "codex"


@pytest.mark.parametrize("broken", [".claude.json", ".claude/projects"])
def test_one_harnesss_trouble_does_not_stop_the_others(home, run, two, broken):
    if broken.endswith(".json"):
        write(home, {broken: "{"})
    else:
        (home / broken).symlink_to(home / "unmounted" / "drive")
    claude, codex = json.loads(run("--yes", "--json", status=2).out)["harnesses"]
    assert str(home / broken) in claude["error"]
    assert "codex" in two() and "error" not in codex and not codex["dry_run"]
