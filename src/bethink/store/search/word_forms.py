"""The keyword index's field that leads from a root to the terms of the words that have it.

A passage that is not English has an entry for each root of each word, such as `vertrag1de0vertragen`: the root, 1 if
the word may be a compound or else 0, the language, 0, and the word's term. It also has `0de` for each of its languages.
Digits divide the parts because the analyzer leaves such a word whole.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from bethink.languages.identifying import Languages, languages_of
from bethink.languages.roots import roots
from bethink.languages.table import LANGUAGES
from bethink.lexical import IndexReader, get_analyzer

FIELD = "roots"
ANALYZER = "english"  # With any other, the owner has said how words are to be read.

_ENTRY = re.compile(r"(\D+)([01])(\D+)0(\D+)")
_MOST_TERMS = 24  # of each sort, for one word
_SHORTEST_PART = 4
# What stands before a word without making a compound of it.
_PREFIXES = frozenset(("ver", "ent", "zer", "ont", "her", "for", "emp", "pro", "kon", "con", "com", "kom", "dis"))


def entries(title: str, body: str) -> str:
    """The field's text for a passage. A title is read in the text's languages, and in its own if it shows any."""
    listed = _entries_in(languages_of(body), f"{title}\n{body}")
    if not title.isascii() or not body.strip():
        listed += _entries_of_title(title)
    return " ".join(listed)


@lru_cache(maxsize=1)  # A section's passages come in a row.
def _entries_of_title(title: str) -> list[str]:
    return _entries_in(languages_of(re.sub(r"[/_›.-]", " ", title)), title)


def _entries_in(languages: Languages, text: str) -> list[str]:
    if not (codes := (*languages.likely, *languages.possible)):
        return []
    joins_words = not languages.likely or any(LANGUAGES[code].joins_words for code in languages.likely)
    words = {(text[start:end], term) for term, _, start, end in get_analyzer(ANALYZER).tokens(text)}
    listed = [_entries_of(word, term, code, joins_words) for word, term in sorted(words) for code in codes]
    return [*(f"0{code}" for code in codes), *filter(None, listed)]


@lru_cache(maxsize=50_000)
def _entries_of(word: str, term: str, code: str, joins_words: bool) -> str:
    mark = int(joins_words and LANGUAGES[code].joins_words)
    return " ".join(f"{root}{mark}{code}0{term}" for root in roots(word, code))


def languages_in(reader: IndexReader) -> tuple[str, ...]:
    return tuple(entry[1:] for entry in reader.terms_starting_with(FIELD, "0"))


def inflections(reader: IndexReader, word: str, codes: tuple[str, ...]) -> list[str]:
    """The terms of the word's other forms, in any of these languages."""
    wanted = {code: roots(word, code, is_asked=True) for code in codes}
    found = {
        entry[4]
        for root in frozenset().union(*wanted.values())
        for mark in "01"
        for entry in _parsed(reader.terms_starting_with(FIELD, root + mark))
        if root in wanted.get(entry[3], ())
    }
    return sorted(found, key=lambda term: (len(term), term))[: 2 * _MOST_TERMS]


def longer_words(reader: IndexReader, word: str, codes: tuple[str, ...]) -> list[str]:
    """The terms of compounds that the word is a part of, and of words that add a chain of endings to it."""
    found: list[str] = []
    parts = {root for code in codes if LANGUAGES[code].joins_words for root in roots(word, code, is_asked=True)}
    # A stem that has lost much is found inside too many other words, unless it is long itself.
    parts = {part for part in parts if len(part) >= min(max(len(word) - 2, 3), 6)}
    if parts:
        cores = [part for part in parts if not any(other in part for other in parts - {part})]
        for core in sorted(cores):
            compounds = reader.words_containing(FIELD, core, lambda entry: _is_compound_of(parts, entry))
            found += islice((entry[4] for entry in _parsed(term for _, term in compounds)), _MOST_TERMS)
    for code in codes:
        if LANGUAGES[code].chains_endings and roots(word, code) and len(start := max(roots(word, code), key=len)) > 4:
            longer = _parsed(reader.terms_starting_with(FIELD, start))
            found += islice((entry[4] for entry in longer if entry[3] == code), _MOST_TERMS)
    return found


def parts_of(reader: IndexReader, word: str, codes: tuple[str, ...]) -> list[str]:
    """The terms of the longest word that a compound ends in, and of the longest that it begins with."""
    codes = tuple(code for code in codes if LANGUAGES[code].joins_words)
    cuts = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
    found: list[str] = []
    for pieces in ([word[cut:] for cut in cuts], [word[:cut] for cut in reversed(cuts)]):
        found += next(filter(None, (inflections(reader, piece, codes) for piece in pieces)), [])[:1]
    return found


def _is_compound_of(parts: set[str], entry: str) -> bool:
    parsed = _ENTRY.fullmatch(entry)
    if not parsed or parsed[2] != "1":
        return False
    for part in parts:
        before, found, after = parsed[1].partition(part)
        has_start = len(before) >= (3 if len(part) >= _SHORTEST_PART else 4) and before not in _PREFIXES
        if found and has_start and (not after or len(part) > _SHORTEST_PART):
            return True
        if found and not before and len(part) >= _SHORTEST_PART and len(after) >= 3:
            return True
    return False


def _parsed(listed: Iterable[str]) -> Iterator[re.Match[str]]:
    return filter(None, map(_ENTRY.fullmatch, listed))
