"""Goes through a paper's tokens and writes down what would be printed."""

from __future__ import annotations

import re
import unicodedata

from bethink.readers.decoding import DecodedText
from bethink.readers.document import Document
from bethink.readers.extraction import CELL, LINE, PARAGRAPH, SPACE, Extraction
from bethink.readers.inline import link_suffix
from bethink.readers.metadata import clean_name, parse_date
from bethink.readers.tex import vocabulary
from bethink.readers.tex.macros import Macros
from bethink.readers.tex.tokens import Token, TokenStream, spelled

_BEGIN_DOCUMENT = re.compile(r"^[^%\n]*\\begin *\{document\}", re.MULTILINE)
_DOCUMENT_CLASS = re.compile(r"^[ \t]*\\document(?:class|style)", re.MULTILINE)
_CITATION = re.compile(r"(?:paren|text|auto|foot)?[cC]ite[a-z]*")


class Interpreter:
    def __init__(self, file: DecodedText) -> None:
        self._stream = TokenStream(file.text)
        self._macros = Macros(self._stream, len(file.text))
        self._out = Extraction(file)
        # A file that another includes has no preamble.
        self._in_preamble = bool(_DOCUMENT_CLASS.search(file.text) and _BEGIN_DOCUMENT.search(file.text))
        self._in_math = False
        self._fields: dict[str, str] = {}  # the title, date and so on
        self._open_fields: list[int] = []  # where each starts in the output

    def run(self) -> Document:
        for token in self._stream:
            match token.kind:
                case "command":
                    self._command(token, token.text[1:])
                case "sign":
                    self._sign(token)
                case "space":
                    self._out.gap(SPACE)
                case "paragraph":
                    self._in_math = False  # a formula cannot hold one, so a stray $ does no harm beyond it
                    self._out.gap(PARAGRAPH)
                case "listing":
                    self._out.gap(PARAGRAPH)
                    self._write(token.text.rstrip(), token._replace(end=token.start + len(token.text.rstrip())))
                    self._out.gap(PARAGRAPH)
                case "link":
                    words = self._stream.argument()
                    suffix = link_suffix(spelled(words), token.text.replace("\\", ""))
                    self._stream.push(*words, token._replace(kind="text", text=suffix))
                case "end of heading":
                    self._out.end_heading()
                case "end of field":
                    self._end_field(token.text)
                case _:
                    self._write(token.text, token)
        return self._out.document(clean_name(self._fields.get("title")), parse_date(self._fields.get("date")))

    def _write(self, text: str, token: Token) -> None:
        if self._open_fields or not self._in_preamble:
            self._out.add(text, token.start, token.end)

    def _sign(self, token: Token) -> None:
        if token.text in ("$", "$$"):
            self._in_math = not self._in_math
        elif token.text in ("~", "&"):
            self._out.gap(CELL if token.text == "&" and not self._in_math else SPACE)
        elif token.text not in "{}":
            self._write(token.text if self._in_math else vocabulary.SIGNS.get(token.text, token.text), token)

    def _command(self, token: Token, name: str) -> None:
        if name == "\\" or (name.isalpha() and not self._in_math):
            self._stream.take("sign", "*")
        self._out.gap(vocabulary.GAPS.get(name, ""))
        if name in ("\\", "tabularnewline"):
            self._out.end_row()
        if name in ("begin", "end"):
            environment = spelled(self._stream.argument())
            self._begin(environment) if name == "begin" else self._end(environment)
        elif name in ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand"):
            self._macros.read_newcommand()
        elif name in ("def", "gdef", "edef", "xdef"):
            self._macros.read_def()
        elif name in vocabulary.SECTIONS and not self._in_preamble:
            self._out.begin_heading(vocabulary.SECTIONS[name])
            self._stream.push(*self._text_argument(), token._replace(kind="end of heading"))
        elif name in vocabulary.FRONT_MATTER:
            self._begin_field()
            self._stream.push(*self._text_argument(), token._replace(kind="end of field", text=name))
        elif name in vocabulary.HIDDEN_ARGUMENTS:
            self._stream.skip(vocabulary.HIDDEN_ARGUMENTS[name])
        elif not self._macros.expand(token):
            self._inline_command(token, name)

    def _inline_command(self, token: Token, name: str) -> None:
        def text(characters: str) -> Token:
            return token._replace(kind="text", text=characters)

        if name in "([])":
            self._in_math = name in "(["
        elif name in vocabulary.ACCENTS:
            self._accent(token, vocabulary.ACCENTS[name])
        elif name in ("footnote", "footnotetext", "thanks"):
            self._out.gap(SPACE)
            self._stream.push(text("("), *self._text_argument(), text(")"))
        elif _CITATION.fullmatch(name):
            self._out.gap(SPACE)
            self._stream.push(text("["), *self._text_argument(), text("]"))
        elif name in ("frac", "dfrac", "tfrac"):
            above, below = (
                part if spelled(part).lstrip("\\").isalnum() else [text("("), *part, text(")")]
                for part in (self._stream.argument(), self._stream.argument())
            )
            self._stream.push(*above, text("/"), *below)
        elif name == "sqrt":
            degree, radicand = spelled(self._stream.option() or []), self._stream.argument()
            self._stream.push(text("(" if degree else "√("), *radicand, text(f")^(1/{degree})" if degree else ")"))
        elif name == "texorpdfstring":
            self._stream.argument()
        elif name == "item":
            if label := self._stream.option():
                self._stream.push(*label, token._replace(kind="space"))
        elif (symbol := vocabulary.symbol(name)) is not None:
            self._write(symbol, token)
            if len(symbol) == 1 and symbol.isalpha() and not self._in_math:
                self._stream.take("space")  # it only ends the command, as in "Stra\ss e"
        elif name == "\\" or (name.isalpha() and not self._in_math):
            self._stream.option()

    def _text_argument(self) -> list[Token]:
        self._stream.take("space")
        self._stream.skip("[[")
        return self._stream.argument()

    def _accent(self, token: Token, mark: str) -> None:
        argument = self._stream.argument()
        letter = spelled(argument).lstrip("\\")  # \i is an i without its dot
        if letter:
            whole = token._replace(end=max(token.end, argument[-1].end))
            self._write(unicodedata.normalize("NFC", letter[0] + mark + letter[1:]), whole)
        elif not token.text[1].isalpha():
            self._write(token.text[1], token)

    def _begin(self, environment: str) -> None:
        plain = environment.rstrip("*")
        arguments = vocabulary.ENVIRONMENT_ARGUMENTS
        self._stream.skip(arguments.get(environment) or arguments.get(plain, ""))
        self._set_apart(plain)
        if plain == "document":
            self._in_preamble = False
        elif plain == "abstract":
            self._begin_field()
        elif plain in vocabulary.TABLES:
            self._out.begin_table()
        elif plain in vocabulary.DISPLAYED_MATH:
            self._in_math = True
        elif plain in vocabulary.DRAWINGS:
            for token in self._stream:
                if token.text == "\\end" and spelled(self._stream.argument()) == environment:
                    break

    def _end(self, environment: str) -> None:
        plain = environment.rstrip("*")
        self._set_apart(plain)
        if plain == "abstract":
            self._end_field(plain)
        elif plain in vocabulary.TABLES:
            self._out.end_table()
        elif plain in vocabulary.DISPLAYED_MATH:
            self._in_math = False

    def _set_apart(self, environment: str) -> None:
        if environment in vocabulary.WITHIN_MATH:
            self._out.gap(SPACE)
        else:
            self._out.gap(LINE if environment in vocabulary.DISPLAYED_MATH else PARAGRAPH)

    def _begin_field(self) -> None:
        self._out.gap(PARAGRAPH)
        self._open_fields.append(self._out.length)

    def _end_field(self, name: str) -> None:
        self._out.gap(PARAGRAPH)
        if self._open_fields:
            self._fields.setdefault(name, self._out.text_from(self._open_fields.pop()))
