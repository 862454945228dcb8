"""Store one batch of drafts: each turn once, at its place in its session, with the session's label at that point."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from bethink import policy
from bethink.core.records import Passage, passage_id
from bethink.core.roles import ROLES
from bethink.core.taint import Taint, session_in
from bethink.core.trust import UNLABELLED, Labels
from bethink.harnesses.logs.events import Conversation, Unshown
from bethink.ingest.conversations import children, facts
from bethink.ingest.conversations.bookmarks import Bookmark, Bookmarks
from bethink.ingest.conversations.drafts import Draft
from bethink.ingest.conversations.logged_writes import Finished, LoggedWrites, Reads, Writes
from bethink.ingest.conversations.recalled import Recalled, rises_by
from bethink.ingest.conversations.revisions import Revisions
from bethink.ingest.conversations.steps import Ended, Repeat, Turn
from bethink.ingest.conversations.stored_turns import StoredTurns
from bethink.policy import LabelChange
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables import (
    driven_spans,
    id_paths,
    imported,
    live_sessions,
    machines,
    passage_taints,
    passages,
    projects,
    remembered,
    sessions,
    sources,
    turns,
)
from bethink.store.tables.driven_spans import DrivenSpan
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.sessions import SessionRow, StoredLabelChange
from bethink.store.tables.sources import SourceRow
from bethink.store.tables.vouches import Cover

_FOR_EVER = 1e18
_PAST_ALL_POSITIONS = 2**30


@dataclass(slots=True)
class _Thread:
    """A session as it stands in this transaction."""

    session: SessionRow
    bookmark: Bookmark
    position: int
    record: int
    last_time: float | None
    driven: list[DrivenSpan]


class BatchWriter:
    """With `apart`, the log's sessions and turns get ids of their own, so that it can touch no real session."""

    def __init__(
        self, db: Transaction, source: SourceRow, bookmarks: Bookmarks, drafts: Sequence[Draft], *, apart: bool
    ) -> None:
        self.passed_over: set[str] = set()  # the identities of the turns that are forgotten
        self.met: set[str] = set()  # the ids of the passages that the batch has, stored already or not
        self._db = db
        self._source = source
        self._bookmarks = bookmarks
        self._drafts = drafts
        self._own_scope = passage_id(machines.id_seed(db, source.machine), id_paths.of(db, source.machine, source.path))
        self._scope = self._own_scope if apart else ""
        self._threads: dict[tuple[str, str], _Thread] = {}
        self._exposures: dict[int, Exposure] = {}
        self._writes = LoggedWrites(db, source.machine)
        self._sources: dict[str, frozenset[str]] = {}  # of the new passages
        self._stored = StoredTurns(db, self._scope, drafts)
        self._spine_after = _next_in_spine(drafts)
        self._revisions = Revisions(drafts)
        self._new: dict[str, Passage] = {}
        self._holders: dict[int | None, bool] = {}  # other logs that hold repeated turns: whether each is gone
        self._repeated: list[Passage] = []
        # The sessions that have to be numbered anew, with the ids of the turns that were put between others.
        self._disordered: defaultdict[int, set[str]] = defaultdict(set)
        self._withdrawn: list[str] = []
        self._revised: list[tuple[list[str], Taint]] = []
        self._remembering: list[tuple[str, Sequence[str], bool]] = []

    def write(self) -> int:
        """The number of passages that are new."""
        for draft in self._drafts:
            thread = self._thread(draft)
            for step in draft.steps:
                if isinstance(step, Turn):
                    self._store(thread, draft, self._revisions.latest(step))
                    if self._revisions.changes(step, self._stored):
                        self._note_revision(thread, draft, step)
                elif isinstance(step, Repeat):
                    self._withdrawn += [step.identity] if self._stored.any_forgotten(step.origins) else []
                elif isinstance(step, LabelChange):
                    self._show(thread, draft, [tracing.rise_of(step)])
                elif isinstance(step, Recalled):
                    self._show(thread, draft, rises_by(self._db, step))
                elif isinstance(step, Reads):
                    self._show(thread, draft, list(self._writes.rises_by(step, thread.session.id, draft.time)))
                elif isinstance(step, Writes | Finished):
                    self._note_writes(thread, draft, step)
                elif isinstance(step, Unshown):
                    self._doubt(thread, draft, step)
                elif not isinstance(step, Ended):
                    self._inherit(thread, draft.time)
        self._writes.sweep()
        self._remember_projects()
        self._take_from_subagents()
        self._relabel_new()
        added = sum(piece_id not in self._stored for piece_id in self._new)
        passages.insert(self._db, list(self._new.values()))
        facts.store(self._db, [step for draft in self._drafts for step in draft.steps], self._stored.id_of)
        passage_taints.save(self._db, self._sources)
        for ids, taint in self._revised:
            passage_taints.add(self._db, list(passages.rows_by_id(self._db, ids).values()), taint)
        for session_id, inserted in self._disordered.items():
            turns.close_gaps(self._db, session_id, inserted)
        for turn_id, asked, is_new in self._remembering:
            remembered.found_in_log(self._db, turn_id, asked, is_new=is_new)
        for identity in self._withdrawn:
            self._stored.retire(identity)
            turns.delete_turn(self._db, self._stored.id_of(identity))
        turns.note_repeats(self._db, self._source.id, self._repeated)
        self._writes.raise_readers()
        children.link(self._db, [piece for piece in self._new.values() if piece.id not in self._stored])
        return added

    def _remember_projects(self) -> None:
        """A stranger's log does not say what the owner's folders are."""
        for folder, remote in {(each.project, each.repository) for each in self._drafts if each.project and each.turns}:
            projects.remember(self._db, folder, "" if self._scope else remote)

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

    def _open(self, session: SessionRow) -> _Thread:
        position, record = turns.next_place(self._db, session.id)
        bookmark = self._bookmarks.of(session.id)
        bookmark.timeline.begin(self._exposure(session.id), has_turns=position > 0)
        driven = driven_spans.of_session(self._db, session.id)
        return _Thread(session, bookmark, position, record, turns.last_time(self._db, session.id), driven)

    def _session(self, draft: Draft) -> SessionRow:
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

    def _starts_over(self, session: SessionRow, draft: Draft) -> bool:
        """Whether another log began a session of this name with the same id and other words.

        That happens where a program numbers sessions and turns from 1 in each file. They are two conversations.
        """
        first_ref, first_source = turns.first_turn(self._db, session.id)
        if draft.ref is None or draft.ref != first_ref or first_source == self._source.id:
            return False
        return bool(draft.turns) and not any(map(self._stored.first_piece, draft.turns))

    def _parent(self, conversation: Conversation) -> int:
        return sessions.find_or_create(self._db, conversation.harness, conversation.parent, self._scope).id

    def _adopt(self, thread: _Thread, parent_id: int, time: float, *, is_subagent: bool = False) -> None:
        sessions.set_parent(self._db, thread.session.id, parent_id, is_subagent=is_subagent)
        thread.session = replace(thread.session, parent_id=parent_id, is_subagent=is_subagent)
        self._inherit(thread, time)

    def _inherit(self, thread: _Thread, time: float) -> None:
        sessions.inherit(self._db, thread.session.id, time)
        self._exposures.clear()

    def _show(self, thread: _Thread, draft: Draft, rises: Sequence[StoredLabelChange]) -> None:
        """The log shows that the session read something."""
        for rise in (replace(each, time=draft.time, in_own_log=True) for each in rises):
            self._raise(thread.session.id, rise)
            thread.bookmark.timeline.shown |= self._exposure(thread.session.id).of(rise)

    def _doubt(self, thread: _Thread, draft: Draft, step: Unshown) -> None:
        """Such a log's times are rough too, so a turn takes all that hooks have reported by now."""
        session_id = thread.session.id
        thread.bookmark.timeline.shown |= self._exposure(session_id).reported_before(_FOR_EVER)
        first_log = sources.by_ids(self._db, [turns.first_turn(self._db, session_id)[1] or 0])
        has_fuller_log = any(each.type != self._source.type for each in first_log.values())
        stored = list(filter(None, map(self._stored.first_piece, draft.turns)))
        draft.time = max([draft.time, *(each.created_at for each in stored)])
        if has_fuller_log and len(stored) < len(draft.turns):
            thread.bookmark.timeline.shown |= self._exposure(session_id).by(_FOR_EVER)
        if not (has_fuller_log or live_sessions.progress(self._db, session_id)):
            self._show(thread, draft, [tracing.rise_of(LabelChange(policy.UNTRUSTED, step.cause, step.source))])

    def _raise(self, session_id: int, rise: StoredLabelChange) -> None:
        if not sessions.adds_nothing(rise, self._exposure(session_id).rises):
            sessions.raise_label(self._db, session_id, rise)
            self._exposures.clear()

    def _exposure(self, session_id: int) -> Exposure:
        if session_id not in self._exposures:
            self._exposures[session_id] = Exposure(self._db, session_id)
        return self._exposures[session_id]

    def _note_writes(self, thread: _Thread, draft: Draft, step: Writes | Finished) -> None:
        if not self._scope:  # A stranger's log says nothing of the owner's files.
            taint = thread.bookmark.timeline.among_stored_turns(draft.time, self._exposure(thread.session.id))
            self._writes.note(step, thread.session.id, draft.time, taint)

    def _take_from_subagents(self) -> None:
        """A database gives a subagent after its parent, whose later turns are in this batch and not yet stored."""
        if len(self._threads) < 2 or not any(each.session.is_subagent for each in self._threads.values()):
            return
        for piece in self._new.values():
            if piece.role and ROLES[piece.role].by_session:
                read = self._exposure(piece.session_id or 0).reported_before(piece.created_at)
                piece.labels |= Labels(read.sensitivity)
                if read.sources:
                    self._sources[piece.id] = self._sources.get(piece.id, frozenset()) | read.sources

    def _relabel_new(self) -> None:
        """Last, when every rise of the batch is stored."""
        cover = Cover(self._db)
        for piece_id, its_sources in self._sources.items():
            piece = self._new[piece_id]
            piece.labels = cover.labels(Taint(piece.labels.sensitivity, its_sources))

    def _store(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        bookmark, turn_id = thread.bookmark, self._stored.id_of(turn.identity)
        self.met.update(self._stored.id_of(turn.identity, index) for index in range(len(turn.pieces)))
        if not turn.pieces or turn_id in self._new:
            return
        stored = self._stored.first_piece(turn)
        if self._stored.is_forgotten(draft, turn) or (not stored and self._goes_with_forgotten(bookmark, draft, turn)):
            self.passed_over.add(turn.identity)
            bookmark.is_after_forgotten |= turn.is_spine
            return
        if turn.is_spine and self._stored.any_forgotten(turn.origins):
            turn = replace(turn, pieces=[turn.on_its_own])
        if span := next((each for each in thread.driven if each.holds(draft.time)), None):
            bookmark.timeline.shown |= self._exposure(thread.session.id).by(span.started_at)
            turn = replace(turn, role="assistant") if turn.role == "owner" else turn
        if turn.is_spine:
            bookmark.is_among_stored, bookmark.is_after_forgotten = bool(stored), False
            bookmark.has_own_turn |= not stored or stored.session_id == thread.session.id
        if stored:
            self._revisit(thread, draft, turn)
        elif turn.is_spine or not self._insert(thread, draft, turn):
            self._append(thread, draft, turn)
        bookmark.last_turn = turn_id
        if turn.to_remember and not self._scope:
            self._remembering.append((turn_id, turn.to_remember, not stored))

    def _note_revision(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        """The new words may come from anything that the session has read since the old ones."""
        read = thread.bookmark.timeline.among_stored_turns(draft.time, self._exposure(thread.session.id))
        pieces = range(len(self._revisions.latest(turn).pieces))
        ids = [self._stored.id_of(turn.identity, index) for index in pieces]
        self._revised.append((ids, _taint_of(draft, turn, read)))

    def _goes_with_forgotten(self, bookmark: Bookmark, draft: Draft, turn: Turn) -> bool:
        if turn.is_spine:
            return bookmark.is_all_forgotten and self._stored.any_forgotten(turn.origins)
        following = None if bookmark.has_own_turn else self._spine_after.get(turn.identity)
        return (
            bookmark.is_all_forgotten
            or bool(following and self._stored.is_forgotten(*following))
            or self._stored.any_forgotten(turn.origins)
            or self._stored.has_forgotten_author(draft, turn)
        )

    def _append(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        if thread.session.parent_id and not thread.position:  # A fork's first words of its own.
            self._inherit(thread, draft.time)
        timeline, exposure = thread.bookmark.timeline, self._exposure(thread.session.id)
        if thread.bookmark.is_among_stored:
            read = timeline.among_stored_turns(draft.time, exposure)
        else:
            read = timeline.of_new_turn(draft.time, thread.last_time, exposure)
        self._add(draft, turn, _taint_of(draft, turn, read), thread.session.id, thread.position, thread.record)
        thread.last_time = draft.time
        thread.position += len(turn.pieces)
        thread.record += 1

    def _insert(self, thread: _Thread, draft: Draft, turn: Turn) -> bool:
        """Put a turn between stored ones, which an earlier reading left out. False if its place is the end."""
        session_id, last_id = thread.session.id, thread.bookmark.last_turn
        last = self._new.get(last_id) or self._stored.fetch(last_id)
        spine = self._spine_after.get(turn.identity)
        following = spine and self._stored.first_piece(spine[1])
        is_shared_history = bool(turn.origins or (following and following.session_id != session_id))
        if last and last.session_id and (last.session_id == session_id or is_shared_history):
            session_id, after = last.session_id, last.record or 0
        elif thread.bookmark.has_own_turn and not following:
            return False
        else:
            after = turns.last_record_by(self._db, session_id, draft.time)
            after = (
                min(after, (following.record or 0) - 1) if following and following.session_id == session_id else after
            )
        if session_id == thread.session.id and after >= thread.record - 1:
            return False
        if session_id != thread.session.id and following:  # A fork can give its copy a later time.
            draft = replace(draft, time=min(draft.time, following.created_at))
        read = Taint()
        for each in (session_id, thread.session.id):
            read |= thread.bookmark.timeline.among_stored_turns(draft.time, self._exposure(each))
        # It shares the record of the turn before it until the session is numbered anew.
        position = _PAST_ALL_POSITIONS + len(self._new)
        self._add(draft, turn, _taint_of(draft, turn, read), session_id, position, after)
        self._disordered[session_id].add(self._stored.id_of(turn.identity))
        return True

    def _revisit(self, thread: _Thread, draft: Draft, turn: Turn) -> None:
        """A turn that is stored already keeps its place. Its labels can rise, and its citation is kept true."""
        old = list(self._stored.pieces(turn.identity, len(turn.pieces) + 1))
        first = old[0]
        # A fork can give its copy a later time and another role. The stored ones are the original's.
        turn = replace(turn, role=first.role or turn.role)
        draft = replace(draft, time=first.created_at, project=first.project)
        read = thread.bookmark.timeline.at(draft.time, self._exposure(thread.session.id))
        if first.session_id and first.session_id != thread.session.id:
            read = self._share_history(thread, first.session_id, draft.time, read)
        taint = _taint_of(draft, turn, read)
        if first.source_id == self._source.id:
            is_outdated = first.location != draft.location or [piece.text for piece in old] != turn.pieces
            is_outdated |= first.tags != turn.tags
        else:
            is_outdated = self._is_gone(first.source_id)  # moved, compressed, or outlived by its fork
            self._repeated += [] if is_outdated else [first]
        if is_outdated:
            self._replace(old, draft, turn, taint)
        else:
            passage_taints.add(self._db, [piece.row for piece in old], taint)

    def _replace(self, old: Sequence[Passage], draft: Draft, turn: Turn, taint: Taint) -> None:
        first, floor = old[0], self._source.labels
        for stored in passage_taints.by_rows(self._db, [first.row]):
            taint |= stored.taint
            if stored.floor | floor != floor:  # A move out of a stricter collection lowers nothing.
                taint |= Taint.of(stored.floor)
        passages.delete(self._db, [piece.row for piece in old])
        self._add(draft, turn, taint, first.session_id or 0, first.position, first.record or 0)
        if len(old) != len(turn.pieces):
            self._disordered.setdefault(first.session_id or 0, set())

    def _share_history(self, thread: _Thread, other_id: int, time: float, read: Taint) -> Taint:
        """Two sessions have a turn in common, so one is a fork. The logs do not always say which.

        Gives what the turn takes on: nothing that the other session has read itself, or vouching for it would not do.
        """
        own, until = (
            self._exposure(thread.session.id),
            max((session_in(each) or (0, 0))[1] for each in (*read.sources, "")),
        )
        known = {(rise.source, rise.via) for rise in self._exposure(other_id).rises if rise.time <= time}
        news = [rise for rise in own.rises if rise.time <= until and (rise.source, rise.via) not in known]
        if all(each.source is None for each in sessions.passed_on(thread.session.id, news, other_id, "")):
            read = Taint(read.sensitivity)
        for rise in tracing.rises_of(read, "a session with the same history read labelled text"):
            self._raise(other_id, replace(rise, time=time))
        if (
            not thread.session.parent_id
            and sessions.by_ids(self._db, [other_id])[other_id].parent_id != thread.session.id
        ):
            self._adopt(thread, other_id, time)
        return read

    def _is_gone(self, source_id: int | None) -> bool:
        if source_id not in self._holders:
            holder = sources.by_ids(self._db, [source_id or 0]).get(source_id or 0)
            self._holders[source_id] = bool(
                holder and holder.machine == self._source.machine and not os.path.exists(holder.path)
            ) or bool(holder and imported.origin_in(holder.machine))
        return self._holders[source_id]

    def _add(self, draft: Draft, turn: Turn, taint: Taint, session_id: int, position: int, record: int) -> None:
        for index, text in enumerate(turn.pieces):
            piece = Passage(
                id=self._stored.id_of(turn.identity, index),
                kind="turn",
                type=draft.conversation.harness,
                text=text,
                created_at=draft.time,
                labels=Labels(taint.sensitivity),
                position=position + index,
                embed=ROLES[turn.role].embeds(index),
                location=draft.location,
                project=draft.project,
                who=turn.who,
                tags=turn.tags,
                role=turn.role,
                epoch=draft.epoch,
                record=record,
                ref=draft.ref,
                source_id=self._source.id,
                session_id=session_id,
            )
            self._new[piece.id] = piece
            if taint.sources:
                self._sources[piece.id] = taint.sources


def _taint_of(draft: Draft, turn: Turn, read: Taint) -> Taint:
    """Another person's words, and a log's own marks, have no source that could be vouched for."""
    own = Taint.of(policy.turn_labels(turn.role, draft.labels, UNLABELLED))
    return own | read if ROLES[turn.role].by_session else own


def _next_in_spine(drafts: Sequence[Draft]) -> dict[str, tuple[Draft, Turn]]:
    """For each turn that is not of the spine, the next one of its conversation that is."""
    found: dict[str, tuple[Draft, Turn]] = {}
    upcoming: dict[str, tuple[Draft, Turn]] = {}
    for draft in reversed(drafts):
        for turn in reversed(draft.turns):
            if turn.is_spine and turn.pieces:
                upcoming[draft.conversation.name] = (draft, turn)
            elif draft.conversation.name in upcoming:
                found[turn.identity] = upcoming[draft.conversation.name]
    return found
