"""The commonest queries, read without the parser, which would take as long as running them. None: it needs parsing."""

import re
from functools import lru_cache
from itertools import repeat
from typing import Literal

from bethink.lexical._analyzer import REMEMBERED_FORMS, Analyzer
from bethink.lexical._characters import MAX_FORM_LENGTH
from bethink.lexical._lexer import OPERATORS

Joint = Literal["OR", "AND", "PHRASE"]

_WORD = re.compile("[A-Z]?[a-z0-9]*")  # No syntax, and no capital that could begin a part: it is one term.


def plain_terms(text: str, analyzer: Analyzer) -> tuple[list[str], Joint] | None:
    """The terms of `one two three`, or of `"one two"` and `one AND two` if no word is a stop word."""
    joint: Joint
    if text[:1] == '"' == text[-1]:
        joint, words = "PHRASE", text[1:-1].split(" ")
    elif " AND " in text:
        joint, words = "AND", text.split(" AND ")
    else:
        joint, words = "OR", text.split(" ")
    try:
        terms = list(filter(None, map(_term, repeat(analyzer), words)))
    except ValueError:
        return None
    return (terms, joint) if (terms if joint == "OR" else len(terms) == len(words) > 1) else None


@lru_cache(REMEMBERED_FORMS)
def _term(analyzer: Analyzer, word: str) -> str:
    if len(word) > MAX_FORM_LENGTH or word.lower() in OPERATORS or not _WORD.fullmatch(word):
        raise ValueError(word)
    return analyzer.normalize([word])[0]
