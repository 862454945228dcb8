"""Each set of instructions that this processor has gives what the NumPy twin gives."""

import numpy as np
import pytest

from bethink.store.scans import twin
from bethink.store.search import vector_codes
from bethink.store.search.vector_codes import Codes, unit_length

compiled = pytest.importorskip("bethink.store.scans.compiled")


@pytest.fixture(params=compiled.INSTRUCTIONS)
def loops(request):
    compiled.use(request.param)
    yield compiled
    compiled.use(compiled.INSTRUCTIONS[-1])


@pytest.mark.parametrize("words", [1, 5, 6, 8, 17])
def test_the_bit_scan_keeps_the_same_rows(loops, words):
    chance = np.random.default_rng(words)
    drawn = chance.integers(2**64, size=(3005, words), dtype=np.uint64)
    wanted, some, bits = drawn[0], drawn[1], drawn[2:]
    bits[-1], bits[-2] = wanted, ~wanted
    for telling in (some, some | ~some, some & ~some):
        for allowed in (chance.random(len(bits)) < share for share in (0, 0.3, 1)):
            for count in (1, 200, 5000):
                asked = bits, wanted, telling, allowed, count
                assert np.array_equal(loops.least_unlike(*asked), twin.least_unlike(*asked))


@pytest.mark.parametrize("dimensions", [3, 50, 384, 1536])
def test_the_nearest_vectors_and_their_cosines_are_the_same_bit_for_bit(loops, dimensions, monkeypatch):
    chance = np.random.default_rng(dimensions)
    vectors, queries = np.split(unit_length(chance.standard_normal((605, dimensions), np.float32)), [600])
    codes, allowed = Codes.encode(np.arange(600), vectors, vectors.mean(axis=0)), chance.random(600) < 0.8

    def nearest(used):
        monkeypatch.setattr(vector_codes, "loops", used)
        return [sorted(zip(*codes.nearest(query, 30, allowed), strict=True)) for query in queries]

    assert nearest(loops) == nearest(twin)


@pytest.mark.parametrize(("width", "columns"), [(1, 1), (48, 8), (48, 19), (97, 3)])
def test_word_codes_give_the_same_sums(width, columns):
    chance = np.random.default_rng(width)
    sizes = chance.integers(1, 30, 40, np.intp)
    codes = chance.integers(256, size=(sizes.sum(), width), dtype=np.uint8)
    most = 30_000 // (8 * width)
    steps = chance.integers(-most, most, (8 * width, columns), np.int16)
    assert compiled.highest_sums(codes, sizes, steps).tolist() == twin.highest_sums(codes, sizes, steps).tolist()


def test_arrays_that_do_not_fit_are_refused_rather_than_read_past():
    bits, values = np.zeros((4, 2), np.uint64), np.zeros((4, 8), np.int8)
    with pytest.raises(ValueError, match="do not fit"):
        compiled.least_unlike(bits, bits[0], bits[0], np.ones(3, np.bool_), 1)
    with pytest.raises(IndexError):
        compiled.products(values, np.array([4], np.intp), np.zeros(8, np.float32))
    with pytest.raises(ValueError, match="do not fit"):
        compiled.highest_sums(np.zeros((4, 1), np.uint8), np.array([5], np.intp), np.zeros((8, 1), np.int16))
