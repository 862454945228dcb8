"""Each way in which writing can fail, seen through the public API and the folder."""

import builtins
import errno
import io
import itertools
import mmap
import os
import shutil
from contextlib import contextmanager, suppress

import pytest
import rjieba

from bethink.core.errors import StorageError
from bethink.lexical import ClosedError, CloseError, Index, SchemaError
from support.keyword import assert_at_rest, commit, committed_ids, ids, segment_files

FILE_OPERATIONS = [
    (builtins, "open"),
    (io, "open"),
    (mmap, "mmap"),
    *((os, name) for name in ("open", "fsync", "replace", "unlink", "listdir")),
]


@contextmanager
def before_file_operations(hook):
    """Call hook(name, *arguments) ahead of each file operation, other than the hook's own."""
    busy = []

    def wrap(name, function):
        def wrapper(*args, **options):
            if not busy:
                busy.append(name)
                try:
                    hook(name, *args)
                finally:
                    busy.clear()
            return function(*args, **options)

        return wrapper

    with pytest.MonkeyPatch.context() as patch:
        for module, name in FILE_OPERATIONS:
            patch.setattr(module, name, wrap(name, getattr(module, name)))
        yield


def disk_error():
    raise OSError(errno.ENOSPC, "No space left on device")


def failing(operation, ending=""):
    return before_file_operations(
        lambda name, *args: name == operation and str(args[-1]).endswith(ending) and disk_error()
    )


@pytest.fixture
def two_segments(index):
    commit(index, a="x", b="x")
    commit(index, c="x")
    return index


def test_a_refused_document_changes_nothing(two_segments):
    with two_segments.writer() as writer:
        for bad in (
            {"colour": "red"},
            {"title": 5},
            {"note": None},
            {"id": b"a"},
            {"row": "1"},
            {"row": 2**63},
            {"row": True},
        ):
            with pytest.raises(SchemaError):
                writer.add_document(body="zqleak", **bad)
            with pytest.raises(SchemaError):
                writer.update_document("id", "a", body="zqleak", **bad)
        for field, term in (("note", "x"), ("colour", "x"), ("id", 1), ("id", "")):
            with pytest.raises(SchemaError):
                writer.update_document(field, term, id="z")
        writer.add_document(id="d", body="y")
        writer.commit()
    assert committed_ids(two_segments) == list("abcd")
    assert not any(b"zqleak" in path.read_bytes() for path in segment_files(two_segments))


def test_a_failure_in_analysis_changes_nothing(two_segments, monkeypatch):
    monkeypatch.setattr(rjieba, "tokenize", lambda *_: 1 / 0)
    with two_segments.writer() as writer:
        with pytest.raises(ZeroDivisionError):
            writer.update_document("id", "a", id="z", title="leak", body="leak 数据库")
        writer.add_document(id="d")
        with writer.refresh() as reader:
            assert (ids(reader), ids(reader, "leak title:leak")) == (list("abcd"), [])


def test_a_segment_write_that_fails_before_its_rename_leaves_no_file_and_can_be_repeated(two_segments):
    files = segment_files(two_segments)
    with two_segments.writer() as writer:
        writer.update_document("id", "a", id="d")
        with failing("fsync"), pytest.raises(StorageError, match=r"segment-.*No space left"):
            writer.flush()
        assert (segment_files(two_segments), two_segments.lifecycle_diagnostics().temporary_jobs) == (files, ())
        writer.commit()
    assert committed_ids(two_segments) == list("bcd")


def test_an_orphan_left_before_the_manifest_is_replaced_is_ignored_then_collected(two_segments, tmp_path):
    with two_segments.writer() as writer:
        writer.add_document(id="d")
        with failing("replace", "manifest.json"), pytest.raises(StorageError, match="manifest"):
            writer.commit()
        crashed = Index.open(shutil.copytree(two_segments.path, tmp_path / "crashed"))
    assert (len(segment_files(crashed)), committed_ids(crashed)) == (3, list("abc"))
    commit(crashed, e="x")
    assert committed_ids(crashed) == list("abce")
    assert_at_rest(crashed)


def test_a_commit_stands_although_old_files_remain(two_segments):
    with two_segments.writer() as writer:
        writer.delete_by_term("id", "a")
        writer.merge()
        with failing("unlink"):
            writer.commit()
        assert (len(segment_files(two_segments)), committed_ids(two_segments)) == (3, list("bc"))
    assert_at_rest(two_segments)


def test_a_merge_that_cannot_be_published_leaves_the_writer_with_its_segments(two_segments):
    with two_segments.writer() as writer:
        before = writer.segments
        with failing("replace"), pytest.raises(StorageError):
            writer.merge()
        assert writer.segments == before
        writer.add_document(id="d")
        writer.commit()
    assert committed_ids(two_segments) == list("abcd")
    assert_at_rest(two_segments)


def test_close_can_be_repeated_and_what_is_closed_says_so(two_segments):
    writer, reader = two_segments.writer(), two_segments.open_reader()
    for _ in range(2):
        writer.close()
        reader.close()
    for call in (writer.add_document, writer.commit, writer.merge, reader.reopen, lambda: ids(reader, "x")):
        with pytest.raises(ClosedError):
            call()
    assert_at_rest(two_segments)


def test_close_tries_every_step_and_gathers_the_errors(two_segments):
    writer = two_segments.writer()
    for key in "de":
        writer.add_document(id=key)
        writer.flush()
    with failing("unlink"), pytest.raises(CloseError) as caught:
        writer.close()
    assert len(caught.value.errors) == 3  # Two uncommitted segments and the lock file.
    writer.close()
    two_segments.writer().close()
    assert committed_ids(two_segments) == list("abc")
    assert_at_rest(two_segments)


def change(writer):
    writer.update_document("id", "a", id="d", body="y")
    writer.delete_by_term("id", "c")


def publish(writer):
    writer.merge()
    writer.commit({"state": "new"})


def state(index):
    with index.open_reader() as reader:
        return "".join(ids(reader)), reader.metadata.get("state", "old")


def test_failing_each_file_operation_of_a_merge_and_commit_leaves_old_or_new_state(two_segments, tmp_path):
    seen = set()
    for nth in itertools.count(1):
        index, calls = Index.open(shutil.copytree(two_segments.path, tmp_path / str(nth))), itertools.count(1)
        with index.writer() as writer:
            change(writer)
            with (
                suppress(StorageError),
                before_file_operations(lambda *_, n=nth, c=calls: next(c) == n and disk_error()),
            ):
                publish(writer)
            seen.add(state(index))
            publish(writer)
        assert state(index) == ("bd", "new")
        assert_at_rest(index)
        if next(calls) <= nth:
            break
    assert nth > 20
    assert seen == {("abc", "old"), ("bd", "new")}


def test_a_crash_at_each_file_operation_leaves_old_or_new_state(two_segments, tmp_path):
    images = []
    with two_segments.writer() as writer:
        change(writer)
        with before_file_operations(
            lambda *_: images.append(shutil.copytree(two_segments.path, tmp_path / str(len(images))))
        ):
            publish(writer)
    indexes = list(map(Index.open, images))
    assert [found for found, _ in itertools.groupby(map(state, indexes))] == [("abc", "old"), ("bd", "new")]
    for index in indexes:
        index.writer().close()
        assert_at_rest(index)
