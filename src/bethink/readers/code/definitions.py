"""Finds where definitions start and end.

Pygments tells comments and strings from code. In what is left, a definition is known by how its first line looks, and
it ends where the indentation returns. That needs no grammar for each language, and copes with code that is broken.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, String

from bethink.readers.code.languages import is_configuration

_NAME = r"[^\W\d][\w$]*+"
_MODIFIERS = (
    r"(?:(?:export|default|declare|public|private|protected|internal|fileprivate|static|final|abstract|sealed|open"
    r"|override|async|unsafe|const(?= (?:fn|enum|unsafe))|extern(?: \0+)?|pub(?:\([^()]*\))?|inline|suspend|data"
    r"|case(?= class| object)|local|partial|readonly|mutating|mutable|typedef|cdef|companion|operator|implicit"
    r"|enum(?= class| struct)|class(?= func)|@\w+)\s++)*+"
)
_HOLDERS = "class|struct|enum|union|trait|interface|module|defmodule|namespace|mod|object|protocol|extension|record"
_GENERICS = r"(?:<(?:[^<>]|<[^<>]*+>)*+>)?"
# What may hold further definitions, such as methods.
_HOLDER = re.compile(
    rf"{_MODIFIERS}(?:(?:{_HOLDERS}|message|service)\s++|impl\b{_GENERICS}\s*+(?:[^{{]*?\sfor\s++)?)"
    rf"(?P<name>{_NAME}(?:(?:\.|::){_NAME})*+)(?!\s*+(?:[;*&]|=(?!.*\{{))|\s++\**{_NAME}\s*+[(=;\[,])"
)
_FUNCTIONS = (
    re.compile(
        rf"{_MODIFIERS}(?:def|defp|defmacro|cpdef|fn|func|function\*?|fun|sub|macro_rules!|type|\(def(?:n-?|un|macro))"
        rf"\s++(?:\((?:\w++\s++)?\*?(?P<receiver>\w++)[^()]*+\)\s*+)?{_GENERICS}\s*+(?:self\.)?"
        rf"(?P<name>{_NAME}(?:[.:-]{_NAME})*+[?!]?)"
    ),
    re.compile(
        rf"{_MODIFIERS}(?:(?:const|let|var)\s++)?(?P<name>{_NAME}(?:\.{_NAME})*+)\s*+(?::[^=]{{1,80}})?(?:=|<-)\s*+"
        rf"(?:async\s*+)?(?:function\b|{_GENERICS}\((?:[^()]*+\)\s*+(?::[^=]++)?=>|\{{?\s*+$)|{_NAME}\s*+=>)"
    ),
)
_SIGNATURE = re.compile(r"(?:[^=(){};]{0,200}?[\s*&])??(?P<name>(?:\w++::)*+~?[^\W\d][\w$-]*+)\s*+" + _GENERICS + r"\(")
_AFTER_PARAMETERS = re.compile(r"[^;{}=]{0,300}(?:\{|=>)")
_STATEMENT = re.compile(r"(?:if|else|for|foreach|while|switch|catch|return|do|try|new|await|throw|using|lock|case)\b")
_WITH_SIGNATURES = {"c", "cpp", "objective-c", "csharp", "java", "groovy", "dart", "javascript", "typescript", "bash"}
_NO_NAMES = {"function", "async", "decltype", "noexcept", "requires", "__attribute__"}
_BRACKET = re.compile(r"[()]")
_LONGEST_PARAMETERS = 3000
# Languages in which a section reaches to the next one. They are matched as written, since a name may be a string.
_SECTIONS = {
    "toml": re.compile(r"\[++(?P<name>[^\[\],]++)\]++\s*+(?:#|$)"),
    "ini": re.compile(r"\[(?P<name>[^\[\]]++)\]"),
    "sql": re.compile(
        r"(?i)create\s[\w\s]{0,40}?\b(?:table|view|function|procedure|trigger|index|type)\s++"
        r"(?:if not exists\s++)?(?P<name>[\w.\"`\[\]]++)"
    ),
}
# Those in which it is the indented block under a key.
_KEYS = {
    "yaml": re.compile(r"(?P<name>[\w\"'][^:#]*+):\s*+(?:[&|>#].*)?$"),
    "json": re.compile(r"\"(?P<name>[^\"]++)\"\s*+:\s*+[\[{]\s*+$"),
    "terraform": re.compile(r"(?P<name>\w[\w\s\"-]*+)\{"),
    "make": re.compile(r"(?P<name>[\w%][\w%./-]*+)\s*+:(?![:=])"),
}
_CONTINUATION = re.compile(r"[)\]}{:]|end\b|where\b|(?:public|private|protected)\s*+:|#|- |\w++:$")
_CLOSER = re.compile(r"[\s)\]};,]++|end")
_PREAMBLE = re.compile(r"@\w|#\[|\[[A-Z]|template\s*+<")
_NOT_LINE_END = re.compile(r"[^\n]")


class Section(NamedTuple):
    first_line: int  # from 0
    names: tuple[str, ...]  # of the definition, after those of what holds it; none outside any


class _Open(NamedTuple):
    indent: int
    name: str
    is_holder: bool


def sections(text: str, language: str) -> list[Section]:
    """In order, starting at the first line. Comments and decorators go with the definition below them."""
    file = _File(text, language)
    found = {0: ()} | dict(file.flat_sections() if language in _SECTIONS else file.nested_sections())
    return [Section(*each) for each in sorted(found.items())]


class _File:
    def __init__(self, text: str, language: str) -> None:
        self._language = language
        self._lines = text.split("\n")
        self._code = _masked(text, language).split("\n")

    def flat_sections(self) -> Iterator[Section]:
        for index, line in enumerate(self._lines):
            if self._code[index].strip("\0 ") and (match := _SECTIONS[self._language].match(line)):
                yield Section(self._with_preamble(index), (re.sub(r"[\"`\[\]]", "", match["name"]).strip(),))

    def nested_sections(self) -> Iterator[Section]:
        inside: list[_Open] = []
        has_ended = False
        for index, line in enumerate(self._code):
            code = line.strip()
            if not code or (code[0] == "\0" and self._language not in _KEYS):
                continue
            indent = len(line) - len(line.lstrip())
            while inside and indent <= inside[-1].indent:
                if self._continues(code, indent, inside[-1]):
                    break
                inside.pop()
                has_ended = True
            if (not inside or inside[-1].is_holder) and (opened := self._definition(index, code[:500], indent)):
                inside.append(opened)
            elif not has_ended or _CLOSER.fullmatch(code):  # which would be a passage by itself
                continue
            has_ended = False
            yield Section(self._with_preamble(index), tuple(each.name for each in inside))

    def _continues(self, code: str, indent: int, definition: _Open) -> bool:
        """A closing bracket, a label or a line for the preprocessor need not be indented."""
        if self._language == "yaml":
            return code.startswith("- ")
        if self._language in ("python", "make"):
            return code[0] in ")]}"
        return bool(_CONTINUATION.match(code)) and (indent == definition.indent or code[0] == "#")

    def _definition(self, index: int, code: str, indent: int) -> _Open | None:
        if key := _KEYS.get(self._language):
            match = key.match(self._lines[index].strip()[:500]) if not indent or self._language == "json" else None
            return match and _Open(indent, " ".join(match["name"].replace('"', "").split()), is_holder=False)
        if is_configuration(self._language) or self._language == "text":
            return None
        if match := _HOLDER.match(code):
            return _Open(indent, match["name"], is_holder=True)
        for pattern in _FUNCTIONS[: 1 if self._language == "python" else None]:
            if match := pattern.match(code):
                name = ".".join(filter(None, (match.groupdict().get("receiver"), match["name"])))
                return _Open(indent, name, is_holder=False)
        if self._language in _WITH_SIGNATURES and not _STATEMENT.match(code) and (match := _SIGNATURE.match(code)):
            rest = " ".join([code[match.end() :], *self._code[index + 1 : index + 40]])[:_LONGEST_PARAMETERS]
            if match["name"] not in _NO_NAMES and _has_body(rest):
                return _Open(indent, match["name"], is_holder=False)
        return None

    def _with_preamble(self, index: int) -> int:
        while index and self._lines[index - 1].strip() and self._is_preamble(self._code[index - 1].strip()):
            index -= 1
        return index

    def _is_preamble(self, code: str) -> bool:
        if not code:
            return True
        if is_configuration(self._language) or code.endswith((";", "}", "{")):
            return False
        # In C, a function's type may have a line of its own.
        is_type = self._language in ("c", "cpp") and re.fullmatch(r"[\w\s*]++", code)
        return bool(is_type or _PREAMBLE.match(code))


def _has_body(after_bracket: str) -> bool:
    depth = 1
    for bracket in _BRACKET.finditer(after_bracket):
        depth += 1 if bracket[0] == "(" else -1
        if not depth:
            return bool(_AFTER_PARAMETERS.match(after_bracket, bracket.end()))
    return False


def _masked(text: str, language: str) -> str:
    """The text with spaces for its comments, and NUL for its strings."""
    pieces = []
    for _, kind, value in get_lexer_by_name(language).get_tokens_unprocessed(text + "\n"):
        if kind in Comment and not (kind in Comment.Preproc and language == "rust"):
            value = _NOT_LINE_END.sub(" ", value)
        elif kind in String:
            value = _NOT_LINE_END.sub("\0", value)
        pieces.append(value)
    masked = "".join(pieces)[:-1]
    return masked if masked.count("\n") == text.count("\n") else text
