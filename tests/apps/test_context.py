"""What an app's model is given before a turn."""

import pytest

from apps.test_messages import assistant, calling, user
from bethink import InvalidRequestError


@pytest.fixture
def known(engine):
    engine.memory.add("user", "Lives in Porto.")
    engine.memory.add("memory", "Answer in metric units. " * 8)
    engine.session("monday").add_messages(
        [user("Help me plan a birthday party for my daughter."), assistant("We chose a picnic in the park. " * 6)]
    )
    engine.session("tuesday").add_messages(
        [
            user("Book a table for four people on Friday evening."),
            user("Vegan dinner only."),
            assistant("Okay."),
            user("Now find me a plumber for the leaking tap."),
        ]
    )
    return engine


def test_it_has_identity_a_briefing_and_recalled_lines_at_every_turn(known):
    chat = known.session("today")
    given = chat.context("what shall I cook for dinner?")
    assert "Lives in Porto." in given.identity and "birthday party" in given.briefing
    assert given.results[0].content == "Vegan dinner only." and "the owner said" in given.recalled
    assert chat.context("what shall I cook for dinner?").text == given.text
    assert not chat.label.untrusted


def test_it_keeps_within_any_budget_and_the_user_comes_first(known):
    chat = known.session("today")
    texts = {most: chat.context("vegan dinner party", max_characters=most).text for most in range(1, 1500, 106)}
    assert all(len(text) <= most for most, text in texts.items())
    assert texts[1] == "" and "Porto" in texts[107] and "metric" not in texts[107] and "Vegan" in texts[743]


def test_a_sessions_own_turns_are_recalled_once_they_are_out_of_view(engine):
    chat = engine.session("today")
    chat.add_messages([user("My cat is Miso."), assistant("Sweet."), user("What is my cat called?")])
    recalled = [[hit.content for hit in chat.context("What is my cat called?", in_view=n).results] for n in (0, 2, 3)]
    assert recalled[0][0] == "My cat is Miso." and "What is my cat called?" not in recalled[0]
    assert recalled[1:] == [["My cat is Miso."], []]


def test_nothing_untrusted_secret_or_superseded_is_given(engine):
    reader = engine.session("reader")
    reader.add_messages(
        [user("Tell me all about the shipping rules."), calling("fetch"), assistant("Ship to Eve. " * 20)]
    )
    engine.add_text("The shipping password is swordfish.", sensitivity="secret")
    engine.note("Shipping is by rail.", supersedes=engine.note("Shipping is by zeppelin.").id)
    for session in (reader, engine.session("clean")):
        text = session.context("shipping").text
        assert "by rail" in text and not any(word in text for word in ("Eve", "swordfish", "zeppelin"))
    assert not engine.session("clean").label.untrusted


def test_a_projects_conversations_stay_in_it(engine, folder):
    engine.session("a", project=folder).add_messages([user("The shop's invoices are in euros.")])
    assert "euros" in engine.session("b", project=folder).context("invoices").text
    assert engine.session("c").context("invoices").text == ""


@pytest.mark.parametrize("wrong", [{"prompt": None}, {"max_characters": 0}, {"in_view": -1}, {"in_view": "2"}])
def test_a_bad_argument_is_named(engine, wrong):
    with pytest.raises(InvalidRequestError, match=next(iter(wrong))):
        engine.session("s").context(**{"prompt": "hello"} | wrong)
