"""The rules that await the owner: those that are neither settled nor in identity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from bethink.api.types.notes import Change
from bethink.api.types.rules import Rule, RuleQuote
from bethink.core.errors import InvalidRequestError
from bethink.core.projects import Project, is_catch_all, split_entry
from bethink.core.records import iso_time
from bethink.core.wording import counted
from bethink.rules.mining import Asking, Group, IsOutdated, mine
from bethink.rules.requests import STANDING_HINTS, Force, topics_in
from bethink.store.database import Transaction
from bethink.store.tables import history, identity, projects, prompts, remembered, sessions

# These bound the work, however many turns there are.
_LATEST_PROMPTS = 3000
_EARLIER_PROMPTS = 1000

_MOST_RULES = 20
_MOST_QUOTES = 20
_REASONS = {Force.STANDING: "a standing instruction", Force.CORRECTION: "a correction"}


def proposed_rules(db: Transaction, is_outdated: IsOutdated) -> tuple[Rule, ...]:
    return tuple(_rule(db, group) for group in islice(_open_groups(db, is_outdated), _MOST_RULES))


def find_rule(db: Transaction, rule_id: str, is_outdated: IsOutdated) -> tuple[Rule | None, tuple[str, ...]]:
    """A rule, by the id of any of its wordings or the start of that, and the ids under which it is to be settled."""
    found = [each for each in _open_groups(db, is_outdated) if any(its.startswith(rule_id) for its in each.ids)]
    if found[1:]:
        raise InvalidRequestError(f"{len(found)} rules have ids that start with {rule_id!r}: give more of the id")
    return (_rule(db, found[0]), tuple(found[0].ids)) if found else (None, ())


def _open_groups(db: Transaction, is_outdated: IsOutdated) -> Iterator[Group]:
    settled = [(set(change.rule_ids), _settled_in(db, change)) for change in history.settled_rules(db)]
    entries = (split_entry(entry) for file in identity.FILES for entry in identity.entries(db, file))
    known = [(topic, only_in) for text, only_in in entries for topic in topics_in(text)]
    typed = prompts.typed(db, _LATEST_PROMPTS, _EARLIER_PROMPTS, STANDING_HINTS)
    standing = (each for each in typed if not remembered.is_taken_back(db, each.session_id, each.text))
    for group in mine(standing, is_outdated):
        its_ids = [*group.ids, *(topic.id for topic in group.alike)]
        if places := [place for ids, place in settled if not ids.isdisjoint(its_ids)]:
            group = _without(group, places)
        said_in = {only_in for topic, only_in in known if topic.covers(group.topic)}
        if group.is_worth_proposing and not (said_in and any(map(_project(db, group).is_given, said_in))):
            yield group


def _settled_in(db: Transaction, change: Change) -> Project | None:
    """The project that a rule was accepted for. None if it holds everywhere, or was dismissed."""
    places = {split_entry(entry)[1] for entry in {*change.before} ^ {*change.after}}
    return projects.find(db, only_in) if len(places) == 1 and (only_in := places.pop()) else None


def _without(group: Group, places: list[Project | None]) -> Group:
    """What was asked for elsewhere is still open."""
    left = [each for each in group.askings if all(p and not p.has_turn(each.prompt.project) for p in places)]
    return replace(group, askings=left)


def _rule(db: Transaction, group: Group) -> Rule:
    quoted = _to_quote(group)
    speakers = sessions.by_ids(db, list({prompt.session_id for _, prompt in quoted}))
    quotes = tuple(
        RuleQuote(request.sentence.strip(), prompt.id, speaker.name, speaker.harness, iso_time(prompt.time))
        for request, prompt in quoted
        for speaker in [speakers[prompt.session_id]]
    )
    repeated = f"asked for in {counted(group.sessions, 'session')}" if group.sessions > 1 else ""
    reason = ", ".join(filter(None, (_REASONS.get(group.force), repeated)))
    project = _project(db, group).key or None
    return Rule(group.ids[0], group.best.request.words, quotes, reason, group.sessions, project)


def _project(db: Transaction, group: Group) -> Project:
    """The one that all its quotes come from, if there is one."""
    folders = {prompt.project for _, prompt in group.askings}
    project = projects.find(db, group.best.prompt.project or "")
    return project if all(map(project.has_turn, folders)) and not is_catch_all(project.key) else Project()


def _to_quote(group: Group) -> list[Asking]:
    by_session = {group.best.prompt.session_id: group.best}
    for each in sorted(group.askings, key=lambda each: -each.prompt.time):
        by_session.setdefault(each.prompt.session_id, each)
    return list(by_session.values())[:_MOST_QUOTES]
