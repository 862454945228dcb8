"""ask."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from bethink.surfaces.cli.common import Commands, add_command, add_session_options, open_caller, print_json
from bethink.surfaces.cli.recall import add_filters, add_include_untrusted, filters_of, session_options
from bethink.surfaces.cli.terminal import BOLD, DIM, WARNING, safe, safe_line, styled, warn

if TYPE_CHECKING:
    from bethink.api.types.answer import Answer, AnswerEvent


def register(commands: Commands) -> None:
    parser = add_command(commands, "ask", _ask, "answer a question, with citations that can be checked")
    parser.add_argument("question", nargs="+", metavar="QUESTION")
    parser.add_argument("-k", "--limit", "--top-k", type=int, metavar="N", help="passages (default: answer.passages)")
    parser.add_argument("--no-rerank", action="store_true", help="choose the passages without the cross-encoder")
    add_include_untrusted(parser)
    add_session_options(parser)
    add_filters(parser)


def _ask(args: argparse.Namespace) -> None:
    question = " ".join(args.question)
    with open_caller(args) as caller:
        options = filters_of(args) | session_options(caller, args)
        options["rerank"] = not args.no_rerank
        if args.json:
            print_json(caller.ask(question, args.limit, **options).to_dict())
        else:
            _follow(caller.ask_stream(question, args.limit, **options))


def _follow(events: Iterator[AnswerEvent]) -> None:
    from bethink.api.types.answer import AnswerFinished, AnswerStarted, AnswerText
    from bethink.surfaces.cli.hits import warnings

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
    from bethink.surfaces.cli.hits import title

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
