"""LaTeX: the words of a paper without its comments and commands, each still tied to its line."""

from __future__ import annotations

from bethink.config import LimitsConfig
from bethink.readers.decoding import decode
from bethink.readers.document import Document
from bethink.readers.tex.interpreter import Interpreter


def parse(data: bytes, limits: LimitsConfig) -> Document:
    return Interpreter(decode(data)).run()
