"""A word's roots: the word itself and its stems. Two forms of one word have a root in common."""

from __future__ import annotations

import re
import threading
import unicodedata
from functools import cache, lru_cache

import Stemmer

from bethink.languages.irregular import dictionary_forms
from bethink.languages.table import LANGUAGES, SCRIPTS, Rule
from bethink.lexical import get_analyzer

ROOTS_VERSION = f"2 {Stemmer.version()}"
"""Its number is raised whenever the same text starts to get other languages or roots."""

_LONGEST_WORD = 64
_SHORTEST_ROOT = 3
_HEBREW_FINALS = str.maketrans("ךםןףץ", "כמנפצ")
_LATIN = "a-z\u00df-\u024f"
_stemming = threading.Lock()


@lru_cache(maxsize=20_000)
def folded(word: str) -> str:
    """Without case or accents."""
    return get_analyzer("standard").normalize([word])[0].translate(_HEBREW_FINALS)


@lru_cache(maxsize=50_000)
def roots(word: str, code: str, *, is_asked: bool = False) -> frozenset[str]:
    """None if the word is not in the language's letters.

    Of a word that `is_asked`, less is taken off. Or any two short words that differ in their first letter would match.
    """
    language = LANGUAGES[code]
    word = unicodedata.normalize("NFKC", word)
    word = (word.replace("I", "ı").replace("İ", "i") if code == "tr" else word).lower()
    plain, letters = folded(word), SCRIPTS.get(language.script or "", _LATIN)
    if len(word) > _LONGEST_WORD or not _word_in(letters).fullmatch(plain):
        return frozenset()
    forms = {plain}
    for starts, shortest in ((language.articles, 2), (language.particles, _SHORTEST_ROOT + is_asked)):
        bare = [plain[len(start) :] for start in starts if plain.startswith(start)]
        forms.update(each for each in bare if len(each) >= shortest)
    forms |= {word, *_changed(forms, language.word_rules), *dictionary_forms(plain, code)}
    if word != plain:  # Stemmers need the accents.
        forms.remove(plain)
    stems = {folded(stem) for stem in _stems(forms, language.stemmer)}
    stems |= _changed(stems, language.stem_rules)
    shortest = 2 if language.chains_endings else _SHORTEST_ROOT
    return frozenset({*filter(None, map(folded, forms)), *(stem for stem in stems if len(stem) >= shortest)})


@cache
def _word_in(letters: str) -> re.Pattern[str]:
    return re.compile(f"[{letters}]{{2,}}")


def _changed(words: set[str], rules: tuple[Rule, ...]) -> set[str]:
    return {pattern.sub(new, word) for pattern, new in _compiled(rules) for word in words} - words


@cache
def _compiled(rules: tuple[Rule, ...]) -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), new) for pattern, new in rules]


def _stems(words: set[str], algorithm: str | None) -> list[str]:
    with _stemming:
        stemmer = _stemmer(algorithm)
        return list(stemmer.stemWords(list(words)) if stemmer else words)


@cache
def _stemmer(algorithm: str | None) -> Stemmer.Stemmer | None:
    """Older releases of Snowball lack a few."""
    return Stemmer.Stemmer(algorithm, 0) if algorithm in Stemmer.algorithms() else None
