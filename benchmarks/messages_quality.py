"""Whether conversations that are sent as messages are found as well as those that are read from files.

usage: messages_quality.py CONVERSATIONS [--vectors DIR]

Each turn is sent with the seven before it, as by an app that keeps a window, and with its speaker, time and id.
"""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

from _cached_embedder import CachedEmbedder
from _workspaces import turns_of
from bethink import Config, Engine
from bethink.eval.sets import read_judged_sets
from bethink.evaluation import recall_at_k
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache

WINDOW = 8
BUDGETS = (2000, 4000)


def send(engine, judged):
    histories = defaultdict(list)
    for turn in turns_of(judged):
        role, history = {"owner": "user"}.get(turn["role"], turn["role"]), histories[turn["session"]]
        history.append(
            {"role": role, "content": turn["text"], "name": turn["speaker"], "time": turn["time"], "id": turn["id"]}
        )
        engine.session(turn["session"]).add_messages(history[-WINDOW:])


def share_found(hits, question):
    ids = list(dict.fromkeys(hit.provenance.ref for hit in hits))
    return recall_at_k(ids, set(question.grades), len(ids) or 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--vectors", type=Path, default=".cache/vectors", help="keeps vectors between runs")
    args = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(Config().embedder, model_cache()), args.vectors)
    shares, passages = defaultdict(list), defaultdict(int)
    for judged in read_judged_sets(args.conversations):
        for way in ("files", "messages"):
            with tempfile.TemporaryDirectory() as scratch, Engine.open(scratch, embedder=embedder) as engine:
                if way == "files":
                    engine.add(judged.folder / "sessions.jsonl")
                else:
                    send(engine, judged)
                passages[way] += engine.status().passages
                for question in judged.questions:
                    shares[f"top 10, from {way}"].append(share_found(engine.recall(question.text).primary, question))
                    for budget in BUDGETS if way == "messages" else ():
                        given = engine.session("next").context(question.text, max_characters=budget)
                        shares[f"a context of {budget} characters"].append(share_found(given.results, question))
    print("passages:", dict(passages))
    for name, values in shares.items():
        print(f"evidence in {name}: {statistics.fmean(values):.3f} over {len(values)} questions")


if __name__ == "__main__":
    main()
