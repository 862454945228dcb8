import math

import pytest

from bethink.core.errors import BethinkError
from bethink.evaluation import mean_reciprocal_rank, ndcg_at_k
from bethink.lexical import Index, KeywordField, Schema, TermQuery, TextField
from support.keyword import ids

DOCUMENTS = {
    "replicas": ("Follower replicas", "Each follower copies the log of its leader and reports how far it has come."),
    "election": (
        "Choosing a leader",
        "When the leader fails, one of the follower replicas that are in step takes over.",
    ),
    "social": (
        "Audience report",
        "Our follower count rose after we sold replicas of the trophy, more replicas than ever.",
    ),
    "compaction": ("Log compaction", "Compaction keeps the newest record for each key and discards the older ones."),
    "retention": ("Retention", "A log is deleted after seven days unless compaction is switched on."),
    "backup": ("Nightly backups", "The backup job copies every database to cold storage and verifies its checksum."),
    "restore": ("Restoring a database", "To restore, fetch the newest backup, verify the checksum and replay the log."),
    "lunch": ("Canteen", "Soup is served until two; the leader of the kitchen takes requests."),
}
JUDGEMENTS = {  # Model-labelled: 2 answers the question, 1 bears on it.
    "follower replicas": {"replicas": 2, "election": 1},
    "what happens when a leader fails": {"election": 2, "replicas": 1},
    "compacting logs": {"compaction": 2, "retention": 1},
    "restore database from backup": {"restore": 2, "backup": 1},
}


def judged_reader(folder, title_boost):
    title = TextField(analyzer="english", boost=title_boost)
    index = Index.create(folder, Schema(id=KeywordField(stored=True), title=title, body=TextField(analyzer="english")))
    with index.open_reader() as empty:
        return empty.extended({"id": key, "title": title, "body": body} for key, (title, body) in DOCUMENTS.items())


def ranking(reader, question):
    return [hit.stored_fields["id"] for hit in reader.search_text(question, ["title", "body"]).hits]


def test_the_judged_questions_are_answered_first(tmp_path):
    with judged_reader(tmp_path, 2.0) as reader:
        rankings = [ranking(reader, question) for question in JUDGEMENTS]
    answers = [{key for key, grade in grades.items() if grade == 2} for grades in JUDGEMENTS.values()]
    assert mean_reciprocal_rank(rankings, answers) == 1
    assert all(ndcg_at_k(ranked, grades, 5) > 0.9 for ranked, grades in zip(rankings, JUDGEMENTS.values(), strict=True))


def test_a_title_boost_changes_the_order(tmp_path):
    with judged_reader(tmp_path / "low", 0.1) as low, judged_reader(tmp_path / "high", 2.0) as high:
        assert ranking(low, "follower replicas")[0] == "social"
        assert ranking(high, "follower replicas")[0] == "replicas"


def test_a_phrase_excludes_what_and_accepts(tmp_path):
    with judged_reader(tmp_path, 1.0) as reader:
        assert set(ranking(reader, "follower AND replicas")) == {"replicas", "election", "social"}
        assert set(ranking(reader, '"follower replicas"')) == {"replicas", "election"}


def test_a_phrase_keeps_the_gap_of_a_stop_word(reader_of):
    reader = reader_of(gap="distributed in systems", filled="distributed file system", close="distributed system")
    assert ids(reader, '"distributed the system"') == ["gap", "filled"]
    assert ids(reader, '"distributed system"') == ["close"]


def test_the_score_is_bm25_with_exact_lengths(reader_of, kernel):
    reader = reader_of(long="kafka " * 3 + "word " * 998, short="the kafka", other="word word word")
    idf, average = math.log(1 + 1.5 / 2.5), 1005 / 3
    expected = [idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * length / average)) for tf, length in ((1, 1), (3, 1001))]
    assert [hit.score for hit in reader.search_text("kafka", "body").hits] == pytest.approx(expected, rel=1e-10)


def test_repeats_of_a_term_saturate(reader_of):
    many, few = reader_of(few="kafka " * 5 + "x " * 95, many="kafka " * 100).search_text("kafka", "body").hits
    assert few.score < many.score < 1.3 * few.score


def test_ties_go_to_the_older_document(reader_of, kernel):
    reader_of(a="z y", b="x y")
    reader = reader_of(c="x y", d="z y")
    assert ids(reader, "x y z", top_k=3) == ["a", "b", "c"]


def test_deleted_documents_affect_neither_hits_nor_idf_nor_average_length(index, reader_of, kernel):
    before = reader_of(a="kafka log", b="kafka kafka broker", c="other").search_text("kafka broker", "body")
    reader_of(gone="kafka " * 50)
    with index.writer(auto_merge=False) as writer:
        writer.delete_by_term("id", "gone")
        with writer.refresh() as reader:
            assert (reader.max_doc, reader.doc_freq("body", "kafka"), reader.average_length("body")) == (4, 2, 2)
            assert reader.search_text("kafka broker", "body") == before


def test_rankings_are_equal_before_and_after_flush_commit_reopen_and_merge(index):
    def results(reader):
        with reader:
            return [
                reader.search_text(text, ["title", "body"]) for text in (*JUDGEMENTS, "lead* -soup", '"cold storage"')
            ]

    documents = [{"id": key, "title": title, "body": body} for key, (title, body) in DOCUMENTS.items()]
    with index.open_reader() as empty:
        expected = results(empty.extended(documents))
    with index.writer(auto_merge=False) as writer:
        for document in documents:
            writer.add_document(id="gone", body="leaders leading the log")
            writer.add_document(**document)
            writer.flush()
        writer.delete_by_term("id", "gone")
        assert results(writer.refresh()) == expected
        writer.commit()
        assert results(Index.open(index.path).open_reader()) == expected
        writer.merge()
        assert results(writer.refresh()) == expected
        writer.commit()
    assert results(index.open_reader()) == expected


def test_total_hits_counts_all_matches_unless_told_not_to(reader_of, kernel):
    reader = reader_of(a="x", b="x y", c="y", d="z")
    assert [
        (top.total_hits, len(top.hits)) for top in (reader.search_text("x y", "body", k) for k in (0, 1, 10**30))
    ] == [
        (3, 0),
        (3, 1),
        (3, 3),
    ]
    assert reader.search_text("x y", "body", count=False).total_hits is None


def test_a_bad_request_is_refused(reader_of):
    reader = reader_of(a="x")
    for call in (
        lambda: reader.search_text("x", "body", top_k=-1),
        lambda: reader.search_text("x", "body", top_k=1.5),
        lambda: reader.search_text(None, "body"),
        lambda: reader.search_text("x", "colour"),
        lambda: reader.search("x"),
        lambda: reader.search(TermQuery("note", "x")),
    ):
        with pytest.raises(BethinkError):
            call()
