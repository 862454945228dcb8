"""nDCG@10 of BM25 alone on sets in BEIR's layout, beside tantivy's English analyzer.

usage: keyword_quality.py SET...
Title and text form one field, and a query is an OR of all its terms.
"""

import csv
import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean

import tantivy

from bethink.evaluation import ndcg_at_k
from bethink.lexical import BooleanClause, BooleanQuery, Index, Occur, Schema, TermQuery, TextField, get_analyzer


def records(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def judgements(folder):
    grades = defaultdict(dict)
    with (folder / "qrels" / "test.tsv").open(encoding="utf-8") as lines:
        for query, doc, grade in list(csv.reader(lines, delimiter="\t"))[1:]:
            grades[query][doc] = max(int(grade), 0)
    return grades


def rank_with_bethink(texts, questions):
    analyzer = get_analyzer("english")
    with tempfile.TemporaryDirectory() as folder:
        index = Index.create(folder, Schema(body=TextField(analyzer=analyzer.name)))
        with index.open_reader() as empty, empty.extended({"body": text} for text in texts) as reader:
            for question in questions:
                clauses = [
                    BooleanClause(Occur.SHOULD, TermQuery("body", term)) for term in analyzer.query_terms(question)
                ]
                yield reader.top_documents(BooleanQuery(clauses), 10)[0].tolist()


def rank_with_tantivy(texts, questions):
    schema = tantivy.SchemaBuilder().add_text_field("body", tokenizer_name="en_stem").build()
    index = tantivy.Index(schema)
    writer = index.writer(1_000_000_000, 1)
    for text in texts:
        writer.add_document(tantivy.Document(body=text))
    writer.commit()
    index.reload()
    searcher = index.searcher()
    for question in questions:
        query, _ = index.parse_query_lenient(" ".join(re.findall(r"[^\W_]+", question.lower())), ["body"])
        yield [address.doc for _, address in searcher.search(query, 10).hits]


def main():
    for folder in map(Path, sys.argv[1:]):
        corpus, grades = records(folder / "corpus.jsonl"), judgements(folder)
        queries = [query for query in records(folder / "queries.jsonl") if query["_id"] in grades]
        texts = [f"{doc.get('title', '')}\n{doc['text']}" for doc in corpus]
        for name, rank in (("bethink", rank_with_bethink), ("tantivy", rank_with_tantivy)):
            rankings = rank(texts, [query["text"] for query in queries])
            scores = [
                ndcg_at_k([corpus[doc]["_id"] for doc in docs], grades[query["_id"]], 10, gain="linear")
                for query, docs in zip(queries, rankings, strict=True)
            ]
            print(f"{folder.name:12} {name:8} nDCG@10 {fmean(scores):.3f}")


if __name__ == "__main__":
    main()
