"""Without a language model: which sentences are quoted, and when none is."""

import pytest

from bethink import Engine
from bethink.config import EmbedderConfig
from bethink.models import load_embedder
from support.folders import write

FILES = {
    "staging.md": "The staging database listens on port 5433.",
    "kafka.md": "We left Kafka in March. Nobody on the team could run it. Kafka had been our queue since 2021.",
    "door.md": "What is the door code?\n\n48151623\n\nThe door is on the left.",
    "car.md": "The office car is a red Skoda. The kitchen is upstairs.",
    "dentist.md": "Maria's dentist is Dr. Huber. Her next appointment is on 14 May. Parking is free.",
    "restart.md": "To restart the mail relay, run this:\n\n    systemctl reload postfix\n\nLunch is at noon.",
}


@pytest.fixture(scope="module")
def office(tmp_path_factory, model_cache, reranker):
    root = tmp_path_factory.mktemp("office")
    embedder = load_embedder(EmbedderConfig(), model_cache)
    with Engine.open(root / "workspace", embedder=embedder, reranker=reranker) as engine:
        engine.add(write(root / "files", FILES))
        yield engine


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize(
    ("question", "quote"),
    [
        ("Which port does the staging database listen on?", FILES["staging.md"]),
        ("Why did we leave Kafka?", "We left Kafka in March. Nobody on the team could run it."),
        ("What is the door code?", "48151623"),
        ("What colour is the office car?", "The office car is a red Skoda."),
        (
            "When is Maria's next dentist appointment?",
            "Maria's dentist is Dr. Huber. Her next appointment is on 14 May.",
        ),
        ("How do I restart the mail relay?", "To restart the mail relay, run this:\n\n    systemctl reload postfix"),
    ],
)
def test_it_quotes_the_sentences_that_answer_and_no_others(office, question, quote, rerank):
    assert [citation.quotes for citation in office.ask(question, rerank=rerank).citations] == [[quote]]


@pytest.mark.parametrize(
    ("question", "rerank"),
    [
        ("Which port does the production database listen on?", True),
        ("Which port does the production database listen on?", False),
        ("What is the production database's port?", True),
        ("Who is Peter's dentist?", False),
        ("What is the password of the staging database?", True),
        ("Who insures the office car?", True),
        ("How many Kafka brokers did we have?", True),
    ],
)
def test_it_does_not_know_a_fact_that_is_missing_from_a_known_subject(office, question, rerank):
    answer = office.ask(question, rerank=rerank)
    assert answer.text.startswith("I don't know") and not answer.citations


def test_the_present_is_quoted_first_and_the_past_is_marked(engine):
    engine.note("The staging database listens on port 5433."), engine.note("The staging database listens on port 6543.")
    lines = engine.ask("Which port does the staging database listen on?").text.splitlines()[2:]
    assert "6543" in lines[0] and all(line.endswith("(may be outdated)") for line in lines[1:])
