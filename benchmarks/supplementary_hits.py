"""What supplementary hits add on conversation questions that have several evidence turns.

usage: supplementary_hits.py SET VECTORS

SET is a folder of judged conversations, and VECTORS a folder in which vectors are kept between runs. Each kind of
supplementary hit is compared with simply returning as many more primary hits.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from _cached_embedder import CachedEmbedder
from bethink import Config, Engine
from bethink.measuring.sets import read_judged_sets
from bethink.models import load_embedder
from bethink.workspace import model_cache

LIMIT = 10


def measure(engine, question, figures):
    def share_found(hits):
        return len({hit.provenance.ref for hit in hits} & question.grades.keys()) / len(question.grades)

    found, longer = engine.recall(question.text, LIMIT), engine.recall(question.text, 2 * LIMIT).primary
    figures["primary hits"].append(share_found(found.primary))
    for source in ("graph", "context"):
        extra = [hit for hit in found.results if hit.supplementary and hit.source == source]
        figures[f"{source} hits a question"].append(len(extra))
        figures[f"with {source} hits"].append(share_found(found.primary + extra))
        figures[f"with as many more primary hits as {source} hits"].append(share_found(longer[: LIMIT + len(extra)]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("vectors", type=Path)
    args = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(Config().embedder, model_cache()), args.vectors)
    figures = defaultdict(list)
    for judged in read_judged_sets(args.set):
        with tempfile.TemporaryDirectory() as scratch, Engine.open(scratch, embedder=embedder) as engine:
            engine.add(judged.folder / "sessions.jsonl")
            for question in judged.questions:
                if len(question.grades) > 1:
                    measure(engine, question, figures)
    print(f"Evidence recall over {len(figures['primary hits'])} questions")
    for name, values in figures.items():
        print(f"{statistics.mean(values):.3f}  {name}")


if __name__ == "__main__":
    main()
