import random
import statistics
from itertools import pairwise

import pytest

from bethink.core.errors import InvalidRequestError
from bethink.ingest.chunker import SentenceChunker, estimate_tokens
from bethink.readers import Block, Document
from support.documents import chunks

WORDS = ["the", "broker", "keeps", "a", "log", "of", "every", "message", "until", "all", "replicas", "have", "it"]


def sentence(generator):
    return " ".join(generator.choices(WORDS, k=generator.randint(5, 15))).capitalize() + "."


def prose(generator, sentences):
    return " ".join(sentence(generator) for _ in range(sentences))


def test_a_chunk_never_crosses_a_heading_and_knows_its_path():
    found = chunks("a.md", "Intro\n# A\none\n### B\ntwo\n## C\nthree\n# D\nfour")
    assert [(chunk.text, chunk.headings) for chunk in found] == [
        ("Intro", ()),
        ("# A\none", ("A",)),
        ("### B\ntwo", ("A", "B")),
        ("## C\nthree", ("A", "C")),
        ("# D\nfour", ("D",)),
    ]


def test_a_heading_is_no_chunk_by_itself_when_text_follows():
    for sentences in range(1, 40):
        first = chunks("a.md", f"# A\n\n## B\n\n{prose(random.Random(sentences), sentences)}", size=40)[0]
        assert first.headings == ("A", "B")
        assert first.text.startswith("# A\n\n## B\n\n")


def test_a_lone_heading_can_be_found():
    assert [(chunk.text, chunk.headings) for chunk in chunks("a.md", "# Only\n")] == [("# Only", ("Only",))]


def test_a_chunk_never_crosses_a_page():
    document = Document([Block("One.", page=1), Block("Two.", page=1), Block("Three.", page=2)])
    found = SentenceChunker(100, 10).chunk(document)
    assert [(chunk.text, chunk.location.page) for chunk in found] == [("One.\n\nTwo.", 1), ("Three.", 2)]


def test_short_paragraphs_are_packed_whole():
    generator = random.Random(1)
    paragraphs = [prose(generator, 2) for _ in range(300)]
    parts = SentenceChunker(200, 30).split("\n\n".join(paragraphs))
    assert [paragraph for part in parts for paragraph in part.split("\n\n")] == paragraphs
    assert statistics.mean(map(estimate_tokens, parts)) > 120


def test_a_long_paragraph_is_split_evenly_at_sentences():
    text = " ".join(f"Here is sentence number {number}." for number in range(19))
    parts = SentenceChunker(estimate_tokens(text) - 3, 0).split(text)
    assert " ".join(parts) == text
    assert sorted(part.count(".") for part in parts) == [9, 10]


def test_an_abbreviation_ends_no_sentence():
    one = "We asked Dr. Smith and J. Doe, e.g. About Fig. 3 of the report."
    assert SentenceChunker(30, 0).split(" ".join([one] * 5)) == [one] * 5


def test_chinese_is_split_at_its_own_full_stops():
    parts = SentenceChunker(50, 0).split("他说：“我们每个星期四发布新的版本。”" * 20)
    assert all(part.startswith("他说") and part.endswith("。”") for part in parts)


def test_the_parts_of_a_paragraph_overlap_by_whole_sentences():
    parts = SentenceChunker(60, 15).split(" ".join(f"This is fact {number}." for number in range(99)))
    for part, following in pairwise(parts):
        repeated = part[part.index(following[: following.index(".") + 1]) :]
        assert following.startswith(repeated)
        assert repeated.startswith("This")
        assert estimate_tokens(repeated) <= 15


@pytest.mark.parametrize("unit", ["x", "word ", "数", "1,", "line\n", "-", "a" + " " * 200, "Hi. ", "a\n\n"])
def test_any_text_fits_the_size_and_none_is_lost(unit):
    text = unit * 2000
    for size, overlap in [(16, 8), (50, 0), (220, 30)]:
        found = chunks("a.txt", text, size, overlap)
        assert max(estimate_tokens(chunk.text) for chunk in found) <= size + 7  # a cut shifts the count within a word
        done = 0
        for start, end in (chunk.location.bytes for chunk in found):
            assert end > done
            assert not text.encode()[done:start].strip()
            done = end
        assert done == len(text.rstrip().encode())


@pytest.mark.parametrize("separator", ["\n\n", "\n", " "])
def test_an_edit_changes_only_the_chunks_near_it(separator):
    generator, chunker = random.Random(2), SentenceChunker(220, 30)
    paragraphs = [prose(generator, generator.randint(1, 6)) for _ in range(400)]
    before = set(chunker.split(separator.join(paragraphs)))
    changed = []
    for index in range(0, 400, 10):
        edited = [*paragraphs[:index], prose(generator, 7), *paragraphs[index + 1 :]]
        changed.append(len(set(chunker.split(separator.join(edited))) - before))
    assert len(before) > 80
    assert max(changed) <= (4 if separator == "\n\n" else 10)


def test_the_estimate_counts_words_signs_and_characters_of_other_scripts():
    texts = ["", "We ship on time.", "f(x) = y[0]", "数据库备份", "internationalisation"]
    assert [estimate_tokens(text) for text in texts] == [0, 5, 9, 5, 3]


def test_bare_text_comes_back_storable():
    assert SentenceChunker(50, 0).split(" a\0b\ud800 ") == ["a\ufffdb\ufffd"]
    assert SentenceChunker(50, 0).split(" \n") == []


def test_the_fingerprint_follows_the_settings():
    assert len({SentenceChunker(*settings).fingerprint for settings in [(99, 9), (99, 9), (99, 8), (98, 9)]}) == 3


def test_an_overlap_that_could_not_advance_is_refused():
    with pytest.raises(InvalidRequestError, match="half"):
        SentenceChunker(100, 51)


def test_every_part_of_a_table_starts_with_its_column_names_and_fits_a_hit():
    header, rows = "Boat | Berth", [f"dinghy {number} | north pontoon" for number in range(90)]
    table = [Block(row, paragraph=number, columns=header) for number, row in enumerate(rows, 2)]
    found = SentenceChunker(220, 30).chunk(Document([Block(header, paragraph=1), *table]))
    assert all(chunk.text.startswith(header + "\n") and len(chunk.text) <= 600 for chunk in found)
    assert [line for chunk in found for line in chunk.text.split("\n") if line not in ("", header)] == rows
    assert all(chunk.text.split("\n")[1] == rows[chunk.location.paragraph - 2] for chunk in found[1:])
