"""What the `length` signal is worth where people also send turns that say nothing, as LoCoMo's speakers hardly do.

usage: short_turns.py CONVERSATIONS [--vectors DIR]

After one turn in three, the other speaker acknowledges it. The acknowledgements are model-written.
"""

import argparse
import json
import random
import shutil
import tempfile
from pathlib import Path

from _cached_embedder import CachedEmbedder
from _workspaces import turns_of
from bethink import Config
from bethink.eval.scores import Measurement
from bethink.eval.sets import read_judged_sets
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache

ACKNOWLEDGEMENTS = ("ok", "haha", "Oh nice", "Yes!", "makes sense", "I see", "wow", "Got it, thanks", "true", "mm-hm")


def with_acknowledgements(turns):
    chance = random.Random(0)
    for turn, reply in zip(turns, [*turns[1:], None], strict=True):
        yield turn
        if reply and reply["session"] == turn["session"] and chance.random() < 1 / 3:
            yield reply | {"id": f"{turn['id']}+", "text": chance.choice(ACKNOWLEDGEMENTS)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("conversations", type=Path)
    parser.add_argument("--vectors", type=Path, default=".cache/vectors", help="keeps vectors between runs")
    args = parser.parse_args()
    embedder = CachedEmbedder(load_embedder(Config().embedder, model_cache()), args.vectors)
    with tempfile.TemporaryDirectory() as scratch:
        for number, judged in enumerate(read_judged_sets(args.conversations)):
            copy = Path(scratch, str(number))
            (copy / "qrels").mkdir(parents=True)
            for name in ("queries.jsonl", "qrels/test.tsv"):
                shutil.copyfile(judged.folder / name, copy / name)
            lines = (json.dumps(turn) + "\n" for turn in with_acknowledgements(turns_of(judged)))
            (copy / "sessions.jsonl").write_text("".join(lines), encoding="utf-8")
        for name, signals_off in (("default", []), ("without length", ["length"])):
            config = Config.from_dict({"recall": {"signals_off": signals_off}})
            scores = Measurement(config, embedder=embedder).run(Path(scratch), ablate=False).variants["default"]
            print(f"{name}: recall@10 {scores.recall:.3f}, nDCG@10 {scores.ndcg:.3f}")


if __name__ == "__main__":
    main()
