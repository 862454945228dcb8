"""Warm recall over a million passages, beside FTS5 plus a float32 NumPy scan with the same embedder.

usage: recall_at_scale.py UNPACKED DATA WORK [--passages N] [--runs N]

UNPACKED holds Debian's dict-gcide, linux-doc-6.1 and python3.11-doc; DATA the scifact and cranfield folders, whose
questions are asked; WORK keeps what is built, for the next run. The text is real: each paragraph, and then pairs of
halves of paragraphs until there are enough. Half is stored as documents, and half as an agent's turns with word codes.
The vectors and codes are not the text's own: see `_large.Perturbing`. Linux only.
"""

import argparse
import json
import re
import sqlite3
import statistics
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np

from _large import Perturbing, corpus, median_ms, open_engine, perturbing_for, questions, write_files, write_sessions
from bethink import Sensitivity
from bethink.lexical import get_analyzer
from bethink.store.search.vector_codes import unit_length, unpack
from bethink.store.tables import word_codes


def build(unpacked, work, count):
    texts = corpus(unpacked, count)
    with open_engine(work / "workspace", perturbing_for(texts)) as engine:
        # Fifty at a time, so that files and sessions are on the same subjects.
        documents, turns = ([text for at, text in enumerate(texts) if at // 50 % 2 == half] for half in (0, 1))
        engine.add(write_files(documents, work / "files"))
        engine.add(write_sessions(turns, work / "sessions"))
    (work / "fts5.db").unlink(missing_ok=True)
    with sqlite3.connect(work / "fts5.db") as db:
        db.execute("CREATE VIRTUAL TABLE t USING fts5(body, tokenize='porter unicode61')")
        db.executemany("INSERT INTO t VALUES (?)", ((text,) for text in texts))
    (work / "built").touch()


def measure_bethink(work, asked):
    """In a process of its own, so that its memory is its own."""
    with open_engine(work / "workspace", Perturbing()) as engine:
        median_ms(engine.recall, asked)
        milliseconds = median_ms(engine.recall, asked)
        private = re.search(r"RssAnon:\s+(\d+)", Path("/proc/self/status").read_text())[1]
    print(json.dumps([milliseconds, int(private) / 1e3]))


def all_vectors(work):
    found = sqlite3.connect(work / "workspace/catalog.db").execute(
        "SELECT id, vector FROM passages JOIN vectors USING (vector_key)"
    )
    rows, packed = zip(*found, strict=True)
    return np.array(rows), unpack(list(packed))


def measure_peer(work, asked, embedder, vectors):
    db, analyzer = sqlite3.connect(work / "fts5.db"), get_analyzer("english")

    def ask(question):
        # Without stop words, which would slow FTS5 far more.
        words = " OR ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", question) if analyzer.terms(word))
        db.execute("SELECT rowid, body FROM t WHERE t MATCH ? ORDER BY rank LIMIT 100", (words,)).fetchall()
        np.argpartition(vectors @ embedder.embed_query(question), -100)[-100:]

    median_ms(ask, asked[:5])
    return median_ms(ask, asked)


def shortlist_recall(work, asked, embedder, rows, vectors):
    found = 0
    with (
        open_engine(work / "workspace", embedder) as engine,
        engine._search_parts()[0].view(Sensitivity.SECRET) as view,
    ):
        for question in asked:
            vector = unit_length(embedder.embed_query(question))
            exact = rows[np.argpartition(vectors @ vector, -10)[-10:]]
            found += np.isin(exact, view.nearest(vector, 100)[0]).sum()
    return found / (10 * len(asked))


def codes_compared(work, asked, embedder):
    """For each question, how many turns' word codes its recall compared."""
    counts = []
    with (
        open_engine(work / "workspace", embedder) as engine,
        mock.patch.object(word_codes, "best_cosines", wraps=word_codes.best_cosines) as compare,
    ):
        for question in asked:
            compare.reset_mock()
            engine.recall(question)
            counts.append(sum(bool(codes) for call in compare.call_args_list for codes in call.args[0]))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("unpacked", "data", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--passages", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    asked = questions(args.data)
    if args.child:
        return measure_bethink(args.work, asked)
    if not (args.work / "built").exists():
        build(args.unpacked, args.work, args.passages)
    embedder, (rows, vectors) = Perturbing(), all_vectors(args.work)
    print(f"{len(rows):,} passages")
    for _ in range(args.runs):
        ours, megabytes = json.loads(subprocess.check_output([sys.executable, *sys.argv, "--child"]))
        theirs = measure_peer(args.work, asked, embedder, vectors)
        print(f"bethink {ours:.1f} ms in {megabytes:.0f} MB of private memory", end=", ")
        print(f"FTS5 and NumPy {theirs:.0f} ms: {theirs / ours:.1f}x as fast", flush=True)
    counts = codes_compared(args.work, asked, embedder)
    print(f"{np.count_nonzero(counts)} of {len(asked)} recalls compared word codes", end=", ")
    print(f"of {statistics.median(counts):.0f} turns at the median")
    kept = shortlist_recall(args.work, asked, embedder, rows, vectors)
    print(f"the 100 vector candidates hold {kept:.1%} of an exact scan's top 10")
    return None


if __name__ == "__main__":
    main()
