"""Counts tokens roughly as BERT's word pieces do, with no model and no loop over words."""

from __future__ import annotations

_TOKEN = b"A"
_MAX_TOKEN_CHARACTERS = 48  # what `_mark_tokens` leaves between two marks is shorter


def _character_class(character: str) -> str:
    if character.isalpha():
        return "a"
    if character.isdigit():
        return "0"
    if character.isspace():
        return " "
    return "?" if character == "?" else "-"


_CLASSES = "".join(_character_class(chr(code)) for code in range(256)).encode()
_SIGNS_TO_TOKENS = bytes.maketrans(b"?-0", _TOKEN * 3)


def _mark_tokens(latin: bytes) -> bytes:
    """As many bytes as were given, with `_TOKEN` wherever a token starts."""
    marks = latin.translate(_CLASSES).title()  # each word starts one,
    marks = marks.replace(b"aaaaaaa", b"aaaaaaA")  # a long word more,
    marks = marks.replace(b"00", b"A.")  # and digits go in pairs.
    # A model spends a token on each dash of a ruler or table border, but they should not crowd out the words.
    marks = marks.replace(b"-" * 8, b"A.......")
    marks = marks.replace(b" " * 32, b" " * 31 + _TOKEN)  # bounds the length of a passage
    return marks.translate(_SIGNS_TO_TOKENS)


class TokenMap:
    """Where the tokens of one text start."""

    def __init__(self, text: str) -> None:
        # Each character beyond Latin-1 becomes "?" and so one token, which is what BERT makes of other scripts.
        self._marks = _mark_tokens(text.encode("latin-1", "replace"))

    def count(self, start: int, end: int) -> int:
        return self._marks.count(_TOKEN, start, end)

    def skip(self, start: int, tokens: int, end: int) -> int:
        """The offset of the token that comes `tokens` after the first one from `start`, or else `end`."""
        window = self._marks[start : min(end, start + (tokens + 1) * _MAX_TOKEN_CHARACTERS)]
        found = window.replace(_TOKEN, b".", tokens).find(_TOKEN)
        return start + found if found >= 0 else end


def estimate_tokens(text: str) -> int:
    """About how many tokens an embedding model makes of the text."""
    return TokenMap(text).count(0, len(text))
