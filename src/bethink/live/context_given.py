"""What a session is given unasked, besides identity and a prompt's memories: its briefing, and an error's remedy."""

from __future__ import annotations

from bethink.briefing.briefer import BRIEFING_CHARACTERS, Briefer
from bethink.briefing.jobs import Job
from bethink.briefing.remedies import Failure
from bethink.core import failures
from bethink.gate import hand_over
from bethink.harnesses.registry import named
from bethink.ingest.conversations.facts import hides_status
from bethink.live.events import Event
from bethink.memory.memory_store import MemoryStore
from bethink.policy import command_line_of
from bethink.session import Session
from bethink.store.tables import context, deliveries, sessions


def briefing(store: MemoryStore, session: Session, event: Event, beside: str, reserved: int = 0) -> str:
    """It fits the harness's cap together with the text `beside` it, and `reserved` more characters."""
    if not store.config.injection.briefing or event.agent or event.is_subagent or event.speaker != "owner":
        return ""
    hook, room = named(event.harness).hook, BRIEFING_CHARACTERS
    briefer = Briefer(store, session, unasked=True)
    has_history = event.source in ("resume", "fork")
    while (given := briefer.brief(event.folder or None, room=room, news=has_history)).text:
        if (excess := hook.excess(f"{beside}\n{given.text}\n" + " " * reserved)) <= 0:
            hand_over(session, given)
            with store.catalog.write() as db:
                stored = sessions.find_or_create(db, session.harness, session.id)
                context.give(db, stored, [*given.quoted, *(each.id for each in given.handles)])
                deliveries.record(db, stored.id, "briefing", given.text, given.quoted, given.handles)
            break
        room = len(given.text) - min(excess, len(given.text) // 10)  # A character may count for several.
    return given.text


def remedy(store: MemoryStore, session: Session, event: Event) -> str:
    """Most calls have no error, and cost no query."""
    if not (store.config.injection.remedies and event.output and (line := command_line_of(event.call))):
        return ""
    if event.has_failed is False and not (hides_status(line) and failures.shows_failure(event.output)):
        return ""
    if not ((marks := failures.marks_of(event.output)) and (job := Job.of_line(line)).commands):
        return ""
    failure = Failure(job, marks, " ".join(failures.telling_lines(event.output)))
    advice = Briefer(store, session, unasked=True).advice(event.folder, failure)
    hand_over(session, advice)
    return advice.text
