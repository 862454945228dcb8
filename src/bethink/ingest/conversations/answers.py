"""Tell the options that the owner picked, which the assistant worded, from the words that the owner typed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any, Literal

from bethink.core.redaction import redact
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Answer, Question
from bethink.readers.decoding import storable

_MOST_QUESTIONS = 20
_MOST_OPTIONS = 50
_OPTIONS_CHARACTERS = 5000
_LONGEST_QUESTION = 2000
_OPTION_START = re.compile(r'\A|(?<=, )|(?<=\A")|(?<=, ")')
_OPTION_ENDS = (", ", '", ')


def remembered(questions: Iterable[Question]) -> dict[str, Any]:
    """Questions as plain JSON. An option is kept as its length and digest, since redaction would change it."""
    kept = {}
    for question in islice(questions, _MOST_QUESTIONS):
        sizes = [len(option) for option in question.options or ()]
        options = question.options if len(sizes) <= _MOST_OPTIONS and sum(sizes) <= _OPTIONS_CHARACTERS else None
        key = fields.digest(question.key)
        kept[key] = {
            "text": storable(redact(question.text)[:_LONGEST_QUESTION]),
            "options": None if options is None or key in kept else sorted(map(_mark, _spellings(options))),
            "takes_several": question.takes_several,
            "is_secret": question.is_secret,
        }
    return kept


def attributed(answer: Answer, questions: Mapping[str, Any]) -> Iterator[tuple[Literal["choice", "owner"], str]]:
    """The question with what was picked, and then what was typed, if anything."""
    question = questions.get(fields.digest(answer.key), {"text": answer.key, "options": None, "is_secret": False})
    picked: list[str] = []
    typed: list[str] = []
    if question["options"] is None:
        picked = [*answer.given, *answer.notes]
    else:
        for given in answer.given:
            offered, rest = _parted(given, question["options"], takes_several=question["takes_several"])
            picked += offered
            typed += (each.removeprefix(answer.note_mark) for each in rest)
        typed += answer.notes
    if question["is_secret"] or not (picked or typed):
        return
    yield "choice", f'"{question["text"]}"="{", ".join(picked)}"' if picked else f'"{question["text"]}"'
    if typed:
        yield "owner", "\n".join(typed)


def _spellings(options: Iterable[str]) -> set[str]:
    """In a list of several, an option may be quoted."""
    return {spelling for each in map(str.strip, options) for spelling in (each, each.replace('"', '\\"'))}


def _mark(option: str) -> list[Any]:
    return [len(option), fields.digest(option)]


def _parted(given: str, options: list[Any], *, takes_several: bool) -> tuple[list[str], list[str]]:
    """Several picks are joined by commas, which an option can hold too. So all that any option covers is picked."""
    if _mark(given) in options:
        return [given], []
    covered: list[list[int]] = []
    for start in (found.start() for found in _OPTION_START.finditer(given)) if takes_several else ():
        ends = (start + length for length, _ in options if _ends_an_option(given, start + length))
        if end := max((end for end in ends if _mark(given[start:end]) in options), default=0):
            if covered and start <= covered[-1][1]:
                covered[-1][1] = max(end, covered[-1][1])
            else:
                covered.append([start, end])
    if not covered:
        return [], [given]
    edges = [0, *(edge for span in covered for edge in span), len(given)]
    between = (given[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [given[start:end] for start, end in covered], [rest.strip(", ") for rest in between if rest.strip('", ')]


def _ends_an_option(given: str, at: int) -> bool:
    return given.startswith(_OPTION_ENDS, at) or (at <= len(given) and given[at : at + 2] in ("", '"'))
