"""What two hits are to each other: the same thing said twice, or a later word on the same thing."""

from __future__ import annotations

import re
from collections.abc import Mapping
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from bethink.core.kinds import traits_of
from bethink.core.lazy import lazy_property
from bethink.core.records import Passage
from bethink.core.roles import TOOL_ROLES
from bethink.lexical import Analyzer
from bethink.recall.dates import DAY
from bethink.recall.excerpt import sentence_spans
from bethink.recall.wording import TELLS_OF_A_CHANGE

_WORD = re.compile(r"[一-鿿]|[^\W一-鿿]+")
_ASCII_WORDS = {code: chr(code).lower() if _WORD.match(chr(code)) else " " for code in range(128)}  # a quicker way
_VARIES_BY_RUN = re.compile(r"\b(?:(?=\d*[a-f])[0-9a-f]{7,40}|\d+\.\d+s)\b")  # hashes and timings
_IS_NO_CLAIM = re.compile(r"[?？]$|\b(?:maybe|perhaps|might|could|would|not decided)\b", re.IGNORECASE)
_DENIES_A_CHANGE = re.compile(r"\b(?:still|nothing|unchanged|should)\b", re.IGNORECASE)
_FEWEST_WORDS_IN_A_COPY = 12
_MOST_NEW_IN_A_COPY = 0.15
_OPENING = 300  # characters, in which a commit or a conclusion says what was done
_ONE_SITTING = 300  # seconds; within these, work is still under way
_LEAST_SHARE_IN_A_CLAIM = 0.4  # of the question
_LONGEST_VALUE = 3  # words


class _Claim(NamedTuple):
    wording: str
    terms: set[str]
    tells_of_a_change: bool


class Statement:
    """A passage, read for one question. `weights` holds the question's terms."""

    def __init__(self, passage: Passage, analyzer: Analyzer, weights: Mapping[str, float]) -> None:
        self.passage = passage
        self._analyzer = analyzer
        self._weights = weights
        self.is_prose = passage.role not in TOOL_ROLES
        self._text = passage.text if self.is_prose else _VARIES_BY_RUN.sub("", passage.text)

    def repeats(self, other: Statement) -> bool:
        """Whether it adds next to nothing to the other, and nothing at all where it bears on the question."""
        mine, theirs = self.passage, other.passage
        if self._voice != other._voice:
            return False
        if mine.text == theirs.text:  # A short turn, such as "yes", means something else in each place.
            return mine.kind != "turn" or not self.is_prose or len(self._vocabulary) >= _FEWEST_WORDS_IN_A_COPY
        if mine.kind == "document" or len(self._vocabulary) < _FEWEST_WORDS_IN_A_COPY:
            return False
        most_new = _MOST_NEW_IN_A_COPY if mine.kind == "turn" else 0  # A note's every word is meant.
        if len(self._vocabulary - other._vocabulary) > most_new * len(self._vocabulary):
            return False
        # What answers often follows what matches.
        following = [after for each, after in pairwise(self._sentences) if each in self._key_sentences]
        bearing = [*self._key_sentences, *(each for each in following if len(each.split()) > _LONGEST_VALUE)]
        return all(_wording(sentence) in other._wording for sentence in bearing)

    def can_stand_for(self, other: Statement) -> bool:
        """Of near-copies the latest is shown, unless it is only a part of the other."""
        lacking = other._vocabulary - self._vocabulary
        is_whole = len(lacking) <= _MOST_NEW_IN_A_COPY * len(other._vocabulary)
        return is_whole and self.passage.created_at > other.passage.created_at and self.passage.kind != "document"

    def may_follow(self, earlier: Statement) -> bool:
        """Whether it is later, and has the standing to outdate the other."""
        mine, theirs = self.passage, earlier.passage
        if not (self.is_prose and earlier.is_prose) or (mine.labels.untrusted and not theirs.labels.untrusted):
            return False
        if not traits_of(mine.kind).is_current or (mine.who and theirs.who and mine.who != theirs.who):
            return False
        if "document" in (mine.kind, theirs.kind):  # A file's time is often just that of a checkout or a copy.
            return mine.created_at - theirs.created_at > DAY
        if mine.thread is not None and mine.thread == theirs.thread:
            return (mine.record or 0) > (theirs.record or 0)
        return mine.created_at > theirs.created_at

    def contradicts(self, earlier: Statement) -> bool:
        """Whether it says of the question's subject that it changed, or gives another value in the same sentence."""
        if (mine := self._claim) is None or (theirs := earlier._claim) is None or mine.wording in earlier._wording:
            return False
        lacking = self._weight(theirs.terms - mine.terms) / self._weight(theirs.terms)
        if mine.tells_of_a_change:
            return not lacking or (lacking <= 0.5 and len(mine.terms & theirs.terms) >= 2)
        return not lacking and _differ_in_one_value(theirs.wording.split(), mine.wording.split())

    def reports_later_change(self, earlier: Statement) -> bool:
        is_later = self.passage.created_at - earlier.passage.created_at > _ONE_SITTING
        return is_later and self._opens_with_a_change

    @lazy_property
    def _opens_with_a_change(self) -> bool:
        return bool(TELLS_OF_A_CHANGE.search(self.passage.text[:_OPENING]))

    @lazy_property
    def _voice(self) -> object:
        """What must be equal for one hit to stand for another."""
        passage = self.passage
        return passage.kind, passage.who, passage.role == "owner", self.is_prose, passage.labels

    @lazy_property
    def _wording(self) -> str:
        return _wording(self._text)

    @lazy_property
    def _vocabulary(self) -> set[str]:
        return set(self._wording.split())

    @lazy_property
    def _sentences(self) -> list[str]:
        return [self._text[start:end].strip() for start, end in sentence_spans(self._text)]

    @lazy_property
    def _key_sentences(self) -> list[str]:
        """Those with at least half as much of the question as the best, the best first."""
        weights = {each: self._weight(set(self._analyzer.terms(each))) for each in self._sentences}
        least = max(weights.values(), default=0) / 2
        return sorted((each for each in weights if weights[each] > least), key=lambda each: -weights[each])

    @lazy_property
    def _claim(self) -> _Claim | None:
        """What it states about the question, in its best sentence."""
        best = next(iter(self._key_sentences), "?")
        terms = set(self._analyzer.terms(best))
        if _IS_NO_CLAIM.search(best) or self._weight(terms) < _LEAST_SHARE_IN_A_CLAIM * sum(self._weights.values()):
            return None
        return _Claim(_wording(best), terms, bool(TELLS_OF_A_CHANGE.search(best)) and not _DENIES_A_CHANGE.search(best))

    def _weight(self, terms: set[str]) -> float:
        return sum(weight for term, weight in self._weights.items() if term in terms)


def _wording(text: str) -> str:
    words = text.translate(_ASCII_WORDS).split() if text.isascii() else _WORD.findall(text.casefold())
    return f" {' '.join(words)} "


def _differ_in_one_value(old: list[str], new: list[str]) -> bool:
    if len(set(old) ^ set(new)) > 2 * _LONGEST_VALUE:
        return False
    edits = [each for each in SequenceMatcher(None, old, new, autojunk=False).get_opcodes() if each[0] != "equal"]
    if len(edits) != 1:
        return False
    tag, start, end, new_start, new_end = edits[0]
    was, now = old[start:end], new[new_start:new_end]
    if tag != "replace":
        return was + now in (["not"], ["never"])
    # Another word near the start makes it a sentence about something else.
    is_a_value = start >= (len(old) - len(was)) / 2 or any(word.isdigit() for word in was)
    return is_a_value and max(len(was), len(now)) <= min(_LONGEST_VALUE, len(old) - len(was) - 2)
