"""Helpers for the tests of bethink.lexical, among them a scorer that shares nothing with it but the analyzer."""

import json
import math
import struct
from collections import defaultdict

import xxhash

from bethink.lexical import (
    BooleanClause,
    BooleanQuery,
    KeywordField,
    MatchAllQuery,
    MatchNoneQuery,
    NumberField,
    Occur,
    PhraseQuery,
    Schema,
    StoredField,
    TermQuery,
    TextField,
    get_analyzer,
)

SCHEMA = Schema(
    id=KeywordField(stored=True),
    title=TextField(stored=True, boost=2.0),
    body=TextField(stored=True, analyzer="english"),
    hidden=TextField(),
    note=StoredField(),
    row=NumberField(),
)


def boolean(must=(), should=(), must_not=()):
    roles = {Occur.MUST: must, Occur.SHOULD: should, Occur.MUST_NOT: must_not}
    return BooleanQuery(BooleanClause(occur, query) for occur, queries in roles.items() for query in queries)


def commit(index, **bodies):
    """Add a document for each id=body, in one segment."""
    with index.writer(auto_merge=False) as writer:
        for doc_id, body in bodies.items():
            writer.add_document(id=doc_id, body=body)
        writer.commit()


def ids(reader, query=None, top_k=1000):
    """The ids of a query's hits, best first; by default of all documents, oldest first."""
    top = reader.search(MatchAllQuery(), top_k) if query is None else reader.search_text(query, "body", top_k)
    return [hit.stored_fields["id"] for hit in top.hits]


def committed_ids(index):
    with index.open_reader() as reader:
        return ids(reader)


def segment_files(index):
    return sorted(index.path.glob("*.seg"))


def assert_at_rest(index):
    """Nothing is held, and the folder has the last commit's files and no other."""
    diagnostics = index.lifecycle_diagnostics()
    assert diagnostics.writer_owner is None
    assert not (diagnostics.reader_owners or diagnostics.segment_owners or diagnostics.temporary_jobs)
    with index.open_reader() as reader:
        expected = {"manifest.json", *(f"segment-{number:06d}.seg" for number in reader.segments)}
    assert {path.name for path in index.path.iterdir()} == expected


def edit_manifest(index, edit):
    """Change the commit and give it a valid checksum, as docs/segment-format.md describes."""
    path = index.path / "manifest.json"
    manifest = json.loads(path.read_bytes())
    edit(manifest["commit"])
    manifest["checksum"] = xxhash.xxh3_64_hexdigest(json.dumps(manifest["commit"], separators=(",", ":")).encode())
    path.write_text(json.dumps(manifest))


def forge_segment(index, content):
    """Replace the only segment by other content under valid checksums."""
    (path,) = segment_files(index)
    checksum = xxhash.xxh3_64_digest(content)
    path.unlink()
    path.write_bytes(content + checksum)
    edit_manifest(index, lambda commit: commit["segments"][0].update(checksum=checksum.hex()))


def array_places(content):
    """The byte range and item size of each array in a segment file."""
    (table_size,) = struct.unpack_from("<I", content, 12)
    for arrays in json.loads(content[16 : 16 + table_size])["sections"].values():
        for kind, offset, count, *packing in arrays.values():
            start, width = 16 + table_size + offset, int(kind[1])
            yield range(start, start + packing[0]) if packing else range(start, start + count * width, width)


class NaiveScorer:
    """BM25 by the book over a list of live documents."""

    def __init__(self, documents):
        self.documents = documents
        self.fields = {
            name: [_analyse(name, doc.get(name, "")) for doc in documents] for name in ("id", "title", "body")
        }

    def ranking(self, query):
        """(id, score) of each match; scores that differ only by rounding tie, and the older comes first."""
        scores = self._scores(query)
        return [(self.documents[i]["id"], scores[i]) for i in sorted(scores, key=lambda i: (-round(scores[i], 9), i))]

    def _scores(self, query):
        if isinstance(query, MatchAllQuery | MatchNoneQuery):
            return dict.fromkeys(range(len(self.documents)), 0.0) if isinstance(query, MatchAllQuery) else {}
        if isinstance(query, TermQuery):
            return self._bm25(query.field, [query.term], lambda places: len(places.get(query.term, ())))
        if isinstance(query, PhraseQuery):
            pairs = list(zip(query.terms, query.positions, strict=True))
            return self._bm25(
                query.field,
                query.terms,
                lambda places: len(set.intersection(*({p - at for p in places.get(term, ())} for term, at in pairs))),
            )
        must, should, must_not = (
            [self._scores(clause.query) for clause in query.clauses if clause.occur is occur]
            for occur in (Occur.MUST, Occur.SHOULD, Occur.MUST_NOT)
        )
        matches = set.intersection(*map(set, must)) if must else set().union(*should)
        return {i: sum(scores.get(i, 0) for scores in must + should) for i in matches.difference(*must_not)}

    def _bm25(self, field, terms, frequency):
        docs = self.fields[field]
        dfs = [sum(term in places for places, _ in docs) for term in terms]
        idf = sum(math.log(1 + (len(docs) - df + 0.5) / (df + 0.5)) for df in dfs)
        average = sum(length for _, length in docs) / max(len(docs), 1)
        return {
            i: SCHEMA[field].boost * idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * length / average))
            for i, (places, length) in enumerate(docs)
            if (tf := frequency(places))
        }


def _analyse(name, value):
    if name == "id":
        return {value: [0]}, 1
    marked = get_analyzer(SCHEMA[name].analyzer).marked_tokens(value)
    places = defaultdict(list)
    for token, _ in marked:
        places[token.term].append(token.position)
    return dict(places), sum(primary for _, primary in marked)
