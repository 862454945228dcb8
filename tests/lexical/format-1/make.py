"""Wrote index/ and answers.json beside it. It must be run by release 0.1.0, and its output must never change."""

import json
from pathlib import Path

from bethink.lexical import Index, KeywordField, NumberField, Schema, TextField

HERE = Path(__file__).parent
TEXT = "running runner runs kafka follower replicas Straße 数据库 retry_budget the lag broker"
WORDS = TEXT.split()
QUERIES = ["kafka lag", "kafka AND broker", '"follower replicas"', "runni*", "数据库 -lag", "id:d1*", "retry_budget"]

schema = Schema(
    id=KeywordField(stored=True), body=TextField(stored=True, analyzer="english"), row=NumberField(stored=True)
)
index = Index.create(HERE / "index", schema)
with index.writer() as writer:
    for i in range(60):
        body = " ".join(WORDS[(i + j * (1 + i % 4)) % len(WORDS)] for j in range(300 if i == 9 else 2 + i % 23))
        writer.add_document(id=f"d{i}", body=body, row=i - 5)
        if i == 49:
            writer.flush()
    writer.delete_by_term("id", "d4")
    writer.commit({"position": "60"})
with index.open_reader() as reader:
    hits = {query: reader.search_text(query, "body", 4).hits for query in QUERIES}
answers = {query: [[hit.score, hit.stored_fields] for hit in found] for query, found in hits.items()}
(HERE / "answers.json").write_text(json.dumps(answers) + "\n")
