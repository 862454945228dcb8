"""The sentences of a passage, and how well each matches some other text."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from bethink.api.types.recall import Hit, Span
from bethink.ingest.splitting import split_sentences
from bethink.lexical import Analyzer

_LONGEST = 500
_LINE_OR_PART = re.compile(rf"\S.{{0,{_LONGEST - 1}}}(?=\s|$)|\S{{1,{_LONGEST}}}")
_STATES = re.compile(r"(?!\d{1,2}[.)]$)\W*\w")
_HEADING_LINE = re.compile(r"^(?:#{1,6} .*|[=~^-]{3,}|```.*)$", re.MULTILINE)


def sentences(hit: Hit) -> list[str]:
    return [hit.content[start:end] for start, end in sentence_spans(hit)]


def sentence_spans(hit: Hit) -> list[Span]:
    """Headings and the numbers of list items state nothing, and count only if there is no more."""
    found: list[str] = []
    for block in _HEADING_LINE.split(hit.content):
        for sentence in split_sentences(block):
            found += [sentence] if len(sentence) <= _LONGEST else _LINE_OR_PART.findall(sentence)
    heading = (hit.provenance.heading or "").rpartition(" > ")[2]
    spans, end = [], 0
    for sentence in [each for each in found if each != heading and _STATES.match(each)] or [hit.content.strip()]:
        start = hit.content.index(sentence, end)
        spans.append((start, end := start + len(sentence)))
    return spans


def overlaps(text: str, candidates: Sequence[str], analyzer: Analyzer) -> list[float]:
    """The weight of the words that each candidate shares with the text. A word weighs more, the fewer have it."""
    wanted = set(analyzer.terms(text))
    shared = [wanted.intersection(analyzer.terms(candidate)) for candidate in candidates]
    holders = Counter(term for terms in shared for term in terms)
    return [math.fsum(math.log(1 + len(candidates) / holders[term]) for term in terms) for terms in shared]
