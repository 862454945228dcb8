"""The keyword engine: queries, the text that its kernel scans, and its files under valid checksums."""

import json
from contextlib import contextmanager, suppress
from random import Random

from pytest import MonkeyPatch

from bethink.core.errors import BethinkError
from bethink.lexical import Index, QuerySyntaxError, TooManyTermsError, parse_query
from fuzz import mutation
from fuzz.target import Target, encoded, text_of
from lexical.test_corruption import exercise, forged, pack_everything
from support.keyword import SCHEMA, NaiveScorer, edit_manifest, forge_segment, segment_files

_QUERIES = encoded(
    'title:t* AND "x the y" OR (replication AND NOT w1) -w2',
    'body:("x \\"y\\" w3" or re*) and not -(id:d3 数据库) w4-w5',
    "((x) AND (y OR (NOT w7 AND replicat*))) Café don't",
)
_TEXTS = encoded(
    "Kafka's follower-replicas & <b>ISR</b> lag 3.14 snake_case camelCase Straße İstanbul cafe\u0301",
    "分布式数据库の検索 한국어 ไทย नमस्ते ﬁｘ 🌱 x\u200dy " + "long" * 80,
)


def _documents():
    rng = Random(1)
    for number in range(70):
        words = rng.choices(["x", "y", "the", "replication", f"w{number % 20}"], k=300 if number == 9 else 6)
        yield {"id": f"d{number}", "title": "t", "body": " ".join(words), "row": number % 5}


def _index(scratch):
    index = Index.create(scratch / "index", SCHEMA)
    with index.writer() as writer:
        for document in _documents():
            writer.add_document(**document)
        writer.commit()
    return index


@contextmanager
def query(scratch):
    """A query is refused with a place inside it, or else it finds what a naive scorer finds."""
    naive = NaiveScorer(list(_documents()))

    def check(data):
        source = text_of(data)
        try:
            parsed = reader.rewrite(parse_query(source, SCHEMA, "body"))
        except QuerySyntaxError as error:
            assert 0 <= error.offset <= len(source) and str(error)
            return
        except TooManyTermsError:
            return
        top = reader.search(parsed, 100, highlight_fields=["body"])
        if len(source) < 300 and "hidden" not in source:
            assert {hit.stored_fields["id"] for hit in top.hits} == {found for found, _ in naive.ranking(parsed)}

    with _index(scratch).open_reader() as reader:
        yield Target(check, _QUERIES, runs=300)


@contextmanager
def text(scratch):
    """Any text can be indexed, comes back as it was, and is found by its own words."""

    def check(data):
        body = data.decode(errors="surrogateescape")
        with empty.extended([{"body": body}]) as reader, suppress(QuerySyntaxError):
            words = body.replace('"', " ").replace("\\", " ").split()[:20]
            phrases = " ".join(f'"{word}"' for word in words if len(word) < 400)
            hits = reader.search_text(phrases, "body", highlight_fields=["body"]).hits
            assert [hit.stored_fields["body"] for hit in hits] == [body]

    with Index.create(scratch / "index", SCHEMA).open_reader() as empty:
        yield Target(check, _TEXTS, runs=100)


@contextmanager
def segment(scratch):
    """A forged segment gives answers or a BethinkError, and the kernel stays inside its arrays."""
    index = _index(scratch)
    with MonkeyPatch.context() as monkeypatch:
        pack_everything(monkeypatch)
        packed = _index(scratch / "packed")
    contents = [segment_files(each)[0].read_bytes()[:-8] for each in (index, packed)]

    def check(data):
        forge_segment(index, data)
        with suppress(BethinkError):
            exercise(index)

    def mutate(rng, data):
        return forged(rng, rng.choice(contents)) if rng.random() < 0.7 else mutation.of_binary(rng, data)

    yield Target(check, contents, runs=40, mutate=mutate, is_text=False)


@contextmanager
def manifest(scratch):
    """So does a forged manifest."""
    index = _index(scratch)
    with index.writer(auto_merge=False) as writer:
        writer.delete_by_term("id", "d4")
        writer.add_document(id="e", body="x")
        writer.commit(metadata={"position": "7"})
    files = {path: path.read_bytes() for path in index.path.iterdir()}
    seeds = [json.dumps(json.loads(files[index.path / "manifest.json"])["commit"]).encode()]

    def check(data):
        for path, content in files.items():
            path.unlink(missing_ok=True)
            path.write_bytes(content)
        try:
            fields = dict(json.loads(data))
        except (ValueError, TypeError):
            (index.path / "manifest.json").write_bytes(data)
        else:
            edit_manifest(index, lambda commit: (commit.clear(), commit.update(fields)))
        with suppress(BethinkError):
            exercise(Index.open(index.path))

    yield Target(check, seeds, runs=40, mutate=lambda rng, data: mutation.of_json(rng, data, seeds), is_text=False)
