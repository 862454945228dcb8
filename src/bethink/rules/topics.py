"""What a request is about, and whether two are about the same."""

# ruff: noqa: SIM905

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

import Stemmer

from bethink.core.records import passage_id
from bethink.core.vocabulary import EVERYDAY_WORDS

_WORD = re.compile(r"\w+(?:[.+#]+\w+)*")
_SYNONYMS = {"first": "before", "prior": "before", "done": "finish", "end": "finish", "documentation": "docs"}
_SYNONYMS |= dict.fromkeys("fail fails failing failed failure broken error errors".split(), "fix")
# Words that say how or when. They make a rule of a chore: "commit", but "commit after each step".
_MANNER = "before after until new without only finish"
_EMPTY = frozenset(
    f"""{EVERYDAY_WORDS} always never every run using uses maybe then no not onto instead prefer stick future forward
    whenever forget avoid actually basically doing making told rule lets dont""".split()
).difference(_MANNER.split(), _SYNONYMS)
# The steps of any session with a coding agent. Asking for these alone is asking for work.
_ROUTINE = """commit push pull merge rebase amend revert undo stage branch main master pr request open create git ship
    review check fix change add update remove delete implement read summary summarize issue bug problem conflict code
    current latest state plan option step file repo project retry resume exit apply address overview"""
_COMMON = "test write install package dependency manager message pass command version"


@lru_cache(50_000)
def _stem(word: str) -> str:
    # A stemmer may not be shared between threads. It leaves "linter" apart from "linting".
    stem: str = Stemmer.Stemmer("english", 0).stemWord(_SYNONYMS.get(word, word))
    return stem[:-2] if len(stem) > 5 and stem.endswith("er") else stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(_stem, words.split()))


_ROUTINE_STEMS, _MANNER_STEMS = _stems(_ROUTINE), _stems(_MANNER)
_GENERAL_STEMS = _ROUTINE_STEMS | _MANNER_STEMS | _stems(_COMMON)
_MAKING_STEMS = _stems("fix write add create")


class Topic(NamedTuple):
    stems: frozenset[str]
    forbids: bool

    @classmethod
    def of(cls, words: str, *, forbids: bool = False) -> Topic:
        found = _WORD.findall(words.lower().replace("pull request", "pr"))
        return cls(frozenset(_stem(word) for word in found if len(word) > 1 and word not in _EMPTY), forbids)

    @property
    def id(self) -> str:
        return passage_id("rule", sorted(self.stems), self.forbids)

    @property
    def subject(self) -> frozenset[str]:
        """The stems that are not common to all software work."""
        return self.stems - _GENERAL_STEMS

    @property
    def essence(self) -> frozenset[str]:
        """To ask for a test to be written, added or fixed is to ask for a test."""
        return self.stems - _MAKING_STEMS

    @property
    def is_repair(self) -> bool:
        return "fix" in self.stems and not self.says_how

    @property
    def is_chore(self) -> bool:
        is_bare = len(self.stems) == 1 and self.stems <= _MANNER_STEMS
        return is_bare or (self.stems <= _ROUTINE_STEMS and not self.forbids)

    @property
    def says_how(self) -> bool:
        return self.forbids or bool(self.stems & _MANNER_STEMS)

    def without(self, stems: frozenset[str]) -> Topic:
        return Topic(self.stems - stems, self.forbids)

    def broader_subjects(self) -> Iterator[frozenset[str]]:
        """Its subject, and those of the shorter topics that it can be like."""
        subject = self.subject
        yield subject
        if len(subject) <= 8:
            for size in range(max(0, len(subject) - 3), len(subject)):
                yield from map(frozenset, combinations(subject, size))

    def is_like(self, other: Topic) -> bool:
        """One may say more than the other, but not something else: "indent with tabs" is not "indent with spaces"."""
        if self.forbids != other.forbids or not (self.subject <= other.subject or other.subject <= self.subject):
            return False
        shorter, longer = sorted((_weight(self.essence), _weight(other.essence)))
        shared = _weight(self.essence & other.essence)
        return shared > 0 and shared >= 0.7 * shorter and shared >= 0.4 * longer

    def covers(self, other: Topic) -> bool:
        """Whether saying this makes it needless to say the other."""
        is_part = self.forbids == other.forbids and other.essence <= self.stems
        return self.is_like(other) or (is_part and _weight(other.essence) >= 1)


def _weight(stems: frozenset[str]) -> float:
    return len(stems) - len(stems & _GENERAL_STEMS) / 2
