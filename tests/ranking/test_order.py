import math

import pytest

from bethink import ConfigError, Engine
from support.fakes import WordEmbedder
from support.folders import write

SMALL_TALK = [
    ("chat", 40, "Ann", "The weather has been dreadful all week."),
    ("chat", 40, "Bo", "True, I have not left the flat since Sunday."),
    ("chat", 40, "Ann", "My sister is visiting soon, so I am tidying up."),
]
NOTES = {
    "kafka": "We left Kafka because running the brokers took too much of the team's time.",
    "lunch": "The canteen serves soup on Fridays.",
    "garden": "Prune the apple trees in late winter.",
}


def contents(engine, query, **options):
    return [hit.content for hit in engine.recall(query, **options).primary]


def test_an_answer_is_found_by_the_question_before_it(indexed, method):
    talk = [("s", 3, "Bo", "Did you ever get the boiler repaired?"), ("s", 3, "Ann", "Yes, last Tuesday!")]
    engine = indexed(turns=SMALL_TALK + talk, method=method)
    assert contents(engine, "When did Ann get the boiler repaired?")[0] == "Yes, last Tuesday!"


def test_the_turn_with_a_rare_word_beats_its_longer_neighbours(indexed, method):
    long = "That gives me a lot to think about, and I shall write back once I have slept on it. " * 3
    talk = [("s", 3, "Bo", long), ("s", 3, "Ann", "Zanzibar?"), ("s", 3, "Bo", long + "Promise.")]
    assert contents(indexed(turns=talk, method=method), "zanzibar")[0] == "Zanzibar?"


@pytest.mark.parametrize(("asked", "expected"), [("Ann", "Ann Lee"), ("bo", "Bo"), ("Will", "Will"), ("小明", "小明")])
def test_the_one_asked_about_comes_first(indexed, asked, expected):
    talk = [(who, 3, who, "Ann, Bo, Will, 小明: I adopted a cat.") for who in ("Ann Lee", "Bo", "Will", "小明")]
    assert indexed(turns=talk).recall(f"Which pet did {asked} say they will adopt?").primary[0].who == expected


def test_a_greeting_with_the_name_does_not_pass_for_an_answer(indexed):
    talk = [("a", 3, "Josephine", "Josephine here, hello!"), ("b", 3, "Josephine", "I mend violins for a living.")]
    assert contents(indexed(turns=talk), "What is Josephine's occupation?")[0] == "I mend violins for a living."


@pytest.mark.parametrize(("who", "role"), [("I", "owner"), ("you", "assistant")])
def test_i_is_the_owner_and_you_the_assistant(indexed, who, role):
    engine = indexed(turns=[(each, 3, each, "Keep the cache in Redis.") for each in ("owner", "assistant")])
    assert engine.recall(f"what did {who} suggest for the cache?").primary[0].provenance.role == role


def test_a_date_is_a_preference_and_no_filter(indexed, method):
    talk = [(f"s{days}", days, "owner", f"The retry budget is now {days}.") for days in (1, 21, 200)]
    found = contents(indexed(turns=talk, method=method), "what was the retry budget three weeks ago?")
    assert found[0] == "The retry budget is now 21." and len(found) == 3


def test_turns_of_the_named_time_are_not_crowded_out(indexed, method):
    talk = [(f"s{n}", 100, "owner", f"Retry budget {n}.") for n in range(12)]
    talk.append(("new", 1, "owner", "After a long talk with the platform people the retry budget went up again."))
    engine = indexed(turns=talk, method=method, candidates=4)
    assert "platform" in contents(engine, "retry budget yesterday", limit=4)[0]
    assert all("platform" not in each for each in contents(engine, "retry budget yesterday", until="30d"))


@pytest.mark.parametrize(
    ("wanted", "other"),
    [("OPS-0417", "OPS-0418 0417"), ("3.12.1", "3.1.12"), ("src/app/main.py", "src/main/app.py"), ("C++", "C")],
)
def test_the_passage_with_an_exact_identifier_comes_first(indexed, wanted, other):
    notes = {f"near{n}": f"{other} is broken. What is broken in {other}? Report {n}." for n in range(3)}
    notes["exact"] = f"Minutes: lunch was late, the printer needs toner, Jo looks after {wanted} and the plants."
    engine = indexed(notes)
    for query in (wanted, f"what is broken in {wanted}?"):
        assert wanted in contents(engine, query)[0]


def test_an_exact_identifier_in_a_note_beats_a_turn_on_a_similar_one(indexed):
    talk = [*SMALL_TALK, ("s", 1, "owner", "OPS-0418 is broken, like 0417 others.")]
    note = "Minutes: lunch was late, the printer needs toner, Jo looks after OPS-0417 and the plants."
    assert contents(indexed({"minutes": note}, talk), "is OPS-0417 broken?")[0] == note


def test_a_paraphrase_is_found_by_its_meaning(indexed):
    (hit, *_) = indexed(NOTES).recall("when should fruit orchards be cut back?").primary
    assert (hit.content, hit.source) == (NOTES["garden"], "vector")


def test_gibberish_finds_nothing(indexed, method):
    assert contents(indexed(NOTES, SMALL_TALK, method), "xqzvk wfjplm") == []


def test_question_words_match_nothing_unless_they_are_all_there_is(indexed):
    engine = indexed({"faq": "What did you do? Who did?", "who": "The WHO met.", **NOTES}, method="keyword")
    assert contents(engine, "what did we do about Kafka?") == [NOTES["kafka"]]
    assert contents(engine, "what did you do")[0] == "What did you do? Who did?"
    assert "The WHO met." in contents(engine, "WHO advice")


def test_a_longest_query_of_many_words_and_dates_still_finds(indexed):
    filler = " ".join(f"w{n}x before May {n % 40}" for n in range(480))
    assert NOTES["kafka"] in contents(indexed(NOTES, SMALL_TALK), f"{filler} Kafka brokers")


def test_vectors_do_not_count_in_a_script_that_the_model_lacks(indexed):
    notes = {"a": "数据库的备份在每周五进行。", "b": "公园里的樱花开了。", "c": "备份磁带放在地下室，数据在中心。"}
    hybrid, keyword = (
        indexed(notes, method=each).recall("数据库什么时候备份").primary for each in ("hybrid", "keyword")
    )
    assert [(hit.content, hit.score) for hit in hybrid] == [(hit.content, hit.score) for hit in keyword]
    assert hybrid[0].content == notes["a"]


def test_a_call_competes_though_it_has_no_vector(indexed):
    talk = [*SMALL_TALK, ("s", 1, "call", "Bash: terraform apply staging"), ("t", 1, "owner", "Apply for the visa.")]
    assert contents(indexed(turns=talk), "terraform apply")[0] == "Bash: terraform apply staging"


def test_turns_and_documents_each_win_their_own_questions(indexed, method):
    engine = indexed(NOTES, [*SMALL_TALK, ("s", 2, "Bo", "I left the team lunch early.")], method)
    assert contents(engine, "why did the team leave Kafka?")[0] == NOTES["kafka"]
    assert contents(engine, "who left lunch early?")[0] == "I left the team lunch early."


def test_documents_that_share_a_word_do_not_push_out_the_turns_asked_about(indexed):
    papers = {f"p{n}": f"Study {n}: sleep in mice is shortened by light." for n in range(8)}
    talk = [(f"s{n}", 3, "Ann", text) for n, text in enumerate(["I sleep badly.", "I nap a lot."])]
    hits = indexed(papers, SMALL_TALK + talk).recall("How does Ann sleep?", limit=2).primary
    assert [hit.kind for hit in hits] == ["turn"] * 2


def test_a_neighbour_outside_the_filter_is_no_hit(indexed):
    talk = [("s", 3, "Bo", "Did you ever get the boiler repaired?"), ("s", 3, "Ann", "Yes, last Tuesday!")]
    assert {hit.who for hit in indexed(turns=talk).recall("boiler", who="Bo").results} == {"Bo"}


def test_of_equal_turns_the_newer_comes_first(indexed):
    engine = indexed(turns=[(f"s{days}", days, "owner", "Deploys are on Thursday.") for days in (9, 2, 30)])
    assert [hit.provenance.session for hit in engine.recall("deploys").primary] == ["s2", "s9", "s30"]


def test_rank_fusion_sums_reciprocal_ranks(indexed):
    (hit, *_) = indexed(NOTES, fusion="rrf").recall("Kafka brokers", explain=True).primary
    assert hit.content == NOTES["kafka"] and hit.explain["rrf_score"] == pytest.approx(2 / 61, abs=1e-4)


def test_explain_accounts_for_the_order(indexed):
    hits = indexed({**NOTES, "time": "The team has no time."}).recall("team time brokers", explain=True).primary
    sums = [sum(value * hit.explain["weights"][name] for name, value in hit.explain["signals"].items()) for hit in hits]
    assert len(hits) > 1 and sums == sorted(sums, reverse=True)
    assert hits[0].explain["bm25_score"] > 0 and 0 < hits[0].explain["vector_score"] < 1
    assert [hit.explain["final_score"] for hit in hits] == [hit.score for hit in hits]


def test_a_signal_can_be_switched_off(indexed):
    talk = [(f"s{days}", days, "owner", "The retry budget is five.") for days in (1, 21)]
    for off, session in (((), "s21"), (("date",), "s1")):
        assert indexed(turns=talk, signals_off=off).recall("retry 21 days ago").primary[0].provenance.session == session
    with pytest.raises(ConfigError, match=r"recall\.signals_off.*'dates'"):
        indexed(turns=talk, signals_off=("dates",)).recall("retry")


class Prefers:
    def __init__(self, word, score=1.0):
        self.word, self.high, self.read = word, score, []

    def score(self, query, texts):
        self.read += texts
        return [self.high * (self.word in text) for text in texts]


def test_the_reranker_settles_close_calls_among_the_top_only(indexed):
    notes = {colour: f"The boat is {colour}." for colour in ("red", "green", "blue", "white")}
    reranker = Prefers("")
    engine = indexed(notes, method="keyword", reranker=reranker, rerank_top=3)
    first = contents(engine, "boat")
    reranker.word = first[2]
    assert contents(engine, "boat", rerank=True) == [first[2], first[0], first[1], first[3]]
    assert len(reranker.read) == 3


def test_the_reranker_is_blended_in_and_does_not_overrule(indexed):
    engine = indexed({"exact": "OPS-0417 is closed.", "other": "OPS has 0417 tickets."}, reranker=Prefers("tickets"))
    hits = engine.recall("OPS-0417", rerank=True, explain=True).primary
    assert [hit.explain["rerank_score"] for hit in hits] == [0, 1]


def test_a_reranker_that_gives_no_numbers_leaves_the_first_order(indexed):
    found = indexed(NOTES, reranker=Prefers("Kafka", math.nan)).recall("Kafka", rerank=True)
    assert found.primary[0].content == NOTES["kafka"] and any("Not reranked" in gap for gap in found.gaps)


def test_the_real_reranker_prefers_the_answer_to_an_echo_of_the_question(indexed):
    notes = {"echo": "Many people live in Berlin, and many like it.", "answer": "In Berlin live 3.5 million people."}
    hits = indexed(notes).recall("How many people live in Berlin?", rerank=True).primary
    assert hits[0].content == notes["answer"]


def test_scores_do_not_depend_on_which_of_equal_files_was_indexed_first(tmp_path):
    folders = [
        write(tmp_path / name, {f"{number}.txt": f"walrus {name} {name}{number}" for number in range(count)})
        for name, count in (("otter", 12), ("heron", 13))
    ]

    def scores(workspace, order):
        with Engine.open(tmp_path / workspace, embedder=WordEmbedder(4096)) as engine:
            for folder in order:
                engine.add(folder)
            return {hit.content: hit.score for hit in engine.recall("walrus", limit=25).primary}

    forwards = scores("forwards", folders)
    assert len(forwards) == 25 and forwards == scores("backwards", folders[::-1])
