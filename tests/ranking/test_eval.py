import json

import pytest

from bethink.surfaces.cli import main
from support.logs import plain, write


def judged_set(folder, questions, grades):
    write(folder / "queries.jsonl", [{"_id": f"q{n}", "text": text} for n, text in enumerate(questions)])
    (folder / "qrels").mkdir()
    (folder / "qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\n" + "".join(f"{row}\n" for row in grades))
    return folder


@pytest.fixture
def documents(tmp_path):
    texts = {"a/../b": "Owls hunt at night.", "B": "Salmon swim upstream.", "b": "Granite is a rock."}
    write(tmp_path / "set/corpus.jsonl", [{"_id": name, "title": "", "text": text} for name, text in texts.items()])
    grades = ["q0\ta/../b\t1", "q1\tB\t1", "q1\tlost\t1", "q2\tb\t0"]
    return judged_set(tmp_path / "set", ["owls", "salmon", "granite"], grades)


@pytest.fixture
def bethink_eval(tmp_path, capsys):
    def run(*arguments):
        status = main(["--workspace", str(tmp_path / "workspace"), "eval", *map(str, arguments)])
        printed = capsys.readouterr()
        return status, printed.out, printed.err

    return run


def test_documents_are_scored_and_the_workspace_is_left_alone(bethink_eval, documents, tmp_path):
    status, output, _ = bethink_eval(documents, "-k", 2, "--json", "--rerank")
    report = json.loads(output)
    assert (status, report["questions"]) == (0, 2)
    expected = {"precision": 0.5, "recall": 0.75, "mrr": 1, "ndcg": (1 + 0.6131) / 2}
    assert report["variants"]["default"] == pytest.approx(expected, abs=1e-3)
    assert {"reranked", "without meaning", "keyword only", "rrf fusion"} <= report["variants"].keys()
    assert not (tmp_path / "workspace").exists()


def test_the_ablation_shows_what_a_signal_is_worth(bethink_eval, tmp_path):
    turns = [plain(days * 86_400, "owner", "The budget is five.", f"s{days}", id=f"t{days}") for days in (0, 90)]
    write(tmp_path / "sets/one/sessions.jsonl", turns)
    judged_set(tmp_path / "sets/one", ["the budget in March 2026"], ["q0\tt0\t1"])
    rows = {line[:22].strip(): line.split()[-1] for line in bethink_eval(tmp_path / "sets", "-k", 1)[1].splitlines()}
    assert (rows["default"], rows["without date"], rows["without length"]) == ("1.000", "0.000", "1.000")
    assert rows["1 question"] == "nDCG@1"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("queries.jsonl", None, "there is no queries.jsonl"),
        ("corpus.jsonl", None, "nothing to search"),
        ("qrels/test.tsv", None, "cannot read"),
        ("qrels/test.tsv", b"header\nq0 b 1\n", "test.tsv:2 is not"),
        ("qrels/test.tsv", b"other\tb\t1\n", "no question in"),
        ("queries.jsonl", b'{"_id": "q0", "text": 5}\n', "queries.jsonl:1 is not"),
        ("corpus.jsonl", b"\n[1]\n", "corpus.jsonl:2 is not"),
        ("corpus.jsonl", b"\xff\xfe", "not UTF-8"),
        ("corpus.jsonl", b"", "nothing of the set could be indexed"),
    ],
)
def test_a_broken_set_gets_one_line(bethink_eval, documents, name, content, cause):
    (documents / name).unlink()
    if content is not None:
        (documents / name).write_bytes(content)
    status, output, error = bethink_eval(documents)
    assert (status, output, error.count("\n")) == (2, "", 1) and cause in error
