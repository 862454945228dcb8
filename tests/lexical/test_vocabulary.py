"""Finding words by how they are spelt, wherever their bytes lie in the dictionary."""

import random

import numpy as np
import pytest
from rapidfuzz.distance import OSA

from bethink.lexical._kernel import searching, twin_searching


@pytest.mark.parametrize("length", [1, 2, 3, 6, 7, 9])
def test_every_word_that_holds_a_part_is_found(reader_of, length):
    chance = random.Random(length)
    words = {"".join(chance.choices("kzж", k=chance.randint(2, 12))) for _ in range(400)}
    reader = reader_of(a=" ".join(words))
    long_enough = sorted(word for word in words if len(word) >= length)
    for word in (long_enough[0], long_enough[-1], *chance.sample(long_enough, 10)):
        for part in (word[:length], word[-length:]):
            assert {found for found, _ in reader.words_containing("body", part)} == {w for w in words if part in w}


def test_a_resembling_word_begins_or_ends_alike_and_is_in_an_allowed_document(reader_of):
    reader = reader_of(a="kafka kafkaesque", b="rafka kofko", c="kafko")

    def found(allowed):
        return {word for word, _ in reader.words_resembling("body", "kafka", 1, allowed)}

    assert found(None) == {"kafka", "rafka", "kafko"}
    assert found([False, True, False]) == {"rafka"}


@pytest.mark.parametrize("letters", ["kzb", "kжшя", "k1ーカ"])
def test_both_kernels_offer_the_same_words_and_miss_no_near_one(compiled, letters):
    chance = random.Random(0)
    words = sorted({"".join(chance.choices(letters, k=chance.randint(0, 9))) for _ in range(900)})
    for separator in (b"", b"\0"):
        entries = [word.encode() + (separator and separator + b"stem") for word in words]
        arrays = np.frombuffer(b"".join(entries), np.uint8), np.cumsum([0, *map(len, entries)], dtype=np.uint32)
        ours, twin = (kernel.Spellings(*arrays, separator) for kernel in (searching, twin_searching))
        for word in chance.sample(words[1:], 15):
            holding = [at for at, other in enumerate(words) if word in other]
            assert ours.containing(word.encode()) == twin.containing(word.encode()) == holding
            for edits in (0, 1, 2):
                limits = (word.encode(), 3 * edits, 2 * edits) if letters != "kzb" else (word.encode(), edits, edits)
                near = {at for at, it in enumerate(words) if it[:2] == word[:2] and OSA.distance(it, word) <= edits}
                assert ours.resembling(*limits) == twin.resembling(*limits)
                assert near <= set(ours.resembling(*limits))
