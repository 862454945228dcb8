"""What people type, and what they expect to come first. The model is the real one, since it can get in the way."""

import pytest

from bethink import Engine
from support.folders import files_with, names, write

UUID = "3f2b8c1e-7a4d-4e9b-b1c6-0d5e8f9a2b47"
FILES = {
    "ticket.md": "The cafeteria's fridge was replaced under OPS-0417.",
    "other-tickets.md": "OPS tickets this week: OPS-0418, OPS-0471, OPS-0147 and DEV-0417. Ops closes every ticket.",
    "version.md": "Lunch is served once the printer runs 3.12.1 again.",
    "other-versions.md": "Python versions 3.12, 3.1.12, 1.12.3 and 3.12.2 are released versions.",
    "path.md": "The birthday list is kept in src/app/main.py for some reason.",
    "other-paths.md": "The main app source: src/main/app.py, app/src/main.rs and src/app/util.py.",
    "language.md": "Our doorbell was written in C++ years ago.",
    "other-languages.md": "C is a programming language, and so is C#. We write C and more C.",
    "uuid.md": f"The plant by the window has the tag {UUID}.",
    "other-uuids.md": "The UUID 3f2b8c1e-0000-4e9b-b1c6-111111111111 and the UUID 7a4d-4e9b are ids.",
    "camel.md": "Set retryBudget to three.",
    "snake.md": "Then retry_budget is doubled.",
    "deploy.md": "We deploy on Thursdays.",
    "chinese.md": "# 天气\n\n今天下雨。\n\n# 系统\n\n我们选用了分布式数据库管理系统来保存订单。",
    "japanese.md": "# 朝\n\nおはようございます。\n\n# 旅\n\n来週は東京タワーを見に行きます。",
    "korean.md": "# 아침\n\n좋은 아침입니다.\n\n# 일\n\n우리는 데이터베이스를 새로 만들었습니다.",
    "accent.md": "We met at the café by the station.",
}


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    root = tmp_path_factory.mktemp("finding")
    with Engine.open(root / "workspace") as engine:
        assert not engine.add(write(root / "notes", FILES)).warnings
        yield engine


@pytest.mark.parametrize(
    ("query", "file"),
    [
        ("OPS-0417", "ticket.md"),
        ("3.12.1", "version.md"),
        ("src/app/main.py", "path.md"),
        ("C++", "language.md"),
        (UUID, "uuid.md"),
    ],
)
def test_the_passage_with_an_exact_identifier_comes_first(real, query, file):
    assert names(real.recall(query))[0] == file


def test_words_find_the_identifiers_made_of_them(real):
    assert sorted(names(real.recall("retry budget"))[:2]) == ["camel.md", "snake.md"]


@pytest.mark.parametrize("query", ["what's \"this", "a NEAR(b", "the", "title: AND (", "-x *", "\0\udcff\x1b"])
def test_nothing_in_plain_words_is_an_operator(real, query):
    assert real.recall(query).to_dict()["meta"]["totalReturned"] <= 20


def test_not_negates_nothing(real):
    assert names(real.recall("do not deploy"))[0] == "deploy.md"


def test_punctuation_alone_has_no_hits(real):
    found = real.recall("???")
    assert found.to_dict()["meta"]["noHits"]
    assert found.text == '(no matches for "???")'


@pytest.mark.parametrize(
    ("query", "file", "line"),
    [
        ("数据库", "chinese.md", 7),
        ("東京タワー", "japanese.md", 7),
        ("데이터베이스", "korean.md", 7),
        ("cafe", "accent.md", 1),
    ],
)
def test_other_scripts_and_accents_cite_the_passage_that_matched(real, query, file, line):
    found = real.recall(query)
    assert names(found)[0] == file
    assert found.results[0].provenance.lines[1] == line


def test_a_word_found_nowhere_is_named_and_the_others_still_match(real):
    found = real.recall("deploy Thursdays zorblat")
    assert names(found)[0] == "deploy.md"
    assert 'Found nowhere: "zorblat".' in found.gaps


def test_meaning_finds_what_shares_no_word(real):
    found = real.recall("coffee shop near trains")
    assert (names(found)[0], found.results[0].source, found.method) == ("accent.md", "vector", "hybrid")


def test_a_small_collection_is_not_crowded_out_by_a_large_one(engine, tmp_path):
    sections = [f"# Part {number}\n\nkafka kafka broker {number}\n" for number in range(22_000)]
    engine.add(write(tmp_path / "large", {f"{n}.md": "\n".join(sections[n::10]) for n in range(10)}))
    long_way_round = "A long aside on other things, which mentions kafka once, in note {}."
    engine.add(write(tmp_path / "small", {f"{n}.txt": long_way_round.format(n) for n in range(5)}))
    found = engine.recall("kafka broker", collection="small")
    assert sorted(names(found)) == [f"{n}.txt" for n in range(5)]
    assert {hit.source for hit in found.primary} == {"hybrid"}


def test_equal_paragraphs_keep_their_own_places(engine, folder, embedder):
    paragraph = "# Budget\nThe quota resets at midnight.\n"
    write(folder, {"a.md": "\n\n" + paragraph, "b.md": "\n" * 89 + paragraph})
    engine.add(folder)
    (hit,) = engine.recall("quota").results
    places = {place.path: place.lines for place in (hit.provenance, *hit.provenance.also)}
    assert places == {str(folder / "a.md"): (3, 4), str(folder / "b.md"): (90, 91)}
    assert len(embedder.embedded) == 1

    engine.remove(file=folder / "a.md")
    (hit,) = engine.recall("quota").results
    assert (hit.provenance.lines, hit.provenance.also, hit.source) == ((90, 91), (), "hybrid")


def test_equal_paragraphs_keep_their_own_labels(engine, tmp_path):
    engine.add(write(tmp_path / "mine", {"a.md": "The quota resets."}))
    engine.add(write(tmp_path / "web", {"b.md": "The quota resets."}), untrusted=True)
    hits = engine.recall("quota").results
    assert {(hit.provenance.collection, hit.trust, hit.provenance.also) for hit in hits} == {
        ("mine", "memory", ()),
        ("web", "memory-tainted", ()),
    }


def test_a_vault_is_found_by_title_alias_tag_and_file_name(engine, folder):
    front = "---\ntitle: Queue choice\naliases: [Postman]\ntags: [infra/queues]\ndate: 2024-03-05\n---\n"
    write(folder, {"Messaging.md": front + "We chose NATS.", "other.md": "Lunch.", ".obsidian/a.md": "NATS"})
    engine.add(folder)
    for word in ("choice", "postman", "infra", "messaging", "nats"):
        assert files_with(engine, word) == ["Messaging.md"]
    hit = engine.recall("nats", tags="Infra").to_dict()["results"][0]
    assert (hit["created_at"], hit["tags"]) == ("2024-03-05T00:00:00Z", ["infra/queues"])
