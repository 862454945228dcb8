"""The memory that many spaces take, and what a recall costs in one that is not open. It uses the default model.

A few spaces are made from LoCoMo's conversations through `add_messages`, and the rest are copies of their folders.
"""

import argparse
import json
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from _cached_embedder import CachedEmbedder
from bethink import Config, Spaces
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache
from bethink.workspace.space_records import SpaceRecord, SpaceRecords

VECTORS = Path(__file__).resolve().parents[1] / ".cache/vectors"


def lines_of(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def build(root, conversations, count, turns):
    embedder = CachedEmbedder(load_embedder(Config().embedder, model_cache()), VECTORS)
    with Spaces.open(root, embedder=embedder) as spaces:
        for number, folder in enumerate(conversations):
            said = lines_of(folder / "sessions.jsonl")[:turns]
            for session in dict.fromkeys(each["session"] for each in said):
                own = [each for each in said if each["session"] == session]
                roles = {said[0]["speaker"]: "user"}
                messages = [{"role": roles.get(each["speaker"], "assistant"), "content": each["text"]} for each in own]
                spaces[f"user-{number}"].session(session).add_messages(messages)
    records = SpaceRecords(root)
    for number in range(len(conversations), count):
        original = records.find(f"user-{number % len(conversations)}")
        copy = records.add(SpaceRecord(f"user-{number}", os.urandom(4).hex()))
        shutil.copytree(records.folder(original), records.folder(copy))
    # A copy's Markdown files look edited, and its first opening takes them in.
    with Spaces.open(root, embedder=embedder) as spaces:
        for name in spaces:
            spaces[name].close()


def measure(root, conversations, count):
    questions = [[each["text"] for each in lines_of(folder / "queries.jsonl")] for folder in conversations]
    chance, costs = random.Random(0), {"not open": [], "open": []}
    with Spaces.open(root) as spaces:
        spaces["user-0"].warm_up()
        for number in chance.sample(range(1, count), count - 1):
            # Every fifth space is then asked another question, while it is open.
            asked = chance.sample(questions[number % len(questions)], 2)
            for state, question in zip(costs, asked if number % 5 == 0 else asked[:1], strict=False):
                clock, processor = time.perf_counter(), time.process_time()
                found = spaces[f"user-{number}"].recall(question)
                costs[state].append((time.perf_counter() - clock, time.process_time() - processor))
                assert found.results and found.method == "hybrid"
        files = len(os.listdir("/dev/fd"))
    for column, clock in enumerate(("elapsed", "processor")):
        for name, pick in (("median", statistics.median), ("mean", statistics.mean)):
            cold, warm = (pick(each[column] for each in costs[state]) * 1000 for state in costs)
            print(f"{name} {clock} time of a recall: {cold:.1f} ms not open, {warm:.1f} ms open ({cold / warm:.2f}x)")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{count:,} spaces: at most {peak:.0f} MB of memory; {files} open files at the end")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("locomo", type=Path, help="the folder that holds conv-26 and the others")
    parser.add_argument("--spaces", type=int, default=2000)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--distinct", type=int, default=4, help="how many are not copies")
    parser.add_argument(
        "--root", type=Path, help="measure the spaces that an earlier run left here, or build them here"
    )
    parser.add_argument("--measure-only", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    conversations = sorted(args.locomo.glob("conv-*"))[: args.distinct]
    if args.measure_only:
        return measure(args.root, conversations, args.spaces)
    with tempfile.TemporaryDirectory() as scratch:
        root = args.root or Path(scratch)
        if not (root / "spaces").exists():
            build(root, conversations, args.spaces, args.turns)
        # In a new process, which has never had any of them open.
        return subprocess.run([sys.executable, *sys.argv, "--root", root, "--measure-only"], check=True)


if __name__ == "__main__":
    main()
