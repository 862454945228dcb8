"""What the scanners need to know about characters, and how forms are folded."""

import re
import unicodedata
from functools import cache

MAX_FORM_LENGTH = 255  # A longer word is indexed by its beginning.
MAX_TAIL_LENGTH = 64  # The ends of a path are indexed up to this length.
MAX_SPLIT_LENGTH = 64  # A longer run of mixed case is encoded data, not camelCase.

# Scripts that put no space between words, or, like Korean, none before particles.
_UNSPACED = {
    "han": "\u2e80-\u2fdf\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af",
    "kana": "\u3041-\u3096\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff\uff66-\uff9d",
    "hangul": "\u1100-\u115f\u3131-\u318e\uac00-\ud7a3",
    "southeast": "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff",
    "emoji": "\u2600-\u27bf\U0001f300-\U0001faff",
}
_PUNCTUATION = dict(zip("-.:_+#/\\@'’", "-.:_+#///''", strict=True))
# Soft hyphen, joiners, half-width voicing marks and skin tones belong to the character before them.
_ATTACHED = "\u00ad\u200c\u200d\u2060\uff9e\uff9f\U0001f3fb\U0001f3fc\U0001f3fd\U0001f3fe\U0001f3ff"
# Accents, Hebrew and Arabic vowel points, and invisible characters. Indic and kana marks spell words: they stay.
_IGNORED = (
    "[\u00ad\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u1ab0-\u1aff\u1dc0-\u1dff"
    "\u200c\u200d\u2060\u20d0-\u20ff\ufe00-\ufe0f\ufe20-\ufe2f\U0001f3fb-\U0001f3ff\U000e0100-\U000e01ef]"
)
_UNDECOMPOSABLE = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th", "ى": "ي"}
    | {chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)}
)

has_joint = re.compile(r"[-._:+#/\\@]").search
"""Whether a form or term is a whole identifier, not a word."""


def is_common_han(text: str) -> bool:
    """Whether all characters are from the main block of ideographs, which has no marks and nothing to fold."""
    return min(text) >= "\u4e00" and max(text) <= "\u9fff"


@cache
def _script_ranges() -> list[tuple[str, str, str]]:
    return [(name, spans[i], spans[i + 2]) for name, spans in _UNSPACED.items() for i in range(0, len(spans), 3)]


@cache
def unspaced_script(character: str) -> str | None:
    return next((name for name, first, last in _script_ranges() if first <= character <= last), None)


@cache
def character_class(character: str) -> str:
    """`a` letter, `A` capital, `0` digit, `m` mark, `h` unspaced script, one of `-.:_+#/'`, or a space."""
    if character in _PUNCTUATION:
        return _PUNCTUATION[character]
    category = unicodedata.category(character)
    if category[0] == "M" or character in _ATTACHED or "\u1160" <= character <= "\u11ff":
        return "m"
    if category[0] in "LNS" and not character.isascii() and unspaced_script(character):
        return "h"
    if category[0] == "L":
        return "A" if category in ("Lu", "Lt") else "a"
    return "0" if category[0] == "N" else " "


def fold_case(text: str) -> str:
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def fold(text: str) -> str:
    """Text without differences of case, accent or width."""
    if text.isascii():
        return text.lower()
    if is_common_han(text):
        return text
    bare = re.sub(_IGNORED, "", unicodedata.normalize("NFKD", fold_case(text)))
    return unicodedata.normalize("NFC", bare.translate(_UNDECOMPOSABLE))
