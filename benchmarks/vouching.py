"""The share of the assistant's text that clean sessions cannot see, before and after vouching for five sources.

usage: vouching.py FOLDER_OF_LOGS

The five are the named sources that `bethink trust` lists first. The text is the assistant's messages, as stored.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from bethink import Config, Engine
from bethink.store.backends.sqlite import SqliteDatabase

VOUCHES = 5


def hidden_share(workspace):
    with closing(SqliteDatabase(Path(workspace, "catalog.db"))) as catalog, catalog.read() as db:
        return db.value("SELECT 1.0 * sum(length * untrusted) / sum(length) FROM passages WHERE role = 'assistant'")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    config = Config.from_dict({"embedder": {"model": "none"}})
    with tempfile.TemporaryDirectory() as workspace, Engine.open(workspace, config=config) as engine:
        engine.add(sys.argv[1])
        sessions = engine.sessions(limit=100_000)
        print(f"{sum(each.labels.untrusted for each in sessions)} of {len(sessions)} sessions are tainted")
        print(f"{hidden_share(workspace):6.1%} hidden with no vouch")
        named = [each.source for each in engine.memory.taint_sources().sources if each.source != "unknown"]
        for source in named[:VOUCHES]:
            began = time.perf_counter()
            engine.memory.vouch(source)
            print(f"{hidden_share(workspace):6.1%} after {source} ({time.perf_counter() - began:.2f} s)")
        print(f"{sum(each.labels.untrusted for each in engine.sessions(limit=100_000))} sessions are still tainted")


if __name__ == "__main__":
    main()
