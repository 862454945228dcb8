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

from bethink.measuring.coding_sets import read_coding_set

ROUNDS = 3
TIMED = """
import json, statistics, sys, time
from bethink import Engine

workspace, logs, questions = json.load(sys.stdin)

def seconds(call, argument):
    start = time.perf_counter()
    call(argument)
    return time.perf_counter() - start

with Engine.open(workspace) as engine:
    engine.warm_up()
    times = [seconds(engine.recall, each) for each in questions] or [seconds(engine.add, logs)]
print(statistics.median(times))
"""


def timed(python, *work):
    return float(
        subprocess.run(
            [python, "-c", TIMED], input=json.dumps(work), stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    )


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
        installs = {"this": sys.executable, "peer": arguments.peer}
        for what, asked, rounds in (("first import", [], 1), ("warm recall", questions, ROUNDS)):
            runs = [
                [timed(python, f"{scratch}/{name}", logs, asked) for name, python in installs.items()]
                for _ in range(rounds)
            ]
            ours, theirs = map(median, zip(*runs, strict=True))
            print(f"{what}: {ours:.3g} s, {ours / theirs:.2f} times the peer's {theirs:.3g} s")
        for name in installs:
            report_disk(name, Path(scratch, name))


if __name__ == "__main__":
    main()
