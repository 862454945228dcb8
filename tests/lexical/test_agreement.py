"""Kernel, twin and a naive scorer agree."""

import random
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations

import numpy as np
import pytest

from bethink.lexical import Index, MatchAllQuery, MatchNoneQuery, PhraseQuery, Schema, TermQuery, TextField
from support.keyword import NaiveScorer, assert_at_rest, boolean

WORDS = [f"w{i}" for i in range(40)]
WEIGHTS = [1 / (rank + 1) for rank in range(len(WORDS))]


def words(rng, count):
    return rng.choices(WORDS, WEIGHTS, k=count)


def random_document(rng, row):
    body = words(rng, rng.choice([0, 1, 3, 8, 20, 300])) + rng.choices(["the", "w0_w1", "w2.w0"], k=rng.randrange(3))
    rng.shuffle(body)
    document = {"id": f"d{rng.randrange(60)}", "body": " ".join(body), "row": row % 50}
    return document | ({"title": " ".join(words(rng, 2))} if rng.random() < 0.6 else {})


def random_query(rng, fields, depth=0):
    kind, field = rng.random(), rng.choice(fields)
    if kind < 0.3:
        return boolean(should=[TermQuery(rng.choice(fields), word) for word in words(rng, rng.randrange(1, 9))])
    if kind < 0.5:
        size = rng.randrange(1, 4)
        return PhraseQuery(field, words(rng, size), sorted(rng.sample(range(size + 1), size)))
    if kind < 0.55:
        return rng.choice([MatchAllQuery(), MatchNoneQuery(), TermQuery(field, "absent"), TermQuery(field, "w0_w1")])
    if kind < 0.7 or depth == 3:
        return TermQuery(field, words(rng, 1)[0])
    return boolean(*([random_query(rng, fields, depth + 1) for _ in range(rng.randrange(most))] for most in (3, 4, 2)))


def change(rng, writer, live, step):
    """Make one random change to the index and to `live`, its model."""
    kind, document = rng.random(), random_document(rng, step)
    if kind < 0.55:
        writer.add_document(**document)
        live.append(document)
    elif kind < 0.7:
        writer.update_document("id", document["id"], **document)
        live[:] = [*(old for old in live if old["id"] != document["id"]), document]
    elif kind < 0.8:
        field, term = rng.choice([("id", document["id"]), ("row", rng.randrange(50))])
        writer.delete_by_term(field, term)
        live[:] = [old for old in live if old[field] != term]
    elif kind < 0.82:
        writer.delete_by_term("title", "w9")
        live[:] = [old for old in live if "w9" not in old.get("title", "").split()]
    elif kind < 0.97:
        writer.flush() if kind < 0.95 else writer.commit()
    else:
        writer.flush()
        writer.merge(rng.sample(writer.segments, min(len(writer.segments), 2)))


@pytest.mark.parametrize("seed", range(3))
def test_search_agrees_with_a_naive_scorer_through_adds_deletes_and_merges(index, kernel, seed):
    rng, live = random.Random(seed), []
    with index.writer(auto_merge=seed % 2 == 0) as writer:
        for step in range(240):
            change(rng, writer, live, step)
            if step % 30 != 29:
                continue
            naive = NaiveScorer(live)
            with writer.refresh() as reader:
                for _ in range(20):
                    query, top_k = random_query(rng, ["title", "body", "body"]), rng.choice([1, 3, 10, 500])
                    expected, top = naive.ranking(query), reader.search(query, top_k)
                    assert top.total_hits == len(expected) == reader.matching(query).sum()
                    assert [hit.stored_fields["id"] for hit in top.hits] == [key for key, _ in expected[:top_k]]
                    assert [hit.score for hit in top.hits] == pytest.approx([x for _, x in expected[:top_k]], abs=1e-9)
                    assert reader.search(query, top_k, count=False).hits == top.hits
    assert_at_rest(index)


@pytest.fixture(scope="module")
def large_index(tmp_path_factory):
    """Two segments, of which one spans several chunks of 65,536 documents, and full of ties."""
    rng = random.Random(11)
    index = Index.create(tmp_path_factory.mktemp("large"), Schema(title=TextField(boost=3.0), body=TextField()))
    with index.writer() as writer:
        for i in range(150_000):
            writer.add_document(
                title=WORDS[i * i % 37], body=" ".join(words(rng, 1 + i % 7)) + f" rare{i // 9000}" * (i % 50 == 0)
            )
            if i == 140_000:
                writer.flush()
        writer.delete_by_term("body", "w7")
        writer.commit()
    return index


def observe(index):
    rng, numbers = random.Random(5), np.random.default_rng(5)
    with index.open_reader() as reader:
        for i in range(60):
            query = random_query(rng, ["title", "body", "body"], depth=2)
            if i % 3 == 0:  # Rare terms lift the threshold, so that common ones are only looked up.
                query = boolean(should=[TermQuery("body", term) for term in (*words(rng, 6), f"rare{i % 17}", "rare1")])
            allowed = numbers.random(reader.max_doc) < rng.choice([0.0001, 0.5]) if i % 2 else None
            docs = numbers.integers(reader.max_doc, size=500)
            yield [array.tolist() for array in reader.top_documents(query, rng.choice([1, 10, 100]), allowed)]
            yield reader.search(query, 0).total_hits, reader.scores(query, docs).tolist()
            yield reader.frequencies("body", words(rng, 2), docs).tolist()


def test_pruned_search_equals_exhaustive_search_bit_for_bit_on_a_large_index(compiled, use_twin, large_index):
    from_kernel = list(observe(large_index))
    use_twin()
    assert from_kernel == list(observe(large_index))


def test_threads_share_a_reader(large_index):
    rng = random.Random(2)
    queries = [random_query(rng, ["title", "body"], depth=2) for _ in range(40)]
    with large_index.open_reader() as shared, large_index.open_reader() as alone, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.search, queries * 2)) == list(map(alone.search, queries)) * 2


def test_more_pairs_of_frequency_and_length_than_fit_16_bits(tmp_path, compiled):
    index = Index.create(tmp_path, Schema(body=TextField()))
    common = " ".join(f"w{tf} " * tf for tf in range(1, 81))
    with index.open_reader() as empty:
        reader = empty.extended({"body": common + "x " * extra} for extra in range(830))
    with reader:
        assert reader.frequencies("body", ["w80", "x"], [829, 3]).tolist() == [[80, 80], [829, 3]]
        assert [hit.doc for hit in reader.search_text("w1 w80", "body", 3).hits] == [0, 1, 2]
        assert [hit.doc for hit in reader.search_text('"w80 x x"', "body", 3).hits] == [2, 3, 4]


def test_phrases_are_found_past_position_65536(index, kernel):
    with index.writer() as writer:
        for body in ("x y", "y " * 300 + "x y", "z " * 70_000 + "x y", "y x"):
            writer.add_document(body=body)
            writer.flush()
        writer.merge()
        with writer.refresh() as reader:
            assert reader.matching(PhraseQuery("body", ["x", "y"])).tolist() == [True, True, True, False]


def test_lists_of_any_two_lengths_intersect_up_to_the_last_document_of_a_chunk(tmp_path, compiled):
    rng, last = random.Random(4), 65_535
    holders = {
        f"w{size}x{end}": {*rng.sample(range(last - 2 * size - 9, end), size - 1), end}
        for size in (1, 7, 8, 9, 31, 32, 33, 300, 2000)
        for end in (last - 1, last, last + 1)
    }
    bodies = [[] for _ in range(last + 2)]
    for word, docs in holders.items():
        for doc in docs:
            bodies[doc].append(word)
    with Index.create(tmp_path, Schema(body=TextField())).open_reader() as empty:
        reader = empty.extended({"body": " ".join(body)} for body in bodies)
    with reader:
        for first, second in combinations(holders, 2):
            both = holders[first] & holders[second]
            neighbours = {doc for doc in both if bodies[doc].index(first) + 1 == bodies[doc].index(second)}
            for query, expected in ((f"{first} AND {second}", both), (f'"{first} {second}"', neighbours)):
                assert {hit.doc for hit in reader.search_text(query, "body", 2000, count=False).hits} == expected
