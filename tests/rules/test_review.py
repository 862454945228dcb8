"""Proposed rules, from a log to identity."""

import pytest

from bethink import NotFoundError, RefusedError
from bethink.rules import proposals
from support import logs
from support.workspaces import entries

PNPM = "Always use pnpm."


@pytest.fixture
def say(engine, tmp_path):
    said = []

    def in_a_new_session(text, **more):
        said.append(logs.plain(len(said), "owner", text, f"s-{len(said)}", **more))
        logs.write(tmp_path / "logs" / "talk.jsonl", said)
        engine.add(tmp_path / "logs", embed=False)

    return in_a_new_session


def proposed(engine):
    return [rule.text for rule in engine.memory.review().rules]


def test_a_rule_has_its_quotes_and_keeps_its_id_as_more_arrive(engine, say):
    say(f"The build broke. {PNPM}")
    (rule,) = engine.memory.review().to_dict()["rules"]
    (quote,) = rule["quotes"]
    assert (rule["text"], quote["text"], quote["session"]) == (PNPM, PNPM, "s-0")
    assert PNPM in engine.show(quote["id"]).hits[0].content
    say("No, install packages with pnpm, not npm")
    (later,) = engine.memory.review().rules
    assert (later.id, later.sessions, [each.session for each in later.quotes]) == (rule["id"], 2, ["s-0", "s-1"])


def test_accepting_rewords_and_can_be_undone(engine, say):
    say(PNPM)
    (rule,) = engine.memory.review().rules
    change = engine.memory.promote(rule.id, "user", text="One package manager only.")
    assert (list(entries(engine, "user")), proposed(engine)) == (["One package manager only."], [])
    assert engine.memory.history()[0] == change
    engine.memory.undo()
    assert (list(entries(engine, "user")), proposed(engine)) == ([], [PNPM])
    engine.memory.promote(rule.id)
    assert list(entries(engine)) == [PNPM]


def test_a_rule_from_one_project_belongs_to_it(engine, say):
    say(PNPM, project="/srv/shop")
    say("Never push to main", project="/srv/shop")
    say("never push to main", project="/srv/blog")
    everywhere, local = engine.memory.review().rules
    assert (everywhere.project, local.project) == (None, "/srv/shop")
    assert engine.memory.promote(local.id).added == [f"[only in /srv/shop] {PNPM}"]


def test_a_rule_that_does_not_fit_stays_proposed(engine, say):
    say(PNPM)
    engine.memory.add("user", "x" * 1995)
    with pytest.raises(RefusedError, match="over its limit"):
        engine.memory.promote(engine.memory.review().rules[0].id, "user")
    assert proposed(engine) == [PNPM]


def test_dismissing_holds_against_other_words_until_it_is_undone(engine, say):
    say(PNPM)
    (rule,) = engine.memory.review().rules
    engine.memory.discard(rule.id)
    say("From now on, install packages with pnpm")
    say("Never push to main")
    assert proposed(engine) == ["Never push to main"]
    with pytest.raises(NotFoundError, match="rule"):
        engine.memory.promote(rule.id)
    undone = engine.memory.undo()
    assert len(proposed(engine)) == 2
    engine.memory.undo(undone.id)
    assert proposed(engine) == ["Never push to main"]


def test_what_identity_already_says_is_not_proposed(engine, say):
    say(PNPM)
    say("Never push to main")
    engine.memory.add("memory", "The site is built with Vite. Use pnpm to install packages.")
    assert proposed(engine) == ["Never push to main"]


def test_a_forgotten_turn_takes_its_quote_along(engine, say):
    say(PNPM)
    say("always use pnpm, because kestrels like it")
    latest, first = engine.memory.review().rules[0].quotes
    engine.forget(latest.id)
    assert "kestrel" not in str(engine.memory.review().to_dict())
    engine.forget(first.id)
    assert proposed(engine) == []


def test_an_old_standing_instruction_is_found_beyond_the_latest_prompts(engine, say, monkeypatch):
    monkeypatch.setattr(proposals, "_LATEST_PROMPTS", 1)
    for text in (PNPM, "No, use tabs, not spaces", "continue"):
        say(text)
    assert proposed(engine) == [PNPM]


PASTE = (
    '<pasted_content id="00aa">\n' + "Some words of a page go here.\n\n" * 90 + PNPM + '\n</pasted_content id="00aa">'
)
NOT_TYPED = {
    "pasted": [logs.claude(1, "user", f"Read it\n{PASTE}")],
    "headless": [logs.claude(1, "user", PNPM, entrypoint="sdk-cli")],
    "sdk": [logs.claude(1, "user", PNPM, promptSource="sdk")],
    "skill": [logs.claude(1, "user", PNPM, isMeta=True)],
    "summary": [logs.claude(1, "user", PNPM, isCompactSummary=True)],
    "subagent": [logs.claude(1, "user", PNPM, isSidechain=True, agentId="a")],
    "exec": [logs.codex_header(source="exec"), logs.codex_prompt(1, PNPM)],
    "assistant": [logs.plain(1, "assistant", PNPM)],
    "secret": [logs.plain(1, "owner", PNPM, **{"class": "secret"})],
    "untrusted": [logs.plain(1, "owner", PNPM, untrusted=True)],
    "people": [logs.plain(1, "owner", PNPM, speaker="Ada"), logs.plain(2, "owner", "Will do", speaker="Bo")],
}


def test_only_what_the_owner_typed_counts(engine, tmp_path):
    for name, records in NOT_TYPED.items():
        renamed = ({**each, **{key: name for key in ("session", "sessionId") if key in each}} for each in records)
        logs.write(tmp_path / "logs" / f"{name}.jsonl", [each | {"uuid": name} for each in renamed])
    logs.write(tmp_path / "strangers" / "talk.jsonl", [logs.claude(1, "user", PNPM)])
    engine.add(tmp_path / "logs", embed=False)
    engine.add(tmp_path / "strangers", untrusted=True, embed=False)
    assert proposed(engine) == []
    assert len(engine.recall("pnpm", tags="scripted").results) > 0
    logs.write(
        tmp_path / "logs" / "typed.jsonl", [logs.claude(9, "user", PNPM, entrypoint="cli", promptSource="typed")]
    )
    engine.add(tmp_path / "logs", embed=False)
    assert [[quote.session for quote in rule.quotes] for rule in engine.memory.review().rules] == [["c-1"]]


def test_a_fork_repeats_nothing(engine, tmp_path):
    for session in ("c-1", "c-2", "c-3"):
        logs.write(tmp_path / "logs" / f"{session}.jsonl", [logs.claude(1, "user", "update the changelog", session)])
    engine.add(tmp_path / "logs", embed=False)
    assert proposed(engine) == []


def test_a_rule_accepted_for_one_project_is_still_proposed_for_another_and_a_dismissed_one_is_not(engine, say):
    say(PNPM, project="/srv/shop")
    engine.memory.promote(engine.memory.review().rules[0].id[:6])
    say(PNPM, project="/srv/blog")
    (rule,) = engine.memory.review().rules
    assert (rule.project, rule.sessions) == ("/srv/blog", 1)
    engine.memory.discard(rule.id)
    say(PNPM, project="/srv/wiki")
    assert proposed(engine) == []


def test_what_a_note_has_corrected_since_is_not_proposed(engine, say):
    say("Remember this: we use Redis for the job queue.")
    say(PNPM)
    engine.update_note(engine.notes()[0].id, "We use SQS for the job queue.")
    assert proposed(engine) == [PNPM]
    engine.note("Always use bun.", supersedes=engine.note(PNPM).id)
    assert proposed(engine) == []
