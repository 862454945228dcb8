"""What a model is given before a turn of an app's conversation.

A harness keeps what it was given, and so gets each memory once. An app builds its prompt anew for each turn, so here
nothing is remembered from one call to the next.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from bethink.api.render import listed
from bethink.api.types.apps import TurnContext
from bethink.api.types.briefing import Briefing
from bethink.api.types.injection import Injection
from bethink.api.types.memory import Identity
from bethink.api.types.recall import Hit
from bethink.briefing import start
from bethink.briefing.briefer import BRIEFING_CHARACTERS
from bethink.briefing.past import Past
from bethink.briefing.sheet import fitted
from bethink.core.errors import InvalidRequestError
from bethink.core.kinds import KINDS, TALK
from bethink.core.projects import Project
from bethink.core.roles import TOOL_ROLES
from bethink.core.trust import Audience, Labels, Sensitivity, strictest
from bethink.injection import lines
from bethink.injection.injector import Injector
from bethink.injection.queries import leans_on_context, queries_for, with_context
from bethink.memory import recall_log
from bethink.memory.session import LabelledSession
from bethink.recall.recaller import Recaller
from bethink.recall.request import MOST_HITS, Request
from bethink.store.search import recent_turns
from bethink.store.search.filters import Filter
from bethink.store.tables import context, mutes, passages, past_work, sessions
from bethink.store.tables.past_work import LastSeen

_RECALLED = Filter(
    kind=tuple(kind for kind, traits in KINDS.items() if traits.is_injected),
    but_roles=TOOL_ROLES,
    trusted_only=True,
    current_only=True,
)
_CHARACTERS_FOR_A_LINE = 280  # with its header. More lines than that allows would each be cut too short.


class _PastWithoutProject(Past):
    def latest_sessions(self) -> Iterator[LastSeen]:
        return (seen for seen in past_work.latest_sessions(self.db, self.clearance) if not seen.project)


def turn_context(
    session: LabelledSession,
    recaller: Callable[[], Recaller],
    hand_over: Callable[[object], object],
    prompt: object,
    room: object,
    in_view: object,
) -> TurnContext:
    """Identity comes first. The briefing gets at most a third of what is left, unless the recalled lines need less."""
    if not isinstance(prompt, str):
        raise InvalidRequestError(f"the prompt must be text, not {type(prompt).__name__}")
    if type(room) is not int or room < 1:
        raise InvalidRequestError(f"max_characters must be a whole number of at least 1, not {room!r:.80}")
    if type(in_view) is not int or in_view < 0:
        raise InvalidRequestError(f"in_view must be a whole number of messages, not {in_view!r:.80}")
    identity = _fitted_identity(session.identity(), room)
    room -= len(identity) + bool(identity)
    with session._store.catalog.read() as db:
        project = session._project(db)
    hits = _recalled(session, recaller, project, prompt, in_view, min(room // _CHARACTERS_FOR_A_LINE + 1, MOST_HITS))
    wanted = len(lines.rendered(hits, (), room)) if hits else 0
    briefing = _briefing(session, project, max(room // 3, room - wanted - 1))
    room -= len(briefing.text) + bool(briefing.text)
    hits = [hit for hit in hits if not (hit.id in briefing.quoted and hit.content in briefing.text)]
    kept = tuple(lines.fitting(hits[: room // _CHARACTERS_FOR_A_LINE + 1], (), room)[0])
    hand_over([briefing, Injection(results=kept)])
    labels = strictest((hit.labels for hit in kept), Labels() | briefing.labels)
    return TurnContext(identity, briefing.text, lines.rendered(kept, (), room) if kept else "", kept, labels)


def _fitted_identity(standing: Identity, room: int) -> str:
    """Whole entries, and those about the user first."""
    kept: list[str] = []
    for file in (standing.user, standing.memory):
        heading = [f"{file.name}:"]
        for entry in (f"- {listed(each)}" for each in file.entries):
            if len(lines.wrapped_identity("\n".join([*kept, *heading, entry]))) <= room:
                kept, heading = [*kept, *heading, entry], []
    return lines.wrapped_identity("\n".join(kept))


def _briefing(session: LabelledSession, project: Project, room: int) -> Briefing:
    if not session._store.config.injection.briefing:
        return Briefing()
    with session._store.catalog.read() as db:
        own = sessions.find(db, session.harness, session.id)
        # Secret text would make every session secret from its start.
        clearance = min(session.clearance, Sensitivity.PRIVATE)
        past = (Past if project else _PastWithoutProject)(db, project, clearance, muted=mutes.covered(db))
        told = [*start.note_lines(past), *start.session_lines(past, "", [own.id] if own else [], 0)]
        told = [line for line in told if not line.withholds]
        return fitted(told, "your briefing", min(room, BRIEFING_CHARACTERS))


def _recalled(
    session: LabelledSession, recaller: Callable[[], Recaller], project: Project, prompt: str, in_view: int, limit: int
) -> Sequence[Hit]:
    store = session._store
    if not (queries := queries_for(prompt, store.config.limits.query_characters)):
        return ()
    with store.catalog.read() as db:
        own = sessions.find(db, session.harness, session.id)
        seen = context.rows_of_last_messages(db, own.id, in_view) if own and in_view else []
        seen += passages.rows_by_id(db, list(mutes.covered(db))).values()
        recent = recent_turns.latest_words(db, own.id) if own and leans_on_context(queries[0]) else []
    wanted = replace(_RECALLED, given_in=None if store.config.injection.all_projects else project, without=(*seen,))
    request = Request(with_context(queries[0], recent) or queries[0], min(limit + 1, MOST_HITS), filter=wanted)
    found = recaller().recall(request, Audience(session.clearance, reads_untrusted=False), session.label)
    distinct = {hit.content: hit for hit in reversed(found.primary) if hit.content.split() != prompt.split()}
    hits = [hit for hit in found.primary if distinct.get(hit.content) is hit]
    # Of a shared space only what is written is given unasked, since its conversations are someone else's.
    hits = [hit for hit in hits if not (hit.provenance.space and hit.kind in TALK)]
    hits = list(Injector(store, session, recaller).still_true(hits, project))[:limit]
    if hits:
        logged = replace(found, results=tuple(hits))
        recall_log.append(store.root, session.id, logged, store.config.recall, injected=found.method)
    return hits
