"""The PostgreSQL store beside the embedded one: evidence recall on conversations, and latency as it grows.

usage: postgres_store.py URL UNPACKED DATA [--passages N…]

URL names a scratch database, whose `bethink` schema is DROPPED. UNPACKED holds Debian's dict-gcide, linux-doc-6.1 and
python3.11-doc, and DATA the locomo, scifact and cranfield folders. The large workspaces have perturbed vectors.
"""

import argparse
import random
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psycopg

from _cached_embedder import CachedEmbedder
from _large import Perturbing, corpus, median_ms, open_engine, perturbing_for, questions, write_files
from bethink import Config, Engine, Sensitivity
from bethink.config import IndexConfig
from bethink.eval.sets import read_judged_sets
from bethink.evaluation import recall_at_k
from bethink.store.database import batches

ROUNDS = 4


def run(url, statement):
    if url:
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(statement)


def emptied(url):
    run(url, "DROP SCHEMA IF EXISTS bethink CASCADE")
    return url


def evidence_recall(url, conversations, embedder):
    shares = []
    for judged in read_judged_sets(conversations):
        with tempfile.TemporaryDirectory() as scratch, open_engine(scratch, embedder, emptied(url)) as engine:
            engine.add(judged.folder / "sessions.jsonl")
            for text, grades in judged.questions:
                refs = dict.fromkeys(hit.provenance.ref for hit in engine.recall(text).primary)
                shares.append(recall_at_k(list(refs), set(grades), 10))
    return statistics.mean(shares)


def share_of_exact_top(engine, embedder, asked):
    with engine._search_parts()[0].view(Sensitivity.SECRET) as view:
        rows = np.flatnonzero(view.visible)
        vectors, shares = view.vectors(rows), []
        for vector in map(embedder.embed_query, asked):
            shares.append(np.isin(rows[np.argsort(vectors @ vector)[-10:]], view.nearest(vector, 100)[0]).mean())
    return statistics.mean(shares)


def compare(url, files, embedder, asked):
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        engines, adding = {}, {}
        for name, store in (("embedded", ""), ("PostgreSQL", emptied(url))):
            engines[name] = stack.enter_context(open_engine(Path(scratch, name), embedder, store))
            adding[name] = median_ms(engines[name].add, [files]) / 1e3
        run(url, "ANALYZE")  # as autovacuum does within a minute or so
        thin = Config(store=url, index=IndexConfig(local_vectors=0))
        engines["its HNSW index"] = stack.enter_context(
            Engine.open(Path(scratch, "thin"), config=thin, embedder=embedder)
        )
        # They take turns, so that all meet the same machine. The first round warms them.
        times = {name: [] for name in engines}
        for some in batches(asked * ROUNDS, 10):
            for name, engine in engines.items():
                times[name] += [median_ms(engine.recall, [question]) for question in some]
        recalling = {name: statistics.median(each[len(asked) :]) for name, each in times.items()}
        for name, engine in engines.items():
            told = [f"add {adding[name]:.0f} s ({adding[name] / adding['embedded']:.1f}x)"] if name in adding else []
            told.append(f"recall {recalling[name]:.1f} ms ({recalling[name] / recalling['embedded']:.2f}x)")
            told.append(f"{share_of_exact_top(engine, embedder, asked):.1%} of the exact top 10")
            print(f"  {name}: {', '.join(told)}, note {median_ms(engine.note, asked[:30]):.0f} ms", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("unpacked", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--passages", type=int, nargs="*", default=[10_000, 100_000])
    args = parser.parse_args()
    stores = {"embedded": "", "PostgreSQL": args.url}
    with tempfile.TemporaryDirectory() as scratch:
        real = CachedEmbedder(Perturbing().model, scratch)
        for name, url in stores.items():
            print(f"{name}: evidence recall@10 {evidence_recall(url, args.data / 'locomo', real):.3f}", flush=True)
        texts = corpus(args.unpacked, 360_000)
        embedder = perturbing_for(texts)
        for count in args.passages:
            files = write_files(random.Random(0).sample(texts, count), Path(scratch, str(count)))
            print(f"{count:,} passages")
            compare(args.url, files, embedder, questions(args.data))


if __name__ == "__main__":
    main()
