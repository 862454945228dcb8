"""Words in scripts that do not separate them. Every character takes a position, so phrases survive any segmentation."""

import unicodedata
from itertools import groupby

from bethink.lexical._characters import character_class, is_common_han, unspaced_script

Span = tuple[int, int, int, bool]
"""Start, end, position, and whether the form is primary: a word in its own right, not a part or a whole."""


def split_run(run: str) -> tuple[list[Span], int]:
    """The spans of a run, by position, and the number of positions that it takes."""
    if is_common_han(run):
        return _chinese(run), len(run)
    edges = [i for i, character in enumerate(run) if character_class(character) != "m"]
    scripts = [unspaced_script(run[i]) for i in edges]
    japanese = "kana" in scripts
    edges.append(len(run))
    spans, first = [], 0
    for script, group in groupby(scripts):
        size = len(list(group))
        if script == "han":
            text = "".join(unicodedata.normalize("NFKC", run[i])[0] for i in edges[first : first + size])
            pieces = _kanji(text) if japanese else _chinese(text)
        else:
            pieces = _ngrams(script, size)
        spans += [
            (edges[first + start], edges[first + end], first + start, primary) for start, end, _, primary in pieces
        ]
        first += size
    return spans, len(scripts)


def _ngrams(script: str | None, size: int) -> list[Span]:
    if size == 1 or script == "emoji":
        return [(i, i + 1, i, True) for i in range(size)]
    pairs = [(i, i + 2, i, True) for i in range(size - 1)]
    # A Korean noun of one syllable hides behind its particle.
    return [(0, 1, 0, False), *pairs] if script == "hangul" else pairs


def _chinese(text: str) -> list[Span]:
    """Dictionary words, the words inside them, and pairs of characters where the dictionary knows nothing."""
    import rjieba

    spans = []
    word_start, single_follows = len(text), False
    # Each word comes after the words inside it. Guessing unknown words (HMM) is off: it depends on context, so a name
    # could be cut one way in a query and another in a text.
    for _, start, end in reversed(rjieba.tokenize(text, "search", False)):
        primary = start < word_start
        spans.append((start, end, start, primary))
        if primary:
            if single_follows and end - start == 1:
                spans.append((start, end + 1, start, False))
            word_start, single_follows = start, end - start == 1
    spans.sort()
    return spans


def _kanji(text: str) -> list[Span]:
    """Cut like Chinese, because a query of kanji alone looks Chinese; plus all pairs, which its dictionary lacks."""
    spans = _chinese(text)
    known = {span[:2] for span in spans}
    return sorted(spans + [(i, i + 2, i, False) for i in range(len(text) - 1) if (i, i + 2) not in known])
