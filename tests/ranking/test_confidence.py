import pytest

from bethink.recall.weights import WORTH_SHOWING

NOTES = {
    "deploys": "Deploys go out on Thursdays, after the standup.",
    "kafka": "We left Kafka because running the brokers took too much time.",
    "coffee": "Maria takes her coffee black, with no sugar.",
}
TALK = [
    ("s", 3, "owner", "Should the invoices stay in Postgres?"),
    ("s", 3, "assistant", "Yes. Keep invoices in Postgres, since they need transactions."),
    ("s", 3, "owner", "Yes, go on."),
    ("s", 3, "assistant", "Done. The migration ran and the tests pass."),
    ("s", 3, "owner", "Thanks, that looks good."),
]
ANSWERED = {
    "when do we deploy?": "Thursdays",
    "why did we leave Kafka?": "brokers",
    "How does Maria like her coffee?": "black",
    "where do we keep the invoices?": "Postgres",
}
UNRELATED = [
    "yes, go on",
    "thanks, looks good",
    "what time is it in Lima?",
    "write a function that sorts a list of dates",
    "Vitamin D reduces the risk of fractures after menopause.",
]


def test_in_a_tiny_workspace_answers_are_sure_and_nothing_else_is(indexed, method):
    engine = indexed(NOTES, TALK, method)
    for question, word in ANSWERED.items():
        hit = engine.recall(question).primary[0]
        assert word in hit.content and hit.confidence >= WORTH_SHOWING, question
    for prompt in UNRELATED:
        assert all(hit.confidence < WORTH_SHOWING for hit in engine.recall(prompt).results), prompt


def test_the_best_of_a_bad_lot_is_less_sure_than_a_good_hit(indexed, method):
    engine = indexed(NOTES, method=method)
    good, bad = (engine.recall(text).primary[0] for text in ("Kafka brokers", "mortgage rates that brokers charge"))
    assert good.content == bad.content == NOTES["kafka"]
    assert good.confidence > 0.5 > bad.confidence


@pytest.mark.parametrize("query", ["OPS-0417", "数据库备份"])
def test_an_exact_match_is_sure_whatever_the_model_makes_of_it(indexed, query):
    engine = indexed({**NOTES, "ticket": "Jo looks after OPS-0417 and the plants.", "zh": "数据库的备份在每周五进行。"})
    assert engine.recall(query).primary[0].confidence > 0.5


def test_what_has_neither_a_word_nor_a_chance_is_left_out(indexed):
    assert [hit.content for hit in indexed(NOTES).recall("Kafka").primary] == [NOTES["kafka"]]


def test_a_speaker_can_be_named_as_the_page_names_them(indexed):
    assert [hit.content for hit in indexed(NOTES, TALK).recall("invoices", who="You").primary][:1] == [TALK[0][3]]
