"""eval."""

from __future__ import annotations

import argparse
from pathlib import Path

from bethink.surfaces.cli.common import Commands, add_command, print_json
from bethink.surfaces.cli.terminal import print_table
from bethink.wording import counted


def register(commands: Commands) -> None:
    parser = add_command(commands, "eval", _eval, "score recall on judged questions, in a scratch workspace")
    parser.add_argument("set", type=Path, metavar="SET", help="a BEIR folder, a conversation set, or a folder of them")
    parser.add_argument("-k", type=int, default=10, metavar="N", help="the hits that count (default: 10)")
    parser.add_argument("--rerank", action="store_true", help="also score with the reranker")
    parser.add_argument("--no-ablation", action="store_true", help="do not switch each signal off in turn")


def _eval(args: argparse.Namespace) -> None:
    from bethink.config import Config
    from bethink.measuring.scores import Measurement
    from bethink.surfaces.cli.progress import ProgressDisplay
    from bethink.workspace import Workspace

    config = Config.load(args.config) if args.config else Workspace(args.workspace).load_config()
    with ProgressDisplay() as display:
        measurement = Measurement(config, args.model_cache, k=args.k, on_progress=display.update)
        report = measurement.run(args.set, ablate=not args.no_ablation, rerank=args.rerank)
    if args.json:
        print_json(report.to_dict())
        return
    metrics = (f"{name}@{report.k}" for name in ("P", "recall", "MRR", "nDCG"))
    heading = (counted(report.questions, "question"), *metrics)
    print_table([heading, *((name, *(f"{each:.3f}" for each in scores)) for name, scores in report.variants.items())])
    if graph := report.graph:
        print(
            f"\nRecall on the {graph.questions:,} questions with several answers: {graph.primary:.3f}; "
            f"{graph.with_graph:.3f} with graph hits; {graph.with_more_primary:.3f} with as many more primary ones."
        )
