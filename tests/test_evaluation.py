import math

import pytest

from bethink.evaluation import mean_reciprocal_rank, ndcg_at_k, precision_at_k, recall_at_k


def test_precision_and_recall_count_the_first_k():
    assert precision_at_k("axbc", {"a", "b", "c"}, 3) == recall_at_k("axbc", {"a", "b", "c"}, 3) == 2 / 3
    assert (precision_at_k("a", {"a", "b"}, 4), recall_at_k("a", {"a", "b"}, 4)) == (0.25, 0.5)


def test_reciprocal_ranks_are_averaged_over_all_queries():
    assert mean_reciprocal_rank(["ab", "xyzb", "x"], [{"a", "b"}, {"b"}, {"b"}]) == pytest.approx((1 + 1 / 4) / 3)


def test_ndcg_has_exponential_gain_or_linear_on_request():
    grades, second = {"a": 3, "b": 1, "unranked": 2}, math.log2(3)
    assert ndcg_at_k("ba", grades, 2) == pytest.approx((1 + 7 / second) / (7 + 3 / second))
    assert ndcg_at_k("ba", grades, 2, gain="linear") == pytest.approx((1 + 3 / second) / (3 + 2 / second))
    assert ndcg_at_k("ab", {"a": 5000, "b": 1}, 10) == 1


def test_empty_cases_give_zero():
    for ranked, relevant, k in (([], {"a"}, 5), (["a"], set(), 5), (["a"], {"a"}, 0)):
        grades = dict.fromkeys(relevant, 1)
        assert (
            precision_at_k(ranked, relevant, k) == recall_at_k(ranked, relevant, k) == ndcg_at_k(ranked, grades, k) == 0
        )
    assert mean_reciprocal_rank([], []) == ndcg_at_k(["a"], {"a": 0}, 1) == 0


def test_duplicate_ids_and_bad_grades_are_refused():
    for call in (precision_at_k, recall_at_k, ndcg_at_k):
        with pytest.raises(ValueError, match="duplicate"):
            call("aba", {"a": 1}, 1)
        with pytest.raises(ValueError, match="non-negative"):
            call("a", {"a": 1}, -1)
    with pytest.raises(ValueError, match="duplicate"):
        mean_reciprocal_rank(["aa"], [{"a"}])
    with pytest.raises(ValueError, match="2 rankings but 1"):
        mean_reciprocal_rank(["a", "b"], [{"a"}])
    for grade in (-1, math.nan, math.inf, "1"):
        with pytest.raises(ValueError, match="finite"):
            ndcg_at_k([], {"unranked": grade}, 0)
