"""Build cost and the speed of several kinds of query, beside tantivy and bm25s: one thread, one run.

usage: keyword_queries.py UNPACKED QUERIES.jsonl... [--copies N]
UNPACKED is described in _debian.py. Each QUERIES file has a "text" on every line. With --copies the only peer is
bethink itself, on the corpus repeated N times.
"""

import argparse
import json
import random
import re
import tempfile
import time
from pathlib import Path

import bm25s
import Stemmer
import tantivy

from _debian import paragraphs
from bethink.lexical import Index, NumberField, Schema, TextField, get_analyzer, kernel_name

ROUNDS = 5
DELETED_GROUP, GROUPS = 0, 5


class Bethink:
    def __init__(self, folder, texts):
        schema = Schema(body=TextField(stored=True, analyzer="english"), group=NumberField())
        self.index = Index.create(folder, schema)
        with self.index.writer() as writer:
            for i, text in enumerate(texts):
                writer.add_document(body=text, group=i % GROUPS)
            writer.commit()
        self.reader = self.index.open_reader()

    def delete(self):
        with self.index.writer(auto_merge=False) as writer:
            writer.delete_by_term("group", DELETED_GROUP)
            writer.commit()
        self.reader = self.reader.reopen()

    def search(self, query, top_k, count, fetch):
        hits = self.reader.search_text(query, "body", top_k, count=count).hits
        return [hit.stored_fields for hit in hits] if fetch else hits


class Tantivy:
    def __init__(self, folder, texts):
        folder.mkdir()
        schema = tantivy.SchemaBuilder().add_text_field("body", stored=True, tokenizer_name="en_stem")
        self.index = tantivy.Index(schema.add_integer_field("group", indexed=True).build(), path=str(folder))
        writer = self.index.writer(1_000_000_000, 1)
        for i, text in enumerate(texts):
            writer.add_document(tantivy.Document(body=text, group=i % GROUPS))
        self._publish(writer)

    def delete(self):
        writer = self.index.writer(1_000_000_000, 1)
        writer.delete_documents_by_term("group", DELETED_GROUP)
        self._publish(writer)

    def _publish(self, writer):
        writer.commit()
        writer.wait_merging_threads()
        self.index.reload()
        self.searcher = self.index.searcher()

    def search(self, query, top_k, count, fetch):
        hits = self.searcher.search(self.index.parse_query(query, ["body"]), top_k, count=count).hits
        return [self.searcher.doc(address) for _, address in hits] if fetch else hits


class Bm25s:
    """It has OR queries only."""

    def __init__(self, folder, texts):
        self._stem = Stemmer.Stemmer("english").stemWords
        self._ranker = bm25s.BM25(k1=1.2, backend="numba")
        tokens = bm25s.tokenize(texts, stemmer=self._stem, show_progress=False)
        self._ranker.index(tokens, show_progress=False)
        self._ranker.save(folder)

    def search(self, query, top_k, count, fetch):
        found = self._ranker.retrieve([self._stem(query.split())], k=top_k, n_threads=1, show_progress=False)
        return found.documents[0]


def questions(paths):
    stop_words = get_analyzer("english").stop_words
    for path in paths:
        for line in path.read_text(encoding="utf-8").splitlines():
            words = re.findall(r"[^\W_]{2,}", json.loads(line)["text"].lower())
            yield " ".join(dict.fromkeys(word for word in words if word not in stop_words))


def word_pairs(texts, count):
    """Neighbouring words from the corpus, so that each phrase has a match."""
    rng, stop_words, pairs = random.Random(0), get_analyzer("english").stop_words, []
    while len(pairs) < count:
        found = re.findall(r"\b([a-z]{3,}) ([a-z]{3,})\b", rng.choice(texts))
        pairs += [pair for pair in found if stop_words.isdisjoint(pair)][:1]
    return pairs


def compare(label, engines, queries, top_k=10, count=False, fetch=False):
    best, hits = dict.fromkeys(engines, float("inf")), {}
    for _ in range(ROUNDS):
        for engine in engines:
            start = time.process_time()
            hits[engine] = sum(len(engine.search(query, top_k, count, fetch)) for query in queries)
            best[engine] = min(best[engine], (time.process_time() - start) / len(queries) * 1e3)
    ours, theirs = best.values()
    print(f"{label:26} {ours:.3f} ms; peer {theirs:.3f} ms, {theirs / ours:.2f}x; hits {list(hits.values())}")


def peak_megabytes():
    status = Path("/proc/self/status")
    return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) / 1e3 if status.exists() else float("nan")


def build(kind, folder, texts):
    start = time.process_time()
    engine = kind(folder, texts)
    seconds, size = time.process_time() - start, sum(path.stat().st_size for path in folder.iterdir()) / 1e6
    print(f"{kind.__name__}: built in {seconds:.1f} s, {size:.0f} MB; the process's peak is {peak_megabytes():.0f} MB")
    return engine


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("unpacked")
    parser.add_argument("queries", type=Path, nargs="+")
    parser.add_argument("--copies", type=int, default=1)
    args = parser.parse_args()
    texts, ors = paragraphs(args.unpacked), list(questions(args.queries))
    pairs, peer = word_pairs(texts, len(ors)), Tantivy if args.copies == 1 else Bethink
    print(f"{len(texts)} passages, {len(ors)} queries of each kind, {kernel_name()} kernel, CPU time")
    with tempfile.TemporaryDirectory() as scratch:
        engines = [
            build(Bethink, Path(scratch, "ours"), texts),
            build(peer, Path(scratch, "peer"), texts * args.copies),
        ]
        start = time.process_time()
        Index.open(Path(scratch, "ours")).open_reader().close()
        print(f"opening bethink's index takes {(time.process_time() - start) * 1e3:.0f} ms")
        compare("OR, top 10", engines, ors)
        if args.copies == 1:
            compare("OR, top 10, beside bm25s", [engines[0], build(Bm25s, Path(scratch, "bm25s"), texts)], ors)
        compare("OR, top 100", engines, ors, top_k=100)
        compare("OR, counting all matches", engines, ors, count=True)
        compare("OR, with stored text", engines, ors, fetch=True)
        compare("AND of two words", engines, [f"{first} AND {second}" for first, second in pairs])
        compare("phrase of two words", engines, [f'"{first} {second}"' for first, second in pairs])
        for engine in engines:
            engine.delete()
        compare("OR, a fifth deleted", engines, ors)


if __name__ == "__main__":
    main()
