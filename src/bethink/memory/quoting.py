"""Tells whether some other text gives away a forgotten one."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from bethink.core.vocabulary import CHORE_WORDS, EVERYDAY

_WORD = re.compile(r"[\u2e80-\ud7ff\uf900-\ufaff]|[^\W_\u2e80-\ud7ff\uf900-\ufaff]+")  # an ideograph counts as a word
_CODE = re.compile(r"(?<![\w.@/-])(?=[\w.@/-]{0,100}\d)\w[\w.@/-]{4,100}\w|\w{14,}", re.ASCII)

# So many words in a row are a quotation. A search or a title gives text away with fewer.
_QUOTED_WORDS = 8
_HINTING_WORDS = 3
# A text of fewer words is quoted by chance, unless the other text says nothing else.
_TELLING_WORDS = 3
# A number or a name that more passages than this hold is no secret of the forgotten one.
_RARE = 5
_SHORTEST_TELLING_WORD = 4
_MOST_NEEDLES, _TESTED_AT_ONCE = 100, 100
_ORDINARY = EVERYDAY.union(CHORE_WORDS.split())  # however few passages hold them


class Traces:
    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = {_words(text) for text in texts} - {()}
        self._wordless = {text.strip() for text in texts if not _words(text)}
        self._vocabulary = {word for words in self._texts for word in words}
        self._codes = {code for text in texts for code in _codes(text)}
        self._runs = {run for words in self._texts for run in _runs(words, _QUOTED_WORDS)}
        self._short = {words for words in self._texts if _TELLING_WORDS <= len(words) < _QUOTED_WORDS}
        self._short_lengths = {len(words) for words in self._short}
        short_runs = (run for words in self._texts for at in range(_HINTING_WORDS) for run in _runs(words, at + 1))
        self._hints = {run for run in short_runs if not _ORDINARY.issuperset(run)}
        self._rare_words = {word for word in self._vocabulary - _ORDINARY if len(word) >= _SHORTEST_TELLING_WORD}
        quotations = (*self._texts, *self._runs)
        needles = {max(words, key=len) for words in quotations if self._rare_words.isdisjoint(words)}
        needles |= self._rare_words | self._codes
        is_quick = len(needles) <= _MOST_NEEDLES and not self._wordless
        self._needles = needles if is_quick else None

    def survey(self, others: Iterable[tuple[int, str]]) -> list[int]:
        """The keys of the texts that quote these. It also learns which words are too common to give anything away."""
        quoting, holders = set(), {code: list[int]() for code in self._codes}
        counts: Counter[str] = Counter()
        for key, text in self._candidates(iter(others)):
            words = _words(text)
            shared = self._vocabulary.intersection(words)
            counts.update(shared)
            if (shared or self._wordless) and self._quotes(text, words):
                quoting.add(key)
            for code in self._codes.intersection(_codes(text)) if shared and self._codes else ():
                holders[code].append(key)
        self._codes = {code for code, keys in holders.items() if len(keys) <= _RARE}
        self._rare_words = {word for word in self._rare_words if counts[word] <= _RARE}
        return sorted(quoting.union(*(holders[code] for code in self._codes)))

    def _candidates(self, others: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
        while some := list(islice(others, _TESTED_AT_ONCE)):
            if self.may_be_in("\n".join([text for _, text in some])):
                yield from (each for each in some if self.may_be_in(each[1]))

    def may_be_in(self, text: str) -> bool:
        """A quick test, which is true of every text that quotes these or shares a rare word with them."""
        return self._needles is None or any(map(_plain(text).__contains__, self._needles))

    def quoted_in(self, text: str) -> bool:
        """Whether a text repeats one of these, a long part of one, or a rare number or name from one."""
        if not self.may_be_in(text):
            return False
        return self._quotes(text, _words(text)) or not self._codes.isdisjoint(_codes(text))

    def hinted_at_in(self, text: str) -> bool:
        """A lower bar, for queries and titles, which are short and cheap to lose."""
        words = _words(text)
        runs = _runs(words, min(len(words), _HINTING_WORDS)) if words else ()
        return not self._rare_words.isdisjoint(words) or not self._hints.isdisjoint(runs) or self.quoted_in(text)

    def _quotes(self, text: str, words: tuple[str, ...]) -> bool:
        if words in self._texts or any(wordless in text for wordless in self._wordless):
            return True
        if len(self._texts) == 1 and len(only := next(iter(self._texts))) < _TELLING_WORDS:
            return only in _runs(words, len(only))
        if any(not self._short.isdisjoint(_runs(words, length)) for length in self._short_lengths):
            return True
        return not self._runs.isdisjoint(_runs(words, _QUOTED_WORDS))


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(_plain(text)))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def _codes(text: str) -> list[str]:
    return _CODE.findall(text.lower())


def _runs(words: tuple[str, ...], length: int) -> Iterable[tuple[str, ...]]:
    return zip(*(words[start:] for start in range(length)), strict=False)
