"""The macros that a paper defines for itself: its product's name, its own kind of section."""

from __future__ import annotations

import re
from typing import NamedTuple

from bethink.readers.tex.tokens import Token, TokenStream, spelled

# A macro may call itself, or double at each step.
_MAX_DEPTH = 8
_TOKENS_PER_CHARACTER = 5


class _Macro(NamedTuple):
    body: list[Token]
    parameters: int
    default: list[Token] | None  # of the first parameter, which it makes optional


class Macros:
    def __init__(self, stream: TokenStream, file_length: int) -> None:
        self._stream = stream
        self._defined: dict[str, _Macro] = {}
        self._tokens_left = _TOKENS_PER_CHARACTER * file_length + 10_000

    def read_newcommand(self) -> None:
        name = spelled(self._stream.argument())
        self._stream.take("space")
        count = spelled(self._stream.option() or [])
        default = self._stream.option()
        self._define(name, int(count) if count in tuple("123456789") else 0, default)

    def read_def(self) -> None:
        name, count = spelled(self._stream.argument()), 0
        while self._stream.take("parameter"):
            count += 1
        self._define(name, count, None)

    def _define(self, name: str, parameters: int, default: list[Token] | None) -> None:
        body = self._stream.argument()
        # One that calls LaTeX's insides (\@name) may take arguments unseen. Left unknown, those are read as text.
        if parameters or not any(token.kind == "command" and re.search(r"@\w", token.text) for token in body):
            self._defined[name] = _Macro(body, parameters, default)

    def expand(self, call: Token) -> bool:
        """Puts the macro's meaning in front of the stream. Its own words are placed at the call."""
        macro = self._defined.get(call.text)
        if macro is None or call.depth >= _MAX_DEPTH or self._tokens_left <= 0:
            return False
        arguments = []
        if macro.default is not None:
            given = self._stream.option()
            arguments.append([_at(call, token) for token in macro.default] if given is None else given)
        arguments += [self._stream.argument() for _ in range(len(arguments), macro.parameters)]
        meaning = []
        for token in macro.body:
            if token.kind == "parameter" and int(token.text[1]) <= len(arguments):
                meaning += arguments[int(token.text[1]) - 1]
            else:
                meaning.append(_at(call, token))
        self._tokens_left -= len(meaning) + 1
        self._stream.push(*meaning)
        return True


def _at(call: Token, token: Token) -> Token:
    return token._replace(start=call.start, end=call.end, depth=call.depth + 1)
