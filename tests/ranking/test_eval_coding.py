import json
import shutil
import tarfile

import pytest

from bethink.eval.coding_scores import with_opened
from bethink.eval.coding_sets import read_coding_set
from bethink.eval.matching import gives, leads_with
from bethink.eval.replay import replay
from bethink.surfaces.cli import main
from support.logs import append, claude, codex_header, codex_prompt, iso, write

POOLING = "Why is connection pooling switched off in the uploader?"
REASON = "Connection pooling is switched off in the uploader because the proxy **closes idle** sockets."


@pytest.fixture
def coding_set(tmp_path):
    folder = tmp_path / "set"
    said = [claude(10, "user", "Look at the uploader."), claude(11, "assistant", REASON)]
    said += [claude(30, "user", "The retry limit is nine."), {"type": "summary", "summary": "The uploader"}]
    write(folder / "logs/shop/c-1.jsonl", said)
    asked = [codex_header(), codex_prompt(5, POOLING), codex_prompt(20, POOLING)]
    write(folder / "logs/rollout-2026-03-02-x-1.jsonl", asked)
    questions = [
        {"id": "why", "kind": "why", "text": POOLING, "answers": ["nowhere", "Proxy closes  idle sockets"]},
        {"id": "lost", "kind": "why", "text": "Which uploader?", "answers": ["the purple one"]},
        {"id": "limit", "kind": "Changed ", "text": "retry limit", "answers": ["is nine"], "stale": ["is three"]},
        {"id": "absent", "text": "Who feeds wombats?", "answers": []},
    ]
    write(folder / "questions.jsonl", questions)
    prompts = [
        {"id": "late", "session": "x-1", "time": iso(20), "answers": ["closes idle sockets"]},
        {"id": "early", "session": "x-1", "time": iso(5), "answers": ["closes idle sockets"]},
        {"id": "thanks", "session": "c-1", "time": iso(40), "text": "Thanks!", "answers": []},
    ]
    write(folder / "prompts.jsonl", prompts)
    return folder


@pytest.fixture
def bethink_eval(tmp_path, capsys):
    config = tmp_path / "config.toml"
    config.write_text('[embedder]\nmodel = "none"\n[injection]\ndeadline_seconds = 12')

    def run(*arguments):
        status = main(["--workspace", str(tmp_path / "own"), "--config", str(config), "eval", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_every_measure_is_scored_beside_fts5_and_the_ablation(bethink_eval, coding_set, tmp_path):
    report = json.loads(bethink_eval(coding_set, "--json")[1])
    missed = {name: (each["of"], each["missed"]) for name, each in report["measures"].items()}
    assert missed == {
        **dict.fromkeys(("found", "first", "clean", "answered"), (3, ["lost"])),
        **dict.fromkeys(("current", "declined", "quiet"), (1, [])),
        "helped": (2, ["early"]),
    }
    assert report["fts5"] == report["variants"]["without date"] == {"found": 0.6667, "first": 0.6667}
    assert report["found_by_kind"]["why"]["score"] == 0.5
    assert not (tmp_path / "own").exists()


def test_packed_logs_without_prompts_give_a_table_of_the_other_measures(bethink_eval, coding_set):
    with tarfile.open(coding_set / "logs.tar.xz", "w:xz") as archive:
        archive.add(coding_set / "logs", "logs")
    shutil.rmtree(coding_set / "logs")
    (coding_set / "prompts.jsonl").unlink()
    status, output, _ = bethink_eval(coding_set, "--no-ablation")
    assert status == 0 and ["found", "0.667", "3", "0.667"] in map(str.split, output.splitlines())
    assert "why 1 of 2" in output and "helped" not in output and "without" not in output


def test_a_prompt_meets_only_its_past_and_the_copies_end_up_whole(engine, coding_set, tmp_path):
    log = coding_set / "logs/shop/c-1.jsonl"
    log.write_bytes(log.read_bytes() + b'{"torn": ')
    prompts = replay(engine, read_coding_set(coding_set, tmp_path), tmp_path / "copies")
    known = [(each.id, each.log.harness, "proxy" in engine.recall("idle sockets").text) for each in prompts]
    assert known == [("early", "codex", False), ("late", "codex", True), ("thanks", "claude-code", True)]
    assert (tmp_path / "copies/shop/c-1.jsonl").read_bytes() == log.read_bytes()


def test_only_the_first_three_untrusted_passages_that_a_text_names_are_opened(engine):
    agent = engine.session("s-1")
    ids = ["0123456789abcdef", agent.note("Fact 0.").id]
    agent.taint()
    ids += [agent.note(f"Fact {number}.").id for number in range(1, 5)]
    text = with_opened(engine, " ".join(ids))
    assert [number for number in range(5) if gives([f"fact {number}"], text)] == [1, 2, 3]


@pytest.mark.parametrize(("text", "is_current"), [("new", True), ("new, old", True), ("old, new", False), ("", False)])
def test_the_present_must_come_before_the_past(text, is_current):
    assert leads_with(["`New`"], ["old"], text) is is_current


@pytest.mark.parametrize(
    ("name", "record", "cause"),
    [
        ("questions.jsonl", [1], "questions.jsonl:5 is not a JSON object"),
        ("questions.jsonl", {"answers": []}, ':5: "text" must be'),
        ("questions.jsonl", {"text": "Why?", "answers": "because"}, '"answers" must be a list'),
        ("questions.jsonl", {"text": "Why?", "answers": ["**"]}, '"answers" must be a list'),
        ("questions.jsonl", {"text": "Why?", "answers": ["so"], "kind": "changed"}, '"stale" must be'),
        ("prompts.jsonl", {"session": "c-9", "time": iso(1), "answers": []}, "prompts.jsonl:4: no log is named"),
        ("prompts.jsonl", {"session": "c-1", "time": "2026-03-02 09:00", "answers": []}, "with its zone"),
        ("prompts.jsonl", {"session": "c-1", "time": iso(11), "answers": []}, "has no prompt at"),
    ],
)
def test_a_malformed_item_gets_one_line(bethink_eval, coding_set, name, record, cause):
    append(coding_set / name, [record])
    status, output, error = bethink_eval(coding_set)
    assert (status, output, error.count("\n")) == (2, "", 1) and cause in error


def test_a_missing_or_broken_part_is_named(bethink_eval, coding_set):
    assert "leave -k out" in bethink_eval(coding_set, "-k", 5)[2]
    shutil.rmtree(coding_set / "logs")
    assert "has no logs" in bethink_eval(coding_set)[2]
    (coding_set / "logs.tar.xz").write_text("not an archive")
    assert "cannot unpack" in bethink_eval(coding_set)[2]
    (coding_set / "questions.jsonl").unlink()
    assert "cannot read" in bethink_eval(coding_set)[2]
