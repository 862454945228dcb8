"""ask."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import Any

from bethink.api.operations import OPERATIONS
from bethink.api.render import warnings
from bethink.api.types.answer import Answer, AnswerEvent, AnswerFinished, AnswerStarted, AnswerText
from bethink.surfaces.cli.calls import add_call, arguments_of, flag, run_call
from bethink.surfaces.cli.common import Commands, open_caller
from bethink.surfaces.cli.hits import title
from bethink.surfaces.cli.recall import FILTERS
from bethink.surfaces.cli.terminal import BOLD, DIM, WARNING, safe, safe_line, styled, warn

_NOT_OFFERED: dict[str, Any] = dict.fromkeys(("syntax", "explain", "expand", "min_score"))


def register(commands: Commands) -> None:
    add_call(
        commands,
        "ask",
        "answer a question, with citations that can be checked",
        run=_ask,
        question=flag(nargs="+"),
        limit=flag("-k --limit --top-k", "passages (default: answer.passages)"),
        rerank=flag("--no-rerank", "choose the passages without the cross-encoder", default=True),
        **FILTERS,
        **_NOT_OFFERED,
    )


def _ask(args: argparse.Namespace) -> None:
    if args.json:
        run_call(args)
        return
    with open_caller(args) as caller:
        _follow(OPERATIONS["ask_stream"].call(caller, **arguments_of(args)))


def _follow(events: Iterator[AnswerEvent]) -> None:
    within_line = False
    try:
        for event in events:
            match event:
                case AnswerStarted() if words := warnings(event.labels):
                    print(styled(f"This answer draws on {' and '.join(words)} text.", WARNING))
                case AnswerText(text):
                    within_line = True
                    print(safe(text), end="", flush=True)
                case AnswerFinished(answer):
                    within_line = False
                    print()
                    _print_sources(answer)
    finally:
        if within_line:  # A failure's message gets a line of its own.
            print(flush=True)


def _print_sources(answer: Answer) -> None:
    if answer.passages:
        print("\n" + styled("Sources" if answer.citations else "Passages given to the model", BOLD))
    for citation in answer.citations:
        print(styled(citation.marker, BOLD), title(citation.passage), styled(citation.passage.id, DIM))
        for quote in citation.quotes if answer.method == "model" else ():
            print(f"    “{safe_line(' '.join(quote.split()))}”")
    for hit in () if answer.citations else answer.passages:
        print("-", title(hit), styled(hit.id, DIM))
    for gap in answer.gaps:
        warn(gap)
