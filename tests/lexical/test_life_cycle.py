import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest

from bethink.core.errors import BethinkError
from bethink.lexical import (
    Index,
    IndexExistsError,
    IndexLockedError,
    IndexNotFoundError,
    KeywordField,
    NumberField,
    Schema,
    SchemaError,
    TextField,
)
from support.keyword import SCHEMA, assert_at_rest, commit, committed_ids, ids, segment_files


@contextmanager
def other_process(index, code):
    """Run the code, and keep its process alive until the block ends."""
    script = f"import sys; from bethink.lexical import *; index = Index.open(sys.argv[1]); {code}; print(); input()"
    command = [sys.executable, "-uc", script, index.path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().strip() == b""
        assert process.poll() is None
        yield
        process.kill()


def test_the_schema_and_stored_values_come_back(tmp_path):
    schema = Schema(**SCHEMA, count=NumberField(stored=True), self=KeywordField(stored=True))
    stored = {"id": "1", "title": "", "body": "ÿþ\0 数据" * 20_000, "note": "n", "count": -(2**63), "self": "s"}
    with Index.create(tmp_path, schema).writer() as writer:
        writer.add_document(id="0")
        writer.add_document(hidden="secret", row=2**63 - 1, **stored)
        writer.commit()
    index = Index.open(tmp_path)
    with index.open_reader() as reader:
        top = reader.search_text("id:0 hidden:secret", "body")
        assert reader.numbers("row").tolist() == [0, 2**63 - 1]
    assert index.schema == schema != SCHEMA
    assert [hit.stored_fields for hit in top.hits] == [{"id": "0"}, stored]


def test_a_malformed_schema_is_refused():
    for make in (
        Schema,
        lambda: Schema(body="text"),
        lambda: Schema(**{"a:b": TextField()}),
        lambda: TextField(boost=0),
        lambda: TextField(boost=float("nan")),
        lambda: Schema.from_dict({"body": {"type": "text", "colour": 1}}),
    ):
        with pytest.raises(SchemaError):
            make()


def test_an_index_is_neither_overwritten_nor_invented(index, tmp_path):
    commit(index, a="x")
    with pytest.raises(IndexExistsError):
        Index.create(index.path, SCHEMA)
    with pytest.raises(IndexNotFoundError):
        Index.open(tmp_path / "absent")
    assert committed_ids(index) == ["a"]
    assert not (tmp_path / "absent").exists()


def test_flush_writes_refresh_shows_and_commit_keeps(index):
    with index.writer() as writer:
        writer.add_document(id="a")
        assert segment_files(index) == []
        writer.flush()
        assert (len(segment_files(index)), committed_ids(index)) == (1, [])
        with writer.refresh() as reader:
            assert (ids(reader), committed_ids(index)) == (["a"], [])
        writer.commit()
        assert committed_ids(index) == ["a"]
        writer.add_document(id="dropped")
        writer.flush()
    assert committed_ids(index) == ["a"]
    assert_at_rest(index)


def test_a_deletion_spares_documents_that_come_after_it(index):
    with index.writer() as writer:
        for field, term in (("id", "k"), ("row", 5), ("body", "x")):
            writer.add_document(id="k", row=5, body="x", note="before")
            writer.delete_by_term(field, term)
        writer.add_document(id="k", row=5, body="x")
        writer.add_document(id="no row")
        writer.delete_by_term("row", 0)
        writer.update_document(field="id", term="u", id="u", body="first")
        writer.update_document("id", "u", id="u", body="second")
        with writer.refresh() as reader:
            assert (ids(reader), ids(reader, "second")) == (["k", "no row", "u"], ["u"])


def test_metadata_belongs_to_a_commit_and_is_kept_until_replaced(index):
    with index.writer() as writer:
        writer.commit({"log": "41"})
        with pytest.raises(BethinkError, match="strings"):
            writer.commit({"log": 42})
    commit(index, a="x")
    with index.open_reader() as reader:
        assert reader.metadata == {"log": "41"}


def test_small_commits_are_merged_unless_that_is_switched_off(index):
    with index.writer(auto_merge=False) as writer:
        for i in range(20):
            writer.add_document(id=str(i))
            writer.flush()
        assert len(writer.segments) == 20
        writer.commit()
    with index.writer() as writer:
        for i in range(20, 120):
            writer.add_document(id=str(i))
            writer.flush()
            assert len(writer.segments) < 16
        writer.commit()
    assert committed_ids(index) == [str(i) for i in range(120)]
    assert_at_rest(index)


def test_a_mostly_deleted_segment_is_rewritten(index):
    commit(index, a="x", b="x", c="y")
    with index.writer() as writer:
        writer.delete_by_term("body", "x")
        with writer.refresh() as reader:
            assert reader.max_doc == 1


def test_merging_named_segments_takes_in_those_between_and_keeps_the_order(index):
    for key in "abcd":
        commit(index, **{key: "x"})
    with index.writer() as writer:
        first, _, third, last = writer.segments
        with pytest.raises(BethinkError, match="no segment 99"):
            writer.merge([first, 99])
        writer.merge([third, first])
        assert writer.segments[1:] == (last,)
        writer.commit()
    assert committed_ids(index) == list("abcd")


def test_after_a_merge_no_byte_of_a_deleted_document_remains(index, tmp_path):
    kept = {"id": "kept", "body": "ordinary running words", "row": 1}
    with index.writer() as writer:
        writer.add_document(id="zq-key", title="zqtitle", body="zqsecrets words", note="zqnote", row=99)
        writer.add_document(**kept)
        writer.commit()
        reader = index.open_reader()
        writer.delete_by_term("row", 99)
        writer.merge()
        writer.commit()
    reader.close()
    clean = Index.create(tmp_path / "clean", SCHEMA)
    with clean.writer() as writer:
        writer.add_document(**kept)
        writer.commit()
    assert_at_rest(index)
    assert [path.read_bytes() for path in segment_files(index)] == [path.read_bytes() for path in segment_files(clean)]


def test_diagnostics_name_each_owner_until_it_closes(index):
    commit(index, a="x")
    with index.writer(), Index.open(index.path).open_reader() as reader:
        seen = index.lifecycle_diagnostics()
        assert seen.segment_owners == {reader.segments[0]: (*seen.reader_owners, seen.writer_owner)}
        assert (index.path / ".writer.lock").exists()
    assert_at_rest(index)


def test_a_second_writer_is_refused_or_waits(index):
    first = index.writer()
    with pytest.raises(IndexLockedError):
        index.writer(timeout=0.02)
    closer = threading.Timer(0.05, first.close)
    closer.start()
    index.writer(timeout=60).close()
    closer.join()
    assert_at_rest(index)


def test_a_killed_writer_blocks_nobody(index):
    with other_process(index, "writer = index.writer()"), pytest.raises(IndexLockedError):
        index.writer()
    commit(index, a="x")
    assert_at_rest(index)


def test_refreshed_but_uncommitted_changes_are_gone_after_a_restart(index):
    commit(index, a="x")
    with other_process(index, "w = index.writer(); w.update_document('id', 'a', id='b'); reader = w.refresh()"):
        assert len(segment_files(index)) == 2
    assert committed_ids(index) == ["a"]
    index.writer().close()
    assert_at_rest(index)


def test_collection_spares_files_that_another_process_reads(index):
    commit(index, a="x")
    commit(index, b="x")
    old_files = segment_files(index)
    with other_process(index, "reader = index.open_reader()"):
        with index.writer() as writer:
            writer.merge()
            writer.commit()
        assert all(path.exists() for path in old_files)
    index.writer().close()
    assert_at_rest(index)


def test_an_old_reader_outlives_refresh_delete_update_and_merge(index):
    commit(index, a="x one", b="x two")
    with index.writer() as writer:
        writer.add_document(id="c", body="x")
        old = writer.refresh()
        expected, files = old.search_text("x", "body", highlight_fields=["body"]), segment_files(index)
        writer.delete_by_term("id", "a")
        writer.update_document("id", "b", id="b", body="y")
        writer.refresh().close()
        writer.merge()
        writer.commit()
    assert old.search_text("x", "body", highlight_fields=["body"]) == expected
    assert all(path.exists() for path in files)
    old.close()
    assert_at_rest(index)


def test_readers_always_open_a_whole_commit_while_a_writer_merges(index):
    def write():
        with index.writer() as writer:
            for i in range(40):
                writer.add_document(id=str(i))
                writer.merge()
                writer.commit({"count": str(i + 1)})

    thread = threading.Thread(target=write)
    thread.start()
    while thread.is_alive():
        with index.open_reader() as reader:
            assert len(ids(reader)) == int(reader.metadata.get("count", 0))
    assert len(committed_ids(index)) == 40
    index.writer().close()
    assert_at_rest(index)
