"""The approximate scan, which only workspaces too large for other tests reach."""

import numpy as np
import pytest

from bethink.store.search import vector_codes
from bethink.store.search.vector_codes import EXACT_SCAN_LIMIT, Codes, unit_length


@pytest.mark.parametrize("shared_component", [0, 20])
def test_the_shortlist_holds_the_best_of_the_allowed_vectors(shared_component):
    chance, count = np.random.default_rng(0), 3 * EXACT_SCAN_LIMIT
    # As with real texts, the vectors vary along far fewer subjects than they have dimensions.
    subjects = chance.standard_normal((count + 20, 50), np.float32) @ chance.standard_normal((50, 200), np.float32)
    drawn = subjects + np.float32(shared_component) * chance.standard_normal(200, np.float32)
    vectors, queries = np.split(unit_length(drawn), [count])
    codes = Codes.encode(np.arange(count), vectors, vectors.mean(axis=0))
    allowed = np.arange(count) % 2 == 0
    kept = []
    for query in queries:
        rows, cosines = codes.nearest(query, 100, allowed)
        assert allowed[rows].all()
        assert cosines == pytest.approx(vectors[rows] @ query, abs=0.01)
        kept += list(np.isin(np.argsort((vectors @ query) * allowed)[-10:], rows))
    assert np.mean(kept) >= 0.98


def test_a_scan_in_several_threads_finds_the_same(monkeypatch):
    chance, count = np.random.default_rng(0), 2 * EXACT_SCAN_LIMIT + 1
    vectors = unit_length(chance.standard_normal((count, 64), np.float32))
    codes, allowed = Codes.encode(np.arange(count), vectors, vectors.mean(axis=0)), np.arange(count) > count // 3

    def found():
        return [np.array(codes.nearest(query, 1000, allowed)).tolist() for query in vectors[-3:]]

    alone = found()
    monkeypatch.setattr(vector_codes, "_VECTORS_FOR_A_THREAD", 1)
    monkeypatch.setattr(vector_codes, "_MOST_THREADS", 3)
    assert found() == alone
