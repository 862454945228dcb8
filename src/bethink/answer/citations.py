"""Gives each marker in a model's answer the sentence by which a reader can check it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from bethink.answer.markers import markers_in
from bethink.answer.sentences import overlaps, sentences
from bethink.api.types.answer import Citation, Mention
from bethink.api.types.recall import Hit
from bethink.ingest.splitting import split_sentences
from bethink.lexical import Analyzer

# "According to [1], …" and "Passage [1] says …" come before their claim.
_FEWEST_TERMS_IN_CLAIM = 2


def citations(text: str, question: str, passages: Sequence[Hit], analyzer: Analyzer) -> tuple[Citation, ...]:
    mentions = defaultdict(list)
    for marker, before, after in _markers_in_context(text):
        number = int(marker["number"])
        candidates = sentences(passages[number - 1])
        claim = before if len(analyzer.terms(before)) >= _FEWEST_TERMS_IN_CLAIM else f"{before} {after}"
        scores = list(zip(*(overlaps(each, candidates, analyzer) for each in (claim, after, question)), strict=True))
        mentions[number].append(Mention(marker.start(), candidates[scores.index(max(scores))]))
    return tuple(Citation(number, passages[number - 1], tuple(mentions[number])) for number in sorted(mentions))


def _markers_in_context(text: str) -> Iterator[tuple[re.Match[str], str, str]]:
    """Each marker with the nearest words on either side, as far as a sentence's end or another claim's marker."""
    markers = markers_in(text)
    edges = [0, *(edge for marker in markers for edge in marker.span()), len(text)]
    between = [_statements(text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True)]
    before = ""
    for index, marker in enumerate(markers):
        before = between[index][-1] if between[index] else before
        yield marker, before, next((later[0] for later in between[index + 1 :] if later), "")


def _statements(text: str) -> list[str]:
    return [each for each in split_sentences(text) if re.search(r"\w", each) and each != "and"]
