"""The share of the assistant's text that clean sessions cannot see, before and after vouching for five sources.

usage: vouching.py FOLDER_OF_LOGS [--best]

The five are the named sources that `bethink trust` lists first. The text is the assistant's messages, as stored.
With --best, it also finds the five hosts, repositories or MCP servers that release the most.
"""

import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import combinations
from pathlib import Path

from bethink import Config, Engine
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.tables import passage_taints
from bethink.store.tables.taint_graph import TaintGraph
from bethink.store.tables.vouches import Cover

VOUCHES = 5


def hidden_share(workspace):
    with closing(SqliteDatabase(Path(workspace, "catalog.db"))) as catalog, catalog.read() as db:
        return db.value("SELECT 1.0 * sum(length * untrusted) / sum(length) FROM passages WHERE role = 'assistant'")


def print_best(workspace):
    with closing(SqliteDatabase(Path(workspace, "catalog.db"))) as catalog, catalog.read() as db:
        graph, hidden = TaintGraph(db, Cover(db), lambda source: source), Counter()
        lengths = dict(db.run("SELECT id, length FROM passages WHERE role = 'assistant'"))
        for each in passage_taints.with_sources(db):
            names = frozenset(name for source in each.taint.sources for name in graph.behind(source))
            hidden[names] += lengths.get(each.row, 0)

    def share(vouched):
        return sum(count for names, count in hidden.items() if not names <= set(vouched)) / sum(lengths.values())

    places = sorted({name for names in hidden for name in names if name and not name.startswith("tool:")})
    best = min(combinations(places, min(VOUCHES, len(places))), key=share)
    print(f"{share(best):6.1%} with only {', '.join(best)}")
    print(f"{share(places):6.1%} with all {len(places)} hosts, repositories and servers")


def main():
    if len(sys.argv) < 2 or sys.argv[2:] not in ([], ["--best"]):
        sys.exit(__doc__)
    config = Config.from_dict({"embedder": {"model": "none"}})
    with tempfile.TemporaryDirectory() as workspace, Engine.open(workspace, config=config) as engine:
        engine.add(sys.argv[1])
        sessions = engine.sessions(limit=100_000)
        print(f"{sum(each.labels.untrusted for each in sessions)} of {len(sessions)} sessions are tainted")
        print(f"{hidden_share(workspace):6.1%} hidden with no vouch")
        if "--best" in sys.argv:
            print_best(workspace)
        named = [each.source for each in engine.memory.taint_sources().sources if each.source != "unknown"]
        for source in named[:VOUCHES]:
            began = time.perf_counter()
            engine.memory.vouch(source)
            print(f"{hidden_share(workspace):6.1%} after {source} ({time.perf_counter() - began:.2f} s)")
        print(f"{sum(each.labels.untrusted for each in engine.sessions(limit=100_000))} sessions are still tainted")


if __name__ == "__main__":
    main()
