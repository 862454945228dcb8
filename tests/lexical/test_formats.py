"""An index of format 1 stays usable, and format 2 gives back what it packed."""

import json
import random
import shutil
from pathlib import Path

import pytest

from bethink.lexical import Index, MatchAllQuery, NumberField, Schema, StoredField, TextField
from support.keyword import segment_files

FORMAT_1 = Path(__file__).with_name("format-1")
ANSWERS = json.loads((FORMAT_1 / "answers.json").read_text())


def assert_answers_as_the_release_did(index):
    with index.open_reader() as reader:
        assert reader.metadata == {"position": "60"}
        for query, expected in ANSWERS.items():
            hits = reader.search_text(query, "body", 4, count=False).hits
            assert [[pytest.approx(hit.score, abs=1e-9), hit.stored_fields] for hit in hits] == expected != []


def versions(index):
    return [path.read_bytes()[8] for path in segment_files(index)]


def test_an_index_of_the_first_release_is_searched_added_to_and_merged(tmp_path, kernel):
    index = Index.open(shutil.copytree(FORMAT_1 / "index", tmp_path / "index"))
    assert_answers_as_the_release_did(index)
    with index.writer() as writer:
        writer.add_document(id="new", body="kafka heron")
        writer.commit()
        assert versions(index) == [1, 1, 2]
        with index.open_reader() as reader:
            assert reader.search_text("kafka AND heron", "body").hits[0].stored_fields["id"] == "new"
        writer.delete_by_term("id", "new")
        writer.merge()
        writer.commit()
    assert versions(index) == [2]
    assert_answers_as_the_release_did(index)


def test_a_large_segment_gives_back_what_it_packed_and_a_merge_leaves_nothing_of_the_deleted(tmp_path):
    rng = random.Random(3)
    schema = Schema(
        body=TextField(stored=True, analyzer="english"), note=StoredField(), rising=NumberField(), wild=NumberField()
    )
    documents = [
        {
            "body": f"é{i}ings of walking w{rng.randrange(500)} " * 3,
            "note": "heron's secret" * (i % 2),
            "rising": i - 9,
            "wild": rng.getrandbits(64) - 2**63,
        }
        for i in range(17_000)
    ]
    documents[16_000]["rising"] = -(2**63)
    index = Index.create(tmp_path, schema)
    with index.writer(auto_merge=False) as writer:
        for document in documents:
            writer.add_document(**document)
        writer.commit()
        assert b"heron's secret" in segment_files(index)[0].read_bytes()  # In the stored text's dictionary.
        for kept in (documents, documents[::2]):
            with index.open_reader() as reader:
                stored = [hit.stored_fields for hit in reader.search(MatchAllQuery(), len(documents)).hits]
                assert stored == [{"body": document["body"], "note": document["note"]} for document in kept]
                for name in ("rising", "wild"):
                    assert reader.numbers(name).tolist() == [document[name] for document in kept]
                assert reader.search_text('e16998in* AND "walking"', "body").total_hits == 1
            for document in documents[1::2]:
                writer.delete_by_term("rising", document["rising"])
            writer.merge()
            writer.commit()
    assert b"heron" not in segment_files(index)[0].read_bytes()
