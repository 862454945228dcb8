"""Store one batch of drafts: each turn once, at the end of its session, with the session's label at that point."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from bethink import policy
from bethink.ingest.conversations.drafts import Draft
from bethink.ingest.conversations.steps import Turn
from bethink.ingest.conversations.timeline import Timeline
from bethink.policy import Rise
from bethink.readers.conversations.events import Briefed, Conversation
from bethink.records import Passage
from bethink.roles import ROLES
from bethink.store import machines, passages, sessions, sources, turns
from bethink.store.database import Transaction
from bethink.store.passages import passage_id
from bethink.store.sessions import Session, StoredRise
from bethink.store.sources import Source
from bethink.trust import Labels

_FOR_EVER = 1e18


@dataclass(slots=True)
class _Thread:
    """A session as it stands in this transaction."""

    session: Session
    timeline: Timeline
    position: int
    record: int


class BatchWriter:
    """With `apart`, the log's sessions and turns get ids of their own, so that it can touch no real session."""

    def __init__(self, db: Transaction, source: Source, timelines: dict[int, Timeline], *, apart: bool) -> None:
        self._db = db
        self._source = source
        self._timelines = timelines
        self._own_scope = passage_id(machines.id_seed(db, source.machine), source.path)
        self._scope = self._own_scope if apart else ""
        self._threads: dict[tuple[str, str], _Thread] = {}
        self._rises: dict[int, list[StoredRise]] = {}
        self._stored: dict[str, Passage] = {}
        self._forgotten: set[str] = set()
        self._new: dict[str, Passage] = {}
        self._holders: dict[int | None, bool] = {}  # other logs that hold repeated turns: whether each is gone
        self._cut_anew: set[int] = set()

    def write(self, drafts: Sequence[Draft]) -> int:
        """The number of passages that are new."""
        self._look_up([step for draft in drafts for step in draft.steps if isinstance(step, Turn)])
        marks = [_mark(draft, step) for draft in drafts for step in draft.steps if isinstance(step, Turn)]
        self._forgotten |= passages.forgotten_among(self._db, marks)
        for draft in drafts:
            thread = self._thread(draft)
            for step in draft.steps:
                if isinstance(step, Turn):
                    self._store(thread, draft, step)
                elif isinstance(step, Rise):
                    thread.timeline.shown |= step.labels
                    self._raise(thread.session.id, StoredRise(draft.time, step.labels, step.cause, in_own_log=True))
                elif isinstance(step, Briefed):
                    self._inherit(thread, draft.time)
        passages.insert(self._db, list(self._new.values()))
        for session_id in self._cut_anew:
            turns.close_gaps(self._db, session_id)
        turns.note_repeats(self._db, self._source.id, [holder for holder in self._holders if holder])
        return len(self._new.keys() - self._stored.keys())

    def _look_up(self, batch: Sequence[Turn]) -> None:
        # One id more than a turn has pieces tells whether it was once cut into more.
        ids = [_piece_id(turn, self._scope, index) for turn in batch for index in range(len(turn.pieces) + 1)]
        self._load(ids)
        if self._scope:  # What the owner forgot does not come back in a stranger's copy either.
            ids += [turn.identity for turn in batch]
        self._forgotten = passages.forgotten_among(self._db, ids)

    def _load(self, ids: Sequence[str]) -> None:
        found = passages.by_rows(self._db, list(passages.rows_by_id(self._db, ids).values()))
        self._stored |= {passage.id: passage for passage in found.values()}

    def _thread(self, draft: Draft) -> _Thread:
        conversation = draft.conversation
        key = (conversation.harness, conversation.name)
        thread = self._threads.get(key) or self._threads.setdefault(key, self._open(self._session(draft)))
        session = thread.session
        if conversation.parent and not session.parent_id:
            self._adopt(thread, self._parent(conversation), draft.time, is_subagent=conversation.is_subagent)
        if (conversation.title or session.title) != session.title or (draft.folder and not session.folder):
            sessions.describe(self._db, session.id, conversation.title, draft.folder)
            thread.session = sessions.by_ids(self._db, [session.id])[session.id]
        if draft.epoch > session.epoch:
            sessions.reach_epoch(self._db, session.id, draft.epoch)
            thread.session = replace(thread.session, epoch=draft.epoch)
        return thread

    def _open(self, session: Session) -> _Thread:
        position, record = turns.next_place(self._db, session.id)
        if session.id not in self._timelines:
            self._timelines[session.id] = Timeline.starting(self._rises_of(session.id), has_turns=position > 0)
        return _Thread(session, self._timelines[session.id], position, record)

    def _session(self, draft: Draft) -> Session:
        harness, name = draft.conversation.harness, draft.conversation.name
        if namesake := sessions.find(self._db, harness, name, self._own_scope):
            return namesake
        session = sessions.find_or_create(self._db, harness, name, self._scope)
        if not self._starts_over(session, draft):
            return session
        # The label stays shared, in case it is the same session after all.
        namesake = sessions.find_or_create(self._db, harness, name, self._own_scope)
        self._adopt(self._open(namesake), session.id, _FOR_EVER)
        return replace(namesake, parent_id=session.id)

    def _starts_over(self, session: Session, draft: Draft) -> bool:
        """Whether another log began a session of this name with the same id and other words.

        That happens where a program numbers sessions and turns from 1 in each file. They are two conversations.
        """
        first_ref, first_source = turns.first_turn(self._db, session.id)
        if draft.ref is None or draft.ref != first_ref or first_source == self._source.id:
            return False
        said = [step for step in draft.steps if isinstance(step, Turn)]
        return bool(said) and all(_piece_id(turn, self._scope, 0) not in self._stored for turn in said)

    def _parent(self, conversation: Conversation) -> int:
        return sessions.find_or_create(self._db, conversation.harness, conversation.parent, self._scope).id

    def _adopt(self, thread: _Thread, parent_id: int, time: float, *, is_subagent: bool = False) -> None:
        sessions.set_parent(self._db, thread.session.id, parent_id, is_subagent=is_subagent)
        thread.session = replace(thread.session, parent_id=parent_id, is_subagent=is_subagent)
        self._inherit(thread, time)

    def _inherit(self, thread: _Thread, time: float) -> None:
        sessions.inherit(self._db, thread.session.id, time)
        self._rises.clear()

    def _raise(self, session_id: int, rise: StoredRise) -> None:
        if not sessions.adds_nothing(rise, self._rises_of(session_id)):
            sessions.raise_label(self._db, session_id, rise)
            self._rises.clear()

    def _rises_of(self, session_id: int) -> list[StoredRise]:
        if session_id not in self._rises:
            self._rises[session_id] = sessions.rises(self._db, session_id)
        return self._rises[session_id]

    def _store(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        ids = [_piece_id(turn, self._scope, index) for index in range(len(turn.pieces))]
        if not ids or ids[0] in self._new or not self._forgotten.isdisjoint([turn.identity, *ids]):
            return
        if ids[0] in self._stored:
            self._revisit(thread, draft, turn)
            return
        if self._forgotten and _mark(draft, turn) in self._forgotten:
            return
        if thread.session.parent_id and not thread.position:  # A fork's first words of its own.
            self._inherit(thread, draft.time)
        label = thread.timeline.label_of_new_turn(draft.time, self._rises_of(thread.session.id))
        labels = policy.turn_labels(turn.role, draft.labels, label)
        self._add(draft, turn, labels, thread.session.id, thread.position, thread.record)
        thread.position += len(ids)
        thread.record += 1

    def _revisit(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        """A turn that is stored already keeps its place. Its labels can rise, and its citation is kept true."""
        old = list(self._stored_pieces(turn))
        first = old[0]
        # A fork can give its copy a later time and another role. The stored ones are the original's.
        turn = replace(turn, role=first.role or turn.role)
        draft = replace(draft, time=first.created_at, project=first.project)
        label = thread.timeline.label_at(draft.time, self._rises_of(thread.session.id))
        labels = policy.turn_labels(turn.role, draft.labels, label)
        if first.session_id and first.session_id != thread.session.id:
            self._share_history(thread, first.session_id, draft.time, label)
        if first.source_id == self._source.id:
            is_outdated = first.location != draft.location or [piece.text for piece in old] != turn.pieces
        else:
            is_outdated = self._is_gone(first.source_id)  # moved, compressed, or outlived by its fork
        if is_outdated:
            self._replace(old, draft, turn, labels)
        else:
            turns.raise_labels(self._db, [piece.row for piece in old], labels)

    def _replace(self, old: Sequence[Passage], draft: Draft, turn: Turn, labels: Labels) -> None:
        first, floor = old[0], self._source.labels
        labels |= turns.own_labels(self._db, first.row)
        if first.labels | floor != labels | floor:  # A move out of a stricter collection lowers nothing.
            labels |= first.labels
        passages.delete(self._db, [piece.row for piece in old])
        self._add(draft, turn, labels, first.session_id or 0, first.position, first.record or 0)
        if len(old) != len(turn.pieces):
            self._cut_anew.add(first.session_id or 0)

    def _stored_pieces(self, turn: Turn) -> Iterator[Passage]:
        for index in count():
            piece_id = _piece_id(turn, self._scope, index)
            if index > len(turn.pieces):
                self._load([piece_id])
            if piece_id not in self._stored:
                return
            yield self._stored[piece_id]

    def _share_history(self, thread: _Thread, other_id: int, time: float, label: Labels) -> None:
        """Two sessions have a turn in common, so one is a fork. The logs do not always say which."""
        self._raise(other_id, StoredRise(time, label, "a session with the same history read labelled text"))
        if (
            not thread.session.parent_id
            and sessions.by_ids(self._db, [other_id])[other_id].parent_id != thread.session.id
        ):
            self._adopt(thread, other_id, time)

    def _is_gone(self, source_id: int | None) -> bool:
        if source_id not in self._holders:
            holder = sources.by_ids(self._db, [source_id or 0]).get(source_id or 0)
            self._holders[source_id] = bool(
                holder and holder.machine == self._source.machine and not os.path.exists(holder.path)
            )
        return self._holders[source_id]

    def _add(self, draft: Draft, turn: Turn, labels: Labels, session_id: int, position: int, record: int) -> None:
        for index, text in enumerate(turn.pieces):
            piece = Passage(
                id=_piece_id(turn, self._scope, index),
                kind="turn",
                type=draft.conversation.harness,
                text=text,
                created_at=draft.time,
                labels=labels,
                position=position + index,
                embed=ROLES[turn.role].is_prose,
                location=draft.location,
                project=draft.project,
                who=turn.who,
                role=turn.role,
                epoch=draft.epoch,
                record=record,
                ref=draft.ref,
                source_id=self._source.id,
                session_id=session_id,
            )
            self._new[piece.id] = piece


def _mark(draft: Draft, turn: Turn) -> str:
    return turns.content_mark(draft.conversation.name, draft.time, turn.pieces[0] if turn.pieces else "")


def _piece_id(turn: Turn, scope: str, index: int) -> str:
    return passage_id(turn.identity, scope, index) if scope or index else turn.identity
