"""TeX's tokens, each with its place in the file, and the reading of a command's arguments from them.

A stream of tokens rather than a tree: real papers do not nest properly until their own macros are expanded.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bethink.core.errors import UnreadableFileError

_LENGTH = r"-?(?:\d++(?:\.\d++)?|\.\d++)(?:pt|em|ex|cm|mm|in|bp|pc|mu|fil+)\b"
_TOKEN = re.compile(
    rf"""(?P<ignored>%[^\n]*+(?:\n[ \t]*+(?!\n))?
            | \\begin\{{comment\}}.*?(?:\\end\{{comment\}}|\Z)
            | \\iffalse\b.*?(?:\\(?:fi|else)\b|(?=\\iffalse\b))
            | \\[a-z]*(?:skip|kern|indent|sep|width|height|margin)[ =]*+{_LENGTH}(?:[ ](?:plus|minus)[ ]?{_LENGTH})*+ )
      | \\begin\{{(?P<environment>(?:[Vv]erbatim|lstlisting|minted|alltt)\*?)\}}(?:\[[^\]]*+\])?(?:\{{\w++\}})?\n?
            (?P<listing>.*?)(?:\\end\{{(?P=environment)\}}|\Z)
      | \\(?:verb\*?|lstinline)(?P<delimiter>[^\w\s{{\[])(?P<code>[^\n]*?)(?P=delimiter)
      | \\(?:url|path|nolinkurl|lstinline)\{{(?P<address>[^{{}}\#\n][^{{}}\n]*+)\}}
      | \\href\{{(?P<link>[^{{}}\n]*+)\}}
      | (?P<command>\\(?:[a-zA-Z]++(?:@[a-zA-Z@]++)?|@[a-zA-Z@]++|.))
      | (?P<paragraph>[ \t]*+\n[ \t]*+\n\s*+)
      | (?P<space>\s++)
      | (?P<parameter>\#[1-9])
      | (?P<sign>---?|``|''|\$\$?|[{{}}\[\]&~*])
      | (?P<text>[^\\%\s{{}}\[\]$&~*\#`'-]++(?:[ ][^\\%\s{{}}\[\]$&~*\#`'-]++)*+|.)""",
    re.VERBOSE | re.DOTALL,
)
_MAX_OPTION_TOKENS = 400
# An argument is read again by each command around it, and by each before it whose brace never closes.
_READINGS_PER_CHARACTER = 10


class Token(NamedTuple):
    kind: str  # the name of a group in `_TOKEN`
    text: str
    start: int
    end: int
    depth: int = 0  # how many macros were expanded to get it

    def is_sign(self, sign: str) -> bool:
        return self.kind == "sign" and self.text == sign


def _scan(text: str) -> Iterator[Token]:
    for match in _TOKEN.finditer(text):
        kind = match.lastgroup or ""
        if kind != "ignored":
            yield Token(kind, match[kind], *match.span(kind))


def spelled(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens).strip()


class TokenStream:
    """Tokens to read, and to put back in front."""

    def __init__(self, text: str) -> None:
        self._scanned = _scan(text)
        self._put_back: list[Token] = []
        self._readings_left = _READINGS_PER_CHARACTER * len(text) + 20_000

    def __iter__(self) -> TokenStream:
        return self

    def __next__(self) -> Token:
        return self._put_back.pop() if self._put_back else next(self._scanned)

    def push(self, *tokens: Token) -> None:
        self._put_back += reversed(tokens)

    def take(self, kind: str, text: str | None = None) -> Token | None:
        """The next token, if it is of that kind."""
        token = next(self, None)
        if token and (token.kind != kind or text not in (None, token.text)):
            self.push(token)
            return None
        return token

    def argument(self) -> list[Token]:
        """What is in the next braces, or else the next character or command."""
        while self.take("space"):
            pass
        token = next(self, None)
        if token is None:
            return []
        if token.is_sign("{"):
            return self._until("}")
        if token.kind == "paragraph" or token.is_sign("}"):
            self.push(token)
            return []
        if token.kind == "text" and len(token.text) > 1:
            middle = token.start if token.depth else token.start + 1
            self.push(token._replace(text=token.text[1:], start=middle))
            token = token._replace(text=token.text[0], end=token.end if token.depth else middle)
        return [token]

    def option(self) -> list[Token] | None:
        """What is in the square brackets that come next, if any do."""
        return self._until("]", _MAX_OPTION_TOKENS) if self.take("sign", "[") else None

    def skip(self, signature: str) -> None:
        """Passes over arguments: `[` stands for an optional one, `{` for a required one."""
        for kind in signature:
            self.argument() if kind == "{" else self.option()

    def _until(self, closing: str, most: int | None = None) -> list[Token]:
        tokens: list[Token] = []
        depth = 0
        for token in self:
            self._readings_left -= 1
            if self._readings_left < 0:
                raise UnreadableFileError("too many of its braces are nested or never closed: see that it compiles")
            if not depth and token.is_sign(closing):
                return tokens
            depth += token.is_sign("{") - token.is_sign("}")
            tokens.append(token)
            if len(tokens) == most:
                break
        self.push(*tokens)  # it never closes, and must not take the rest of the file with it
        return []
