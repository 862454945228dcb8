"""The sentences of a passage, and how well each matches some other text."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence

from bethink.ingest.splitting import split_sentences
from bethink.lexical import Analyzer
from bethink.recall.response import Hit

_LONGEST = 500
_LINE_OR_PART = re.compile(rf"\S.{{0,{_LONGEST - 1}}}(?=\s|$)|\S{{1,{_LONGEST}}}")
_HEADING_LINE = re.compile(r"^(?:#{1,6} .*|[=~^-]{3,}|```.*)$", re.MULTILINE)


def sentences(hit: Hit) -> list[str]:
    """Each is a part of the passage as it is written. Headings state nothing, and count only if there is no more."""
    found: list[str] = []
    for block in _HEADING_LINE.split(hit.content):
        for sentence in split_sentences(block):
            found += [sentence] if len(sentence) <= _LONGEST else _LINE_OR_PART.findall(sentence)
    heading = (hit.provenance.heading or "").rpartition(" > ")[2]
    return [each for each in found if each != heading and re.search(r"[^\W\d]", each)] or [hit.content.strip()]


def overlaps(text: str, candidates: Sequence[str], analyzer: Analyzer) -> list[float]:
    """The weight of the words that each candidate shares with the text. A word weighs more, the fewer have it."""
    wanted = set(analyzer.terms(text))
    shared = [wanted.intersection(analyzer.terms(candidate)) for candidate in candidates]
    holders = Counter(term for terms in shared for term in terms)
    return [math.fsum(math.log(1 + len(candidates) / holders[term]) for term in terms) for terms in shared]
