"""The owner's word for a source, a session or a note: giving it, taking it back, and what it would release."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from functools import cache

from bethink.api.types.notes import Change
from bethink.api.types.trust import TaintSource, TaintSources, Vouched
from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.core.taint import NAMELESS, NOTE, SESSION, UNKNOWN_NAME
from bethink.memory import corrections, exposed_entries
from bethink.memory.source_names import meaning
from bethink.store.database import Transaction
from bethink.store.tables import history, imported, notes, passage_taints, purges, session_prefixes, sessions, vouches
from bethink.store.tables.taint_graph import TaintGraph, settle, tainted_sessions
from bethink.store.tables.vouches import Cover

# What a change in the history has for its file, when it is to the vouches.
TRUST = "trust"


def sessions_named(db: Transaction, name: str) -> tuple[str, list[sessions.SessionRow]]:
    """For `session:ID`, or `session:HARNESS:ID` where two harnesses have the id: its full name, and its parts."""
    given, harness = name.removeprefix(SESSION), None
    if not sessions.named(db, given) and ":" in given:
        harness, _, given = given.partition(":")
    given = session_prefixes.completed(db, given, harness)
    found = [each for each in sessions.named(db, given) if harness in (None, each.harness)]
    if not found:
        raise NotFoundError(f"no session has the id {given!r:.80}: `bethink sessions` lists them")
    if len(harnesses := sorted({each.harness for each in found})) > 1:
        raise InvalidRequestError(
            f"{' and '.join(harnesses)} each have a session {given!r}: name one, as in {SESSION}{harnesses[0]}:{given}"
        )
    for session in found:
        found += [each for each in sessions.by_ids(db, purges.subagents(db, session.id)).values() if each not in found]
    is_shared = len({each.harness for each in sessions.named(db, given)}) > 1
    return f"{SESSION}{harnesses[0]}:{given}" if is_shared else SESSION + given, found


def vouch(db: Transaction, name: str) -> Vouched:
    if name.startswith(SESSION):
        name, parts = sessions_named(db, name)
        for session in parts:
            sessions.mark_vouched(db, session.id, name)
    elif name.startswith(NOTE) and not notes.by_ids(db, [name.removeprefix(NOTE)]):
        raise NotFoundError(f"no note has the id {name.removeprefix(NOTE)!r:.80}: `bethink memory review` lists them")
    return _apply(db, Change("vouch", TRUST, source=name), is_vouched=True)


def withdraw(db: Transaction, name: str) -> Vouched:
    given = vouches.every(db)
    if name.startswith(SESSION) and name not in given:
        name = sessions_named(db, name)[0]
    if name not in given:
        wider = next((each for each in vouches.names_covering(name) if each in given), None)
        remedy = f"it is covered by {wider!r}, so withdraw that" if wider else "`bethink trust` lists what you have"
        raise NotFoundError(f"you have not vouched for {name!r:.200}: {remedy}")
    return _apply(db, Change("withdraw", TRUST, source=name), is_vouched=False)


def undo(db: Transaction, undone: Change) -> Change:
    """An undo of an undo does again what that took back."""
    first, is_vouched = undone, False
    while first.undoes and (earlier := history.by_id(db, first.undoes)):
        first, is_vouched = earlier, not is_vouched
    change = Change("undo", TRUST, source=undone.source, undoes=undone.id)
    done = _apply(db, change, is_vouched=is_vouched != (first.action == "withdraw"))
    return replace(change, id=done.change or 0)


def _apply(db: Transaction, change: Change, *, is_vouched: bool) -> Vouched:
    name, before = change.source or "", tainted_sessions(db)
    was_vouched = name in vouches.every(db)
    imported.settle_vouch(db, name)
    (vouches.add if is_vouched else vouches.delete)(db, name)
    changed = [each for each in settle(db) if not each.floor.untrusted]
    count = len(before ^ tainted_sessions(db))
    corrections.take_back_exposed(db)
    for_review = () if is_vouched else exposed_entries.send_to_review(db, name)
    is_news = changed or count or was_vouched != is_vouched or change.undoes
    number = history.record(db, change).id if is_news else None
    return Vouched(name, is_vouched, meaning(name), count, sum(each.length for each in changed), for_review, number)


def taint_sources(db: Transaction, *, explain: bool) -> TaintSources:
    cover = Cover(db)
    graph = TaintGraph(db, cover, lambda source: UNKNOWN_NAME if source in NAMELESS else source)
    is_vouched = cache(lambda name: name != UNKNOWN_NAME and cover.covers(name))
    reached = Counter(name for names in graph.since.values() for name in names)
    by_sources = Counter[frozenset[str]]()
    for each in passage_taints.with_sources(db):
        if each.is_untrusted and not each.floor.untrusted:
            by_sources[each.taint.sources] += each.length
    hidden, alone = Counter[str](), Counter[str]()
    for sources, characters in by_sources.items():
        names = {name for source in sources for name in graph.behind(source) if not is_vouched(name)}
        hidden.update(dict.fromkeys(names, characters))
        alone.update(dict.fromkeys(names - {UNKNOWN_NAME}, characters) if len(names) == 1 else {})
    ranked = sorted({*reached, *hidden}, key=lambda name: (-hidden[name], -reached[name], name))
    listed = tuple(TaintSource(name, reached[name], hidden[name], is_vouched(name)) for name in ranked)
    if not explain:
        return TaintSources(listed)
    listed = tuple(replace(each, releases=alone[each.source], meaning=meaning(each.source)) for each in listed)
    return TaintSources(listed, tuple(vouches.every(db)), by_sources.total())
