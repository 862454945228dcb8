"""Which languages a text is in. Code and English are told apart from the rest before anything is loaded."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

from bethink.core.vocabulary import EVERYDAY
from bethink.languages.table import LANGUAGES, SCRIPTS

_ENGLISH_MARKS = (" the ", " and ", " with ", " that ", " you ", " this ", "The ")
_CHARACTERS_FOR_A_MARK = 150
_SHORT = 100  # characters. The identifier often errs below this, and between related languages up to thrice this.
_LEAST_PERCENT = 15
_LEAST_PROSE = 0.3
_WORDS_OF_A_SENTENCE = 10
_WORDS_FOR_A_SIGN = 6
_COMMON = ("de", "es", "fr", "tr")
_RELATED = (("es", "pt", "it", "ca"), ("da", "no", "sv"), ("de", "nl"), ("fi", "et"))
_NEAREST = {"gl": "pt", "oc": "fr", "co": "it", "lb": "de", "af": "nl", "fy": "nl", "nn": "no", "az": "tr", "tk": "tr"}
_NEAREST |= {"sk": "cs", "hr": "sr", "bs": "sr", "mk": "bg", "be": "uk"}
_ENGLISH_OR_CODE = frozenset(("en", "sco", "ie", "ia", "la", "eo", "vo", "zzp"))  # as the identifier names them
_LITTLE_WORDS = {
    code: frozenset(words.split())
    for code, words in {
        "de": "der das dem ein eine einen und ist sind nicht mit von vom zum zur bei auf aus nach wir ich muss",
        "es": "de el la los las un una unos unas que por para con es",
        "fr": "de le la les des du un une et est sont pour avec dans sur pas au aux nous vous ils",
        "it": "di il la le gli della delle dei una che sono",
        "nl": "de het een van voor niet zijn",
        "pt": "de da das dos uma que para em",
        "tr": "bir ve bu ile",
    }.items()
}
_ALL_LITTLE_WORDS = frozenset().union(*_LITTLE_WORDS.values())

_LETTER = r"[^\W\d_]"
_ACCENTED = re.compile("[À-ÖØ-öø-ɏ\u0300-\u036f\u1e00-\u1eff]")
_OTHER_SCRIPT = re.compile("[\u0370-\u1dff\u3040-\u9fff\uac00-\ud7a3]")
# Formulas have short runs of Greek letters.
_SCRIPT_WORD = {code: re.compile(f"[{letters}]{{{4 if code == 'el' else 2}}}") for code, letters in SCRIPTS.items()}
_CODE_SPAN = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_CODE_START = re.compile(r"\s*+(?:\$|import|from|def|class) ")
# The end of a statement, a call, an assignment or an option. A pattern that begins with a set is found much sooner.
_CODE_SIGN = re.compile(
    r"[{};(=-](?:(?<=[{};])\s*$|(?<=\w\()\S*[)\"',]|(?:(?<=\s=)|(?<=\s[-+:=!]=))\s|(?<=\s-)-?[a-z])"
)
_WORD = rf"{_LETTER}+(?:[-'’]{_LETTER}+)*"
_PLAIN_WORD = re.compile(rf"[*\[(\"“„«¿¡]*({_WORD})[*\])\"”“».,:;!?…]*")
_CODE_WORD = re.compile(r"(?:[A-Za-z]_|_[A-Za-z]|[a-z]\.[a-z]{2}|\w[(\[]|\s[<>]+\s)\S*")
_ELISION = re.compile(r"(?:[dlj]|qu)['’]")
_CAPITALS = re.compile("[A-Z][-'A-Z]")
_HUMP = re.compile("[a-z][A-Z]")


class Languages(NamedTuple):
    """Codes of the table's languages."""

    likely: tuple[str, ...] = ()
    possible: tuple[str, ...] = ()  # besides, if the text is too short to tell


def languages_of(text: str) -> Languages:
    """Nothing for English and for code."""
    if text.isascii():
        return Languages() if _is_plainly_english(text) else _in_latin_letters(_prose(text), len(text))
    scripts = [code for code, word in _SCRIPT_WORD.items() if word.search(text)] if _OTHER_SCRIPT.search(text) else []
    likely, is_english = list(scripts), _is_plainly_english(text)
    prose = _prose(text) if scripts or not is_english else ""
    if scripts:  # A script's commonest language stands in for the others that use it.
        likely += [code for code in _identified(prose) if code in LANGUAGES and LANGUAGES[code].script]
    latin = Languages()
    if not is_english:
        words = filterfalse(_OTHER_SCRIPT.search, prose.split())
        latin = _in_latin_letters(" ".join(words), len(text))
    if not any(latin) and _ACCENTED.search(text):  # a foreign line in an English text
        latin = _in_latin_letters(_prose("\n".join(filter(_ACCENTED.search, _CODE_SPAN.sub("", text).splitlines()))))
    return Languages(tuple(dict.fromkeys([*likely, *latin.likely])), latin.possible)


def is_mostly_foreign(text: str) -> bool:
    """Whether its prose is not English, be its language in the table or not."""
    if _is_plainly_english(text):
        return False
    prose = _prose(text)
    if 2 * len(_OTHER_SCRIPT.findall(text)) > len(re.findall("[A-Za-z]", text)):
        return True
    if len(prose) < _SHORT:
        return bool(_in_latin_letters(prose, len(text)).likely)
    return _identified(prose)[:1] not in ([], ["en"])


def _is_plainly_english(text: str) -> bool:
    marks = 0
    for mark in _ENGLISH_MARKS:  # The first is mostly enough.
        marks += text.count(mark)
        if marks * _CHARACTERS_FOR_A_MARK >= len(text):
            return True
    return False


def _prose(text: str) -> str:
    """The plain words of the lines that are not code."""
    lines = unicodedata.normalize("NFC", _CODE_SPAN.sub(" ", text)).splitlines()
    return " ".join(chain.from_iterable(map(_plain_words, filter(None, lines))))


def _plain_words(line: str) -> list[str]:
    """None if the line looks like code, or has more identifiers than words."""
    pieces = line.split()
    words = [*filter(None, map(_plain_word, pieces))]
    count = len(words)
    if not count or (
        count < _WORDS_OF_A_SENTENCE and (_CODE_SIGN.search(line, 0, 500) or _CODE_START.match(line, 0, 500))
    ):
        return []
    # Only the other pieces can be identifiers.
    return words if count > 2 * (len(pieces) - count) or count > 2 * len(_CODE_WORD.findall(line)) else []


@lru_cache(maxsize=20_000)
def _plain_word(piece: str) -> str | None:
    """The word without the punctuation around it."""
    match = _PLAIN_WORD.fullmatch(piece)
    return match[1] if match and not _HUMP.search(match[1]) else None


def _in_latin_letters(prose: str, among: int = 0) -> Languages:
    """`among` is the length of the whole text. A few words in much else are names or keywords."""
    if not prose or (prose.isascii() and len(prose) < min(_SHORT, among * _LEAST_PROSE)):
        return Languages()
    # Acronyms such as ES and IL are no articles.
    words = (prose if prose.isupper() else _without_acronyms(prose)).lower().split()
    if 2 * sum(map(EVERYDAY.__contains__, words)) >= len(words) > 0 and prose.isascii():
        return Languages()
    found = _identified(prose)
    likely = tuple(code for code in found if code in LANGUAGES and not LANGUAGES[code].script)
    possible = [code for family in _RELATED if not set(family).isdisjoint(likely) for code in family]
    if found and len(prose) >= _SHORT:
        possible *= len(prose) < 3 * _SHORT
    elif (likely and found[0] != "en") or _has_foreign_signs(words, found):
        possible += [*_COMMON, *(code for code, own in _LITTLE_WORDS.items() if not own.isdisjoint(words))]
    else:
        return Languages()
    return Languages(likely, tuple(code for code in dict.fromkeys(possible) if code not in likely))


def _without_acronyms(prose: str) -> str:
    if prose.isascii() and not _CAPITALS.search(prose):
        return prose
    return " ".join([word for word in prose.split() if not word.isupper() or len(word) == 1])


def _has_foreign_signs(words: list[str], found: list[str]) -> bool:
    """The identifier calls a short text English when it is in doubt."""
    signs = sum(word in _ALL_LITTLE_WORDS or bool(_ACCENTED.search(word) or _ELISION.match(word)) for word in words)
    signs += len(words) > 1 and not _ENGLISH_OR_CODE.issuperset(found[:1])
    english = sum(word in EVERYDAY and (len(word) > 2 or word == "of") for word in words)
    return signs > english and signs * _WORDS_FOR_A_SIGN >= len(words)


def _identified(prose: str) -> list[str]:
    """The commonest first."""
    try:
        import pycld2
    except ImportError:  # It has no wheels for the newest Pythons. There, accents and scripts are all that tells.
        return []
    try:
        found = pycld2.detect(prose, isPlainText=True, bestEffort=True)[2]
    except pycld2.error:  # It refuses some characters.
        return []
    codes = [_NEAREST.get(code, code) for _, code, percent, _ in found if code != "un" and percent >= _LEAST_PERCENT]
    return list(dict.fromkeys(codes))
