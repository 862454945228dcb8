"""Time whole `bethink` processes on a folder of manuals, beside SQLite FTS5 and a bare import.

usage: indexing_speed.py FOLDER [--rounds N]

FOLDER holds `*.rst.txt` files, as Debian's linux-doc-6.1 and python3.11-doc do once unpacked. The FTS5 load is timed
within this process, with no start-up. Each figure is the best of its rounds.
"""

import argparse
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from _debian import manuals
from bethink import Config, Engine
from bethink.models import load_embedder
from bethink.workspace.folder import model_cache

QUESTION = "how do I limit the memory of a control group?"


class Filler:
    """Stands in for the real model's passage vectors, which would take half an hour and cost a recall the same."""

    def __init__(self):
        real = load_embedder(Config().embedder, model_cache())
        self.fingerprint, self.embed_query = real.fingerprint, real.embed_query
        self._centre = real.embed_query("manual")

    def embed_passages(self, texts):
        return self._centre + np.random.default_rng(len(texts[0])).normal(0, 0.1, (len(texts), len(self._centre)))


def seconds(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*arguments):
    environment = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    return lambda: subprocess.run(
        [sys.executable, *map(str, arguments)], check=True, capture_output=True, env=environment
    )


def load_fts5(folder, database):
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(path UNINDEXED, body, tokenize='porter unicode61')")
        files = ((str(path), path.read_text(errors="replace")) for path in folder.rglob("*.rst.txt"))
        db.executemany("INSERT INTO t VALUES (?, ?)", files)


def copy_manuals(source, target):
    for page in manuals(source):
        copy = target / page.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(page, copy)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        pages = Path(scratch, "manuals")
        copy_manuals(args.folder, pages)
        rounds = []
        for number in range(args.rounds):
            workspace = Path(scratch, f"workspace-{number}")
            add = process("-m", "bethink", "--workspace", workspace, "add", pages, "--no-embed")
            rounds.append([seconds(lambda: load_fts5(pages, f"{workspace}.db")), seconds(add), seconds(add)])  # noqa: B023
        fts5, first, again = np.min(rounds, axis=0)
        with Engine.open(workspace, embedder=Filler()) as engine:
            engine.sync()
            status = engine.status()
        recall = process("-m", "bethink", "--workspace", workspace, "recall", QUESTION)
        bare = process("-c", "import numpy, onnxruntime")
        imports, recalling = np.min([[seconds(bare), seconds(recall)] for _ in range(5 * args.rounds)], axis=0)
    print(f"{status.collections[0].files:,} files, {status.passages:,} passages; the FTS5 load takes {fts5:.2f} s")
    print(f"add --no-embed {first:.2f} s, {first / fts5:.1f}x the FTS5 load")
    print(f"add again      {again:.2f} s, {again / fts5:.2f}x the FTS5 load")
    print(f"hybrid recall  {recalling:.2f} s, {recalling / imports:.1f}x importing NumPy and ONNX Runtime")


if __name__ == "__main__":
    main()
