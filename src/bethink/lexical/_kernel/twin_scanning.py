"""Scanning and inverting without a compiler; the reference for scanning.pyx."""

import re
from array import array
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from bethink.lexical._characters import MAX_FORM_LENGTH, MAX_SPLIT_LENGTH, MAX_TAIL_LENGTH, character_class
from bethink.lexical._unspaced import Span, split_run

U32 = NDArray[np.uint32]

# These match strings of character classes, not text.
_WORD = re.compile(r"[aA0][aA0m]*")
_CHUNK = re.compile(rf"h[hm]*|{_WORD.pattern}(?:(?:(?:[-./]|::)_{{0,2}}|_{{1,2}}){_WORD.pattern})*")
_NAME = re.compile(rf"{_WORD.pattern}(?:(?:-_{{0,2}}|_{{1,2}}){_WORD.pattern})+")
_HUMP = re.compile(r"(?<=a)A|(?<=[A0])A(?=aa)")
_PROSE = re.compile(r"[aAm-]*")
_VERSION = re.compile(r"(?<![0.])0+(?:\.0+)+")
_SUFFIX = re.compile(r"\+\+|#(?![aA0])")


class _Classes(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = character_class(chr(code))
        return self[code]


_CLASSES = _Classes()


def spans(text: str) -> list[Span]:
    """The (start, end, position, primary) of every form in the text, by position."""
    classes = str.translate(text, _CLASSES)
    found: list[Span] = []
    position = at = 0
    while chunk := _CHUNK.search(classes, at):
        start, at = chunk.span()
        if classes[start] == "h":
            pieces, width = split_run(text[start:at])
            found += [
                (start + low, start + min(high, low + MAX_FORM_LENGTH), position + step, primary)
                for low, high, step, primary in pieces
                if primary or high - low <= MAX_FORM_LENGTH
            ]
            position += width
            continue
        words = [word.span() for word in _WORD.finditer(classes, start, at)]
        for i, (low, high) in enumerate(words):
            found.append((low, min(high, low + MAX_FORM_LENGTH), position, True))
            found += [(a, b, position, False) for a, b in _extras(classes, words, i) if b - a <= MAX_FORM_LENGTH]
            position += 1
        if classes[at : at + 1] == "'" and text[at + 1 : at + 2] in ("s", "S") and not _WORD.match(classes, at + 2):
            at += 2
    return found


def _extras(classes: str, words: list[tuple[int, int]], i: int) -> Iterator[tuple[int, int]]:
    """The forms that share a position with word `i` of a compound.

    Besides its camelCase parts, they are the identifiers that begin in it: its pair with the next word, the whole
    compound, the end of a path, a name held together by - and _ (such as a UUID), and a version number.
    """
    start, end = words[i]
    if end - start <= MAX_SPLIT_LENGTH and (humps := [m.start() for m in _HUMP.finditer(classes, start + 1, end)]):
        yield from ((a, b) for a, b in zip([start, *humps], [*humps, end], strict=True) if b - a > 1)
    if classes.endswith("__", 0, start) and classes.startswith("__", end):
        yield start - 2, end + 2
    if i == len(words) - 1:
        if suffix := _SUFFIX.match(classes, end):
            yield start, suffix.end()
        return
    stops, last = [words[i + 1][1]], words[-1][1]
    if i == 0 or (classes[start - 1] == "/" and last - start <= MAX_TAIL_LENGTH):
        stops.append(last)
    if (i == 0 or classes[start - 1] not in "-_") and (name := _NAME.match(classes, start)):
        stops.append(name.end())
    joined = [(start, stop) for stop in stops if not _PROSE.fullmatch(classes, start, stop)]
    digits = start + len(classes[start:end].rstrip("0"))
    if version := _VERSION.match(classes, digits):
        joined.append(version.span())
    yield from dict.fromkeys(joined)


def forms(text: str) -> list[str]:
    return [text[start:end] for start, end, _, _ in spans(text)]


class TokenBuffer:
    """The forms of many texts, each distinct one held once."""

    def __init__(self) -> None:
        self._ids: dict[str, int] = {}
        self._tokens = array("I")

    def add(self, doc: int, text: str) -> None:
        ids = self._ids
        for start, end, position, primary in spans(text):
            self._tokens.extend((ids.setdefault(text[start:end], len(ids)), doc, position << 1 | primary))

    def discard(self, doc: int) -> None:
        """Drop the tokens of the newest document, if it is `doc`."""
        while self._tokens and self._tokens[-2] == doc:
            del self._tokens[-3:]

    def forms(self) -> list[str]:
        return list(self._ids)

    def tokens(self) -> U32:
        """A row for each token: form, document, position << 1 | primary."""
        return np.array(self._tokens, np.uint32).reshape(-1, 3)


def count_words(tokens: U32, form_terms: Sequence[str], doc_count: int) -> U32:
    """How many primary tokens each document has, leaving out forms whose term is empty."""
    counted = np.array(list(map(bool, form_terms)), bool)[tokens[:, 0]] & (tokens[:, 2] & 1 == 1)
    return np.bincount(tokens[counted, 1], minlength=doc_count).astype(np.uint32)


def rank(terms: Sequence[str]) -> tuple[bytes, U32, NDArray[np.int32]]:
    """The distinct terms in order, as UTF-8 with offsets, and the place of each given term there. Empty is -1."""
    ordered = sorted(set(terms) - {""})
    places = {term: place for place, term in enumerate(ordered)} | {"": -1}
    encoded = [term.encode("utf-8", "surrogatepass") for term in ordered]
    offsets = np.cumsum([0, *map(len, encoded)]).astype(np.uint32)
    return b"".join(encoded), offsets, np.array([places[term] for term in terms], np.int32)


def invert(tokens: U32, form_terms: NDArray[np.int32], term_count: int) -> tuple[U32, U32, U32, U32]:
    """Group tokens by term, keeping their order: each term's first posting, documents, frequencies and positions."""
    terms = form_terms[tokens[:, 0]]
    order = np.argsort(terms, kind="stable")[np.count_nonzero(terms < 0) :]
    terms, docs = terms[order], tokens[order, 1]
    begins = np.ones(len(order), bool)
    begins[1:] = (terms[1:] != terms[:-1]) | (docs[1:] != docs[:-1])
    firsts = np.flatnonzero(begins)
    starts = np.searchsorted(terms[firsts], np.arange(term_count + 1)).astype(np.uint32)
    return starts, docs[firsts], np.diff(firsts, append=len(order)).astype(np.uint32), tokens[order, 2] >> np.uint32(1)
