import gc
import mmap

import numpy as np
import pytest

from bethink.core.errors import BethinkError
from bethink.lexical import CorruptIndexError, TermQuery
from support.keyword import assert_at_rest, boolean, commit, ids, segment_files

X_OR_Y = boolean(should=[TermQuery("body", "x"), TermQuery("body", "y")])


def test_hidden_documents_leave_no_trace_in_hits_or_scores(reader_of, kernel):
    public = reader_of(a="x y", b="y z z")
    everything = reader_of(secret="x x x x x x")
    with everything.without(np.array([False, False, True])) as view:
        assert view.search(X_OR_Y) == public.search(X_OR_Y)
        assert (view.max_doc, view.doc_count, view.live().tolist()) == (3, 2, [True, True, False])
    assert ids(everything, "x") == ["secret", "a"]


def test_an_extended_view_scores_like_a_commit_but_writes_nothing(index, reader_of, kernel):
    reader = reader_of(a="x y", b="y z z")
    files = set(index.path.iterdir())
    with index.writer():
        view = reader.extended([{"id": "c", "body": "x x"}])
    assert set(index.path.iterdir()) == files
    assert view.search(X_OR_Y) == reader_of(c="x x").search(X_OR_Y)


def test_views_compose_and_outlive_their_reader(reader_of):
    reader = reader_of(a="x", b="x")
    view = reader.without([True, False]).extended([{"id": "c", "row": 7}, {"id": "d"}]).without(np.arange(4) == 3)
    reader.close()
    assert ids(view.extended([{"id": "e"}])) == ["b", "c", "e"]
    assert view.numbers("row").tolist() == [0, 0, 7, 0]


def test_dropped_readers_views_and_writers_release_what_they_hold(index):
    commit(index, a="x")
    view, writer = index.open_reader().without([False]), index.writer()
    assert len(index.lifecycle_diagnostics().reader_owners) == 1
    del view, writer
    gc.collect()
    assert_at_rest(index)


def test_a_filter_applies_before_the_cut_and_leaves_scores_alone(reader_of, kernel):
    reader = reader_of(**{f"d{i}": "x y" for i in range(50)}, weak="x z z z")
    docs, scores = reader.top_documents(X_OR_Y, 3, allowed=np.arange(51) == 50)
    assert (docs.tolist(), scores.tolist()) == ([50], [reader.search(X_OR_Y, 51).hits[-1].score])


def test_statistics_are_given_for_documents_in_any_order(reader_of, kernel):
    reader_of(a="x x the y", b="z")
    reader = reader_of(gone="x", d="y y y x").without([False, False, True, False])
    assert reader.frequencies("body", ["x", "absent", "y"], [3, 0, 2, 3]).tolist() == [
        [1, 2, 0, 1],
        [0] * 4,
        [3, 1, 0, 3],
    ]
    assert reader.lengths("body", [3, 1, 0]).tolist() == [4, 1, 3]
    assert [array.tolist() for array in reader.postings("body", "x")] == [[0, 3], [2, 1]]
    assert reader.matching(X_OR_Y).tolist() == [True, False, False, True]
    by_doc = {hit.doc: hit.score for hit in reader.search(X_OR_Y).hits}
    assert reader.scores(X_OR_Y, [3, 2, 1, 0, 3]).tolist() == [by_doc[3], 0, 0, by_doc[0], by_doc[3]]


def test_an_empty_index_answers_everything(reader_of, kernel):
    reader = reader_of().without([]).extended([])
    assert reader.search_text('x* "x y" z', "body").total_hits == reader.average_length("body") == 0
    assert reader.frequencies("body", ["x"], []).shape == (1, 0)
    arrays = (
        *reader.top_documents(X_OR_Y, 5, []),
        reader.scores(X_OR_Y, []),
        reader.matching(X_OR_Y),
        reader.numbers("row"),
    )
    assert [len(array) for array in arrays] == [0] * 5


def test_documents_and_masks_that_do_not_fit_are_refused(reader_of):
    reader = reader_of(a="x", b="y")
    for call in (
        lambda: reader.without([True]),
        lambda: reader.top_documents(X_OR_Y, 1, allowed=[0, 1]),
        lambda: reader.scores(X_OR_Y, [2]),
        lambda: reader.lengths("body", [-1]),
        lambda: reader.frequencies("body", ["x"], [0.5]),
        lambda: reader.doc_freq("row", "1"),
        lambda: reader.numbers("body"),
    ):
        with pytest.raises(BethinkError):
            call()


def test_reopen_sees_the_latest_commit_without_reading_shared_segments_again(index, reader_of, monkeypatch):
    old = reader_of(a="x", b="x")
    monkeypatch.setattr(mmap, "mmap", None)
    with index.writer() as writer:
        writer.delete_by_term("id", "a")
        writer.commit({"change": "7"})
    with old.reopen() as new:
        assert (ids(old), ids(new), old.metadata, new.metadata) == (["a", "b"], ["b"], {}, {"change": "7"})


def test_reopen_notices_that_an_open_segment_was_truncated(index, reader_of):
    reader = reader_of(a="x")
    segment_files(index)[0].write_bytes(b"")
    for opener in (reader.reopen, index.writer):
        with pytest.raises(CorruptIndexError):
            opener()
