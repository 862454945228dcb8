"""The tokens of the query language."""

import re
from enum import Enum
from typing import NamedTuple

from bethink.core.errors import InvalidRequestError
from bethink.lexical._errors import QuerySyntaxError


class TokenKind(Enum):
    WORD = "WORD"
    PHRASE = "PHRASE"
    PREFIX = "PREFIX"
    COLON = "COLON"
    AND = "AND"
    OR = "OR"
    NOT = "NOT"
    MINUS = "MINUS"
    LPAREN = "LPAREN"
    RPAREN = "RPAREN"
    EOF = "EOF"


class QueryToken(NamedTuple):
    """`source[start:end]`. The text of a phrase is unquoted and unescaped, and that of a prefix has no star."""

    kind: TokenKind
    text: str
    start: int
    end: int


OPERATORS = {"and": TokenKind.AND, "or": TokenKind.OR, "not": TokenKind.NOT}

_SIGNS = {":": TokenKind.COLON, "-": TokenKind.MINUS, "(": TokenKind.LPAREN, ")": TokenKind.RPAREN}
_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[":()]|-(?=[^\s)])|[^\s":()]+', re.DOTALL)
_ESCAPE = re.compile(r'\\(["\\])')


def lex(text: str) -> list[QueryToken]:
    """The tokens of a query; the last is EOF."""
    if not isinstance(text, str):
        raise InvalidRequestError(f"a query is a string, not {type(text).__name__}")
    return [*map(_token, _TOKEN.finditer(text)), QueryToken(TokenKind.EOF, "", len(text), len(text))]


def _token(match: re.Match[str]) -> QueryToken:
    text, (start, end) = match.group(), match.span()
    if text == '"':
        raise QuerySyntaxError("this phrase has no closing quote", start, match.string)
    if text[0] == '"':
        return QueryToken(TokenKind.PHRASE, _ESCAPE.sub(r"\1", text[1:-1]), start, end)
    if text in _SIGNS and (text != "-" or match.string[end : end + 1].strip(")").strip()):
        return QueryToken(_SIGNS[text], text, start, end)
    star = text.find("*")
    if star < 0:
        return QueryToken(OPERATORS.get(text.lower(), TokenKind.WORD), text, start, end)
    if star == 0 or star < len(text) - 1:
        raise QuerySyntaxError("* may only end a non-empty word", start + star, match.string)
    return QueryToken(TokenKind.PREFIX, text[:-1], start, end)
