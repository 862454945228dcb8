import json
import subprocess
import sys

import pytest

from bethink.surfaces.cli import main

SCHEMA = {
    "id": {"type": "keyword", "stored": True},
    "body": {"type": "text", "stored": True, "analyzer": "english"},
    "row": {"type": "number"},
}


@pytest.fixture
def lexical(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that has `index`, and gives its JSON or, if it fails, its one line."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(["lexical", *arguments])
        out, err = capsys.readouterr()
        if status:
            assert (status, out, err.count("\n")) == (2, "", 1)
            return err
        assert out[:-1].isprintable()
        return json.loads(out)

    (tmp_path / "schema.json").write_text(json.dumps(SCHEMA))
    assert run("create", "index", "--schema", "schema.json")["schema"]["body"]["analyzer"] == "english"
    return run


def test_create_add_search_delete_and_merge(lexical, tmp_path):
    (tmp_path / "lines.jsonl").write_text('{"id": "1", "body": "Kafka & replicas"}\n\n{"id": "2", "row": 7}\n')
    (tmp_path / "array.json").write_text(
        json.dumps([{"id": "3\x1b\x9b\udc80", "body": "a replica of a replica"}], indent=1)
    )
    assert lexical("add", "index", "lines.jsonl") == {"added": 2, "segments": [1]}
    assert lexical("add", "index", "array.json") == {"added": 1, "segments": [1, 2]}
    found = lexical("search", "index", "kaf* replica", "--default-field", "body", "--top-k", "1", "--highlight", "body")
    assert (found["total_hits"], found["hits"][0]["stored_fields"]["id"]) == (2, "1")
    assert [hit["highlights"] for hit in found["hits"]] == [{"body": "<em>Kafka</em> &amp; <em>replicas</em>"}]
    assert lexical("delete", "index", "row", "7")["deleted"] == 1
    assert lexical("merge", "index", "1", "2") == {"segments": [3]}
    assert lexical("delete", "index", "id", "1")["deleted"] == 1
    hits = lexical("search", "index", "replica", "--default-field", "body", "--json")["hits"]
    assert [hit["stored_fields"]["id"] for hit in hits] == ["3\x1b\x9b\udc80"]


def test_one_bad_document_is_named_by_line_and_nothing_is_added(lexical, tmp_path):
    for bad in (b'{"colour": "red"}', b"{broken", b"7"):
        (tmp_path / "docs.jsonl").write_bytes(b'{"body": "kafka"}\n' + bad)
        assert "docs.jsonl:2" in lexical("add", "index", "docs.jsonl")
    assert lexical("search", "index", "kafka", "--default-field", "body") == {"total_hits": 0, "hits": []}


def test_bad_input_gets_one_line_that_names_the_cause(lexical, tmp_path):
    (tmp_path / "bad.json").write_text('{"body": {"type": "prose"}}')
    assert "already holds an index" in lexical("create", "index", "--schema", "schema.json")
    assert '"type"' in lexical("create", "other", "--schema", "bad.json")
    assert "cannot read" in lexical("add", "index", "absent.jsonl")
    assert "no index" in lexical("merge", "other")
    assert "no segment 5" in lexical("merge", "index", "5")
    assert "integer" in lexical("delete", "index", "row", "seven")
    assert "closing quote at offset 2" in lexical("search", "index", 'a "b', "--default-field", "body")
    assert "stored TextField" in lexical("search", "index", "x", "--default-field", "body", "--highlight", "id")


def test_the_library_opens_no_socket(tmp_path):
    script = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
from bethink.lexical import Index, Schema, TextField
with Index.create(sys.argv[1], Schema(body=TextField())).writer() as writer:
    writer.add_document(body="kafka")
    writer.commit()
    print(writer.refresh().search_text("kafka", "body").total_hits)
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["1"]
