"""Words in scripts that do not separate them. Every character takes a position, so phrases survive any segmentation."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise

from bethink.lexical._characters import MAX_FORM_LENGTH, character_class, unspaced_script

_Piece = tuple[int, int, bool]  # First and past-the-last character, and whether it counts as a word.


def split_run(run: str) -> tuple[list[tuple[int, int, int, bool]], int]:
    """The (start, end, position, primary) spans of a run, by position, and the number of positions that it takes."""
    if run.isalpha() and unicodedata.is_normalized("NFKC", run):
        bases, edges = run, list(range(len(run) + 1))
    else:
        edges = [i for i, character in enumerate(run) if character_class(character) != "m"]
        bases = "".join(
            unicodedata.normalize("NFKC", run[i])[0] if unspaced_script(run[i]) == "han" else run[i] for i in edges
        )
        edges.append(len(run))
    scripts = list(map(unspaced_script, bases))
    japanese = "kana" in scripts
    spans, first = [], 0
    for script, group in groupby(scripts):
        size = len(list(group))
        pieces = _chinese(bases[first : first + size], japanese) if script == "han" else _ngrams(script, size)
        for low, high, primary in sorted(pieces):
            start = edges[first + low]
            spans.append((start, min(edges[first + high], start + MAX_FORM_LENGTH), first + low, primary))
        first += size
    return spans, len(bases)


def _ngrams(script: str | None, size: int) -> Iterator[_Piece]:
    if size == 1 or script == "emoji":
        yield from ((i, i + 1, True) for i in range(size))
        return
    if script == "hangul":  # A noun of one syllable hides behind its particle.
        yield 0, 1, False
    yield from ((i, i + 2, True) for i in range(size - 1))


def _chinese(text: str, japanese: bool) -> list[_Piece]:
    """Dictionary words, the words inside them, and pairs where the dictionary knows nothing."""
    import rjieba

    # Guessing unknown words (HMM) depends on context, so a name could be cut one way in a query and another in a text.
    words = [(start, end) for _, start, end in rjieba.tokenize(text, "default", False)]
    extra = {(start, end) for _, start, end in rjieba.tokenize(text, "search", False)}
    extra.update((left[0], right[1]) for left, right in pairwise(words) if right[1] - left[0] == 2)
    if japanese:  # Kanji words are not in a Chinese dictionary.
        extra.update((i, i + 2) for i in range(len(text) - 1))
    return [(*word, True) for word in words] + [(*piece, False) for piece in extra.difference(words)]
