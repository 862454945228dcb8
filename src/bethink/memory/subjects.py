"""The words that say what a note is about. This loads neither an index nor a model, so saving stays quick."""

from __future__ import annotations

import re
from functools import lru_cache

import Stemmer

from bethink.core.vocabulary import EVERYDAY, FUNCTION_WORDS

_WORD = re.compile(r"(?=([一-鿿]{2}))|([^\W_一-鿿]+)")  # Chinese has no spaces, and is taken in pairs.
_OF_NOTE_TAKING = frozenset(["note", "noted", "saved", "always", "never", "not", "no", "uses", "used", "using"])


def subject_words(text: str) -> set[str]:
    """Stems. Everyday words count only where there is nothing else."""
    words = {pair or word for pair, word in _WORD.findall(text.casefold())}
    return set(map(_stem, (words - EVERYDAY - _OF_NOTE_TAKING) or (words - FUNCTION_WORDS)))


@lru_cache(20_000)
def _stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # One stemmer cannot serve several threads.
