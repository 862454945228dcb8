"""What a coding set costs to import, to search and to keep, beside another install of bethink.

usage: coding_cost.py SET PEER_PYTHON

The two take turns, each in a process of its own. Each imports the logs into its own workspace, and searches that.
"""

import argparse
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from bethink.eval.coding_sets import read_coding_set

ROUNDS = 3
SERVE = """
import json, sys, time
from bethink import Engine

with Engine.open(sys.argv[1]) as engine:
    engine.warm_up()
    for line in sys.stdin:
        call, argument = json.loads(line)
        start = time.perf_counter()
        getattr(engine, call)(argument)
        print(time.perf_counter() - start, flush=True)
"""


def start(python, workspace):
    return subprocess.Popen([python, "-c", SERVE, workspace], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def seconds(process, call, argument):
    print(json.dumps([call, argument]), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def compare(what, processes, call, arguments):
    """Call by call in turn, so that both meet the same noise."""
    times = [[seconds(process, call, argument) for process in processes] for argument in arguments]
    ours, theirs = map(median, zip(*times, strict=True))
    print(f"{what}: {ours:.3g} s, {ours / theirs:.2f} times the peer's {theirs:.3g} s")


def report_disk(name, workspace):
    with closing(sqlite3.connect(workspace / "catalog.db")) as db:
        ((passages, embedded),) = db.execute("SELECT count(*), count(vector_key) FROM passages")
        ((codes,),) = db.execute("SELECT coalesce(sum(pgsize), 0) FROM dbstat WHERE name LIKE '%word_codes%'")
    size = sum(path.stat().st_size for path in [workspace / "catalog.db", *(workspace / "index").rglob("*")])
    print(f"{name}: {passages:,} passages in {size / 1e6:.0f} MB, {size / passages:,.0f} bytes each", end="; ")
    print(f"word codes take {codes / embedded:,.0f} bytes for each of the {embedded:,} that are embedded")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("peer")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        coding = read_coding_set(arguments.set, Path(scratch))
        logs, questions = str(coding.logs[0].path.parent), [each.text for each in coding.questions]
        with start(sys.executable, f"{scratch}/this") as this, start(arguments.peer, f"{scratch}/peer") as peer:
            compare("first import", (this, peer), "add", [logs])
            compare("warm recall", (this, peer), "recall", questions * ROUNDS)
            this.stdin.close(), peer.stdin.close()
        for name in ("this", "peer"):
            report_disk(name, Path(scratch, name))


if __name__ == "__main__":
    main()
