"""eval."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bethink.config import Config
from bethink.core.errors import InvalidRequestError
from bethink.core.wording import counted
from bethink.surfaces.cli.common import Commands, add_command, report
from bethink.surfaces.cli.progress import ProgressDisplay
from bethink.surfaces.cli.terminal import safe_line, table
from bethink.workspace.folder import Workspace

if TYPE_CHECKING:
    from bethink.eval.coding_scores import CodingReport
    from bethink.eval.scores import Report


def register(commands: Commands) -> None:
    parser = add_command(commands, "eval", _eval, "score recall on judged questions, in a scratch workspace")
    parser.add_argument("set", type=Path, metavar="SET", help="a coding set, or one or more BEIR or conversation sets")
    parser.add_argument("-k", type=int, metavar="N", help="the hits that count (default: 10; not for a coding set)")
    parser.add_argument("--rerank", action="store_true", help="also score with the reranker")
    parser.add_argument("--no-ablation", action="store_true", help="do not switch each signal off in turn")


def _eval(args: argparse.Namespace) -> None:
    from bethink.eval.coding_scores import CodingMeasurement
    from bethink.eval.coding_sets import is_coding_set
    from bethink.eval.scores import Measurement, Report

    config = Config.load(args.config) if args.config else Workspace(args.workspace).load_config()
    options: dict[str, Any] = {} if args.k is None else {"k": args.k}
    kind = CodingMeasurement if is_coding_set(args.set) else Measurement
    if kind is CodingMeasurement and args.k is not None:
        raise InvalidRequestError("a coding set is scored by characters read, not by hits: leave -k out")
    with ProgressDisplay() as display:
        measurement = kind(config, args.model_cache, on_progress=display.update)
        scored = measurement.run(args.set, ablate=not args.no_ablation, rerank=args.rerank, **options)
    report(args, scored.to_dict(), _ranks(scored) if isinstance(scored, Report) else _coding(scored))


def _coding(scored: CodingReport) -> Iterator[str]:
    fts5 = {name: f"{score:.3f}" for name, score in scored.fts5.items()}
    rows = ((name, f"{each.score:.3f}", f"{each.of:,}", fts5.get(name, "")) for name, each in scored.measures.items())
    yield table([("measure", "bethink", "of", "FTS5"), *rows])
    if kinds := sorted(scored.found_by_kind.items()):
        tallies = (f"{kind} {each.of - len(each.missed)} of {each.of}" for kind, each in kinds)
        yield "\n" + safe_line(f"Found, by kind of question: {', '.join(tallies)}.")
    if scored.variants:
        varied = ((name, f"{each['found']:.3f}", f"{each['first']:.3f}") for name, each in scored.variants.items())
        yield "\n" + table([("variant", "found", "first"), *varied])


def _ranks(scored: Report) -> Iterator[str]:
    metrics = (f"{name}@{scored.k}" for name in ("P", "recall", "MRR", "nDCG"))
    heading = (counted(scored.questions, "question"), *metrics)
    yield table([heading, *((name, *(f"{each:.3f}" for each in scores)) for name, scores in scored.variants.items())])
    if graph := scored.graph:
        yield (
            f"\nRecall on the {graph.questions:,} questions with several answers: {graph.primary:.3f}; "
            f"{graph.with_graph:.3f} with graph hits; {graph.with_more_primary:.3f} with as many more primary ones."
        )
