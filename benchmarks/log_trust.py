"""The share of turns in a folder of logs that each policy leaves trusted.

usage: log_trust.py FOLDER
"""

import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from bethink import Engine
from bethink.config import Config
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import Catalog
from bethink.store.tables import passages


def stored_turns(folder, policy):
    with tempfile.TemporaryDirectory() as workspace:
        with Engine.open(workspace, config=Config.from_dict({"trust": {"policy": policy}})) as engine:
            engine.add(folder, embed=False)
        with closing(Catalog(SqliteDatabase(Path(workspace, "catalog.db")))) as catalog, catalog.read() as db:
            stored = passages.by_rows(db, passages.all_rows(db)).values()
    return {(piece.session_id, piece.record): piece for piece in stored if piece.kind == "turn"}.values()


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for policy in ("default", "strict"):
        total, trusted = Counter(), Counter()
        for turn in stored_turns(sys.argv[1], policy):
            total.update(["all", turn.role, turn.type])
            trusted.update([] if turn.labels.untrusted else ["all", turn.role, turn.type])
        for group, count in total.most_common():
            print(f"{policy:8} {group:12} {trusted[group]:6} of {count:6} trusted  {trusted[group] / count:4.0%}")


if __name__ == "__main__":
    main()
