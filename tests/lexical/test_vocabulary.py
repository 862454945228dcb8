"""Finding words by how they are spelt, wherever their bytes lie in the dictionary."""

import random

import pytest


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
