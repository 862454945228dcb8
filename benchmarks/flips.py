"""Flips one bit of catalog.db at a time. It exits with 1 if `doctor` misses a flip that changes a text or a label.

Half the flips fall anywhere in the file. The others are aimed: at the bytes of stored texts, and at the heads of
records, where SQLite keeps the numbers 0 and 1 and so most labels. Plain SQLite judges what a flip has changed.
Each damaged workspace is also used, to see whether changed words are served or reach the Markdown files.
"""

import argparse
import contextlib
import logging
import random
import shutil
import sqlite3
import sys
import tempfile
from collections import Counter
from pathlib import Path

from bethink import BethinkError, Config, Engine, doctor

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from support.lived_in import QUERIES, live_in

CONFIG = Config.from_dict({"embedder": {"model": "none"}})
# Every other table counts as text or labels, whatever its columns.
WITHOUT_EITHER = {"vectors", "word_codes", "embedding_queue", "released_texts", "seals"}
LEAF_OF_A_TABLE = 13


def contents(catalog):
    """None if it cannot be read."""
    with contextlib.closing(sqlite3.connect(f"{catalog.as_uri()}?immutable=1", uri=True)) as connection:
        try:
            names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
            return {name: connection.execute(f'SELECT * FROM "{name}"').fetchall() for name in names - WITHOUT_EITHER}
        except (sqlite3.Error, UnicodeDecodeError):
            return None


def targets(data, stored):
    """Offsets of texts' bytes, and of the first bytes of each record."""
    size, heads = int.from_bytes(data[16:18]), []
    for page in range(size, len(data), size):
        for cell in range(int.from_bytes(data[page + 3 : page + 5]) if data[page] == LEAF_OF_A_TABLE else 0):
            start = page + int.from_bytes(data[page + 8 + 2 * cell : page + 10 + 2 * cell])
            heads += range(start, min(start + 36, page + size))
    words = {value.encode()[:60] for rows in stored.values() for row in rows for value in row if type(value) is str}
    found = [(data.find(each), len(each)) for each in sorted(words) if len(each) > 8]
    return [at for start, length in found if start > 0 for at in range(start, start + length)], heads


def use(workspace):
    """What a clean agent is served, and the lines of the Markdown files once each has had to be written anew."""
    served = set()
    with contextlib.suppress(BethinkError), Engine.open(workspace, config=CONFIG) as engine:
        for query in QUERIES:
            with contextlib.suppress(BethinkError):
                served |= {(hit.content, hit.labels) for hit in engine.session("new").recall(query, 50).results}
        engine.memory.discard(engine.note("For a moment.").id)
        for file in ("memory", "user"):
            engine.memory.add(file, "One more.")
    lines = {line for file in workspace.glob("*.md") for line in file.read_text(encoding="utf-8").splitlines()}
    return served, {
        line for line in lines if line.startswith(("> ", "- ")) and line[2:] not in ("For a moment.", "One more.")
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flips", type=int, default=250)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    logging.disable(logging.ERROR)
    chance, counts = random.Random(args.seed), Counter()
    with tempfile.TemporaryDirectory() as scratch:
        sound, hit = Path(scratch, "sound"), Path(scratch, "hit")
        with Engine.open(sound, config=CONFIG) as engine:
            live_in(engine, Path(scratch, "files"))
        data, stored = (sound / "catalog.db").read_bytes(), contents(sound / "catalog.db")
        served, lines = use(shutil.copytree(sound, hit))
        aims = [range(len(data)), range(len(data)), *targets(data, stored)]
        for number in range(args.flips):
            shutil.rmtree(hit)
            shutil.copytree(sound, hit)
            at, bit = chance.choice(aims[number % len(aims)]), chance.randrange(8)
            (hit / "catalog.db").write_bytes(data[:at] + bytes([data[at] ^ 1 << bit]) + data[at + 1 :])
            counts["changed"] += (is_changed := contents(hit / "catalog.db") != stored)
            is_reported = any(each.subject == "catalog" for each in doctor(hit, config=CONFIG).faults)
            if not (is_changed or is_reported):
                continue
            problems = ["missed"] * (not is_reported)
            try:
                now_served, now_written = use(hit)
                problems += ["served"] * (not now_served <= served) + ["written"] * (now_written != lines)
            except Exception as error:
                counts["unclear"] += 1
                print(f"byte {at}, bit {bit}: {error!r:.100}", file=sys.stderr)
            counts.update(problems)
            if problems:
                print(f"byte {at}, bit {bit}: {', '.join(problems)}", file=sys.stderr)
    print(
        f"{args.flips} flips, of which {counts['changed']} changed a text, a label or another value: "
        f"doctor missed {counts['missed']}; {counts['served']} were served and {counts['written']} reached the files; "
        f"{counts['unclear']} ended a call with an error that is not bethink's own"
    )
    sys.exit(counts["missed"] + counts["served"] + counts["written"] > 0)


if __name__ == "__main__":
    main()
