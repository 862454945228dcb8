"""Where to cut one section of a text so that each part fits a passage."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from zlib import crc32

from bethink.ingest.tokens import TokenMap

Span = tuple[int, int]

_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n\s*+")
_NOT_SPACE = re.compile(r"\S")
_ABBREVIATIONS = ("[A-Z]", r"e\.g", r"i\.e", "Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Fig", "Eq", "No", "vs", "cf", "al")
_FULL_STOP = r"\." + "".join(rf"(?<!\b{word}\.)" for word in _ABBREVIATIONS) + r"(?<!\n\d\.)"
_CLOSERS = r"""["'”’»)\]*_」』）]*+"""
_STOP = rf"(?:{_FULL_STOP}|!|\?|…|؟|।){_CLOSERS}\s++"
_LIST_ITEM = r"\n[ \t]*+(?=[-*+•] |\d{1,3}[.)] |\|)"
_SENTENCE = rf"{_STOP}(?![a-z])|[。！？．](?![。！？．\d]){_CLOSERS}\s*+|{_LIST_ITEM}"
_SENTENCE_END = re.compile(f"{_PARAGRAPH_BREAK.pattern}|{_SENTENCE}")
# Each ends where the next part would start. The best kind comes first.
_BREAKS = tuple(map(re.compile, (_SENTENCE, _STOP, r"\n\s*+", r"[,;:]\s++|[，、；：]\s*+", r"\s++", r"[^\w\s]")))
_SENTENCE_OR_LINE = _BREAKS[:3]

# Even parts all move when one of them is edited, so a longer paragraph is first cut where its content says.
_MOST_PARTS_EVENED = 3
# Cutting takes up to a hundred bytes for each character, so a longer section is cut a stretch at a time.
_STRETCH_CHARACTERS = 1_000_000


def split_sentences(text: str) -> list[str]:
    """Sentences, list items and table rows, without the space around them."""
    cuts = [0, *(match.end() for match in _SENTENCE_END.finditer(text)), len(text)]
    return [part for start, end in pairwise(cuts) if (part := text[start:end].strip())]


class Splitter:
    """Cuts spans of one text, which are asked for in order."""

    def __init__(self, text: str, size: int, overlap: int) -> None:
        self._text, self._size, self._overlap = text, size, overlap
        self._open(0, 0)

    def count(self, start: int, end: int) -> int:
        return self._over(start, end).count(start - self._low, end - self._low)

    def split(self, start: int, body: int, end: int) -> Iterator[Span]:
        """Spans with no space at either end. What lies between `start` and `body` stays with the words after it."""
        while start < end:
            pause = self._pause(start, end)
            window, low = self._over(start, pause), self._low
            for first, last in window.split(start - low, min(max(body, start), pause) - low, pause - low):
                yield low + first, low + last
            start = pause

    def _pause(self, start: int, end: int) -> int:
        latest = start + _STRETCH_CHARACTERS
        if end - latest < _STRETCH_CHARACTERS // 2:
            return end
        matches = (pattern.search(self._text, latest - 10_000, latest) for pattern in (_PARAGRAPH_BREAK, *_BREAKS))
        return next((match.end() for match in matches if match), latest)

    def _over(self, start: int, end: int) -> _Window:
        if start < self._low or end > self._high:
            self._open(start, end)
        return self._window

    def _open(self, start: int, end: int) -> None:
        self._low, self._high = start, max(end, start + 2 * _STRETCH_CHARACTERS)
        self._window = _Window(self._text[self._low : self._high], self._size, self._overlap)


class _Window:
    """A part of the text whose tokens have been counted."""

    def __init__(self, text: str, size: int, overlap: int) -> None:
        self._text, self._size, self._overlap = text, size, overlap
        self._tokens = TokenMap(text)
        self.count = self._tokens.count

    def split(self, start: int, body: int, end: int) -> Iterator[Span]:
        if self.count(start, end) <= self._size:
            yield from self._trimmed(start, end)
            return
        first_word = _NOT_SPACE.search(self._text, body, end)
        body = first_word.start() if first_word else start
        breaks = [match.end() for match in _PARAGRAPH_BREAK.finditer(self._text, body, end)]
        for low, high, tokens in self._pack([start, *breaks, end], self._size):
            if tokens <= self._size:
                yield from self._trimmed(low, high)
            else:
                yield from self._split_paragraph(low, body, high, tokens)

    def _trimmed(self, start: int, end: int) -> list[Span]:
        part = self._text[start:end].rstrip()
        end = start + len(part)
        return [(end - len(part.lstrip()), end)] if part else []

    def _pack(self, cuts: list[int], size: int) -> list[tuple[int, int, int]]:
        """Drops cuts until no two neighbouring pieces fit in `size` together; gives each piece with its tokens.

        Filling from the left would let one edit move every later cut. Here the cuts are tried in an order that
        comes from a hash of the text at each, so an edit is felt only a piece or two away.
        """
        text, last = self._text, len(cuts) - 1
        tokens_before = [0, *accumulate(map(self.count, cuts, cuts[1:]))]
        # A paragraph that ends in a colon introduces a list or some code, so the cut after it is dropped first.
        order = [
            0 if text.find(":\n\n", max(cut - 12, 0), cut) >= 0 else crc32(text[max(cut - 40, 0) : cut + 80].encode())
            for cut in cuts
        ]
        previous, following = list(range(-1, last)), list(range(1, last + 2))
        for index in sorted(range(1, last), key=order.__getitem__):
            left, right = previous[index], following[index]
            if tokens_before[right] - tokens_before[left] <= size:
                following[left], previous[right] = right, left
        pieces, index = [], 0
        while index < last:
            right = following[index]
            pieces.append((cuts[index], cuts[right], tokens_before[right] - tokens_before[index]))
            index = right
        return pieces

    def _split_paragraph(self, start: int, body: int, end: int, tokens: int) -> Iterator[Span]:
        stretch = 2 * (self._size - self._overlap)
        starts = [start]
        if tokens > _MOST_PARTS_EVENED * self._size:
            pieces = self._pack(self._sentence_cuts(start, max(start, body), end, stretch), stretch)
            least = self._size // 4  # a smaller piece stays with its neighbour
            starts += [low for low, _, count in pieces[1 + (pieces[0][2] < least) :] if count >= least]
        for low, high in pairwise([*starts, end]):
            start = self._overlap_start(start, low, _SENTENCE_OR_LINE)
            yield from self._split_evenly(start, body, high)

    def _sentence_cuts(self, start: int, body: int, end: int, stretch: int) -> list[int]:
        """The starts of sentences, and of lines where no sentence ends for a long while."""
        cuts = [start, end]
        for pattern in _SENTENCE_OR_LINE:
            finer = [start]
            for low, high in pairwise(cuts):
                if high - low > stretch and self.count(low, high) > stretch:
                    matches = pattern.finditer(self._text, max(low, body), high)
                    finer += [match.end() for match in matches if match.end() < high]
                finer.append(high)
            cuts = finer
        return cuts

    def _split_evenly(self, start: int, body: int, end: int) -> Iterator[Span]:
        size, overlap, skip = self._size, self._overlap, self._tokens.skip
        least = size // 8
        left, done = self.count(start, end), start
        while left > size:
            parts = -(-(left - overlap) // (size - overlap))
            ideal = skip(start, overlap + (left - overlap) // parts, end)
            latest = skip(start, min(size, left - least), end)
            earliest = skip(max(done, body if body < latest else start), least, latest)
            cut, pattern = self._best_cut(earliest, max(ideal, earliest), latest, end)
            yield from self._trimmed(start, cut)
            resume = self._overlap_start(start, cut, (pattern,) if pattern in _SENTENCE_OR_LINE else _BREAKS)
            left -= self.count(start, resume)
            start, done = resume, cut
        yield from self._trimmed(start, end)

    def _best_cut(self, earliest: int, ideal: int, latest: int, end: int) -> tuple[int, re.Pattern[str] | None]:
        for pattern in _BREAKS:
            # One character more, for the patterns that look ahead.
            matches = pattern.finditer(self._text, earliest, min(latest + 1, end))
            if cuts := [match.end() for match in matches if match.end() <= latest]:
                return min(cuts, key=lambda cut: abs(cut - ideal)), pattern
        return ideal, None

    def _overlap_start(self, start: int, cut: int, patterns: tuple[re.Pattern[str], ...]) -> int:
        """Where the part after `cut` starts: as many whole sentences, lines or words back as the overlap allows."""
        spare = self.count(start, cut) - self._overlap
        if spare <= 0 or not self._overlap:
            return cut
        start = max(start, cut - 64 * self._overlap)
        earliest = self._tokens.skip(start, self.count(start, cut) - self._overlap, cut)
        for pattern in patterns:
            for match in pattern.finditer(self._text, max(start, earliest - 8), cut):
                if earliest <= match.end() < cut:
                    return match.end()
        return cut
