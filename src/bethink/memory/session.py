"""A live session: what it has read, and so what it may read and write."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from bethink.api.options import Place
from bethink.api.types.memory import Identity, IdentityFile
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.core.projects import ALL, Project
from bethink.core.taint import UNKNOWN, Taint, session_in
from bethink.core.trust import UNLABELLED, Audience, Labels, Sensitivity, strictest
from bethink.harnesses.sessions import Shell
from bethink.ingest import moves
from bethink.ingest.registry import resolve
from bethink.memory import inputs, reads, writes
from bethink.memory.actions import Actions, Author
from bethink.memory.entries import given_in
from bethink.memory.memory_store import MemoryStore
from bethink.memory.places import guarded_places, is_in_workspace
from bethink.policy import UNTRUSTED, Effects, rises_from
from bethink.policy.labels import reach_of
from bethink.readers.decoding import storable
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables import client_notes, live_sessions, notes, projects, session_logs, session_prefixes, sessions
from bethink.store.tables.exposure import Exposure
from bethink.store.tables.sessions import StoredLabelChange
from bethink.store.tables.vouches import Cover
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import current_folder

# Stands for all the callers of one harness that give no id.
ANONYMOUS = "unreported"
_LONGEST_PATH = 4096

Namer = Literal["owner", "agent", "harness"]


@dataclass(frozen=True)
class Caller:
    """Which session calls, as its harness reports it."""

    harness: str
    name: str
    reported: bool = True  # whether anything tells us what it reads
    within: tuple[Caller, ...] = ()  # other sessions that the call may equally come from: they share each rise
    logs: tuple[str, ...] = ()
    project: str = ""  # as the owner's program states it
    folder: str = ""  # in which the caller runs; it counts where nothing else tells the project
    client: str = ""  # its name, if it is unreported
    is_the_owners: bool = False  # The owner acts as the session, and so can tell what the owner said in it.

    @classmethod
    def identify(
        cls,
        store: MemoryStore,
        name: str | None,
        harness: str | None,
        *,
        reported: bool,
        client: str | None,
        by: Namer,
        project: Place | None = None,
    ) -> Caller:
        """`by` says who gives the name. A harness gives it whole; anyone else may give it as a header shows it."""
        harness = None if harness is None else inputs.name(harness, "the harness")
        vouched_for = client in store.config.trust.vouched_clients
        about: dict[str, Any] = {"client": storable(client[:300]) if isinstance(client, str) and not reported else ""}
        about["is_the_owners"] = by == "owner"
        if project is not None:
            about["project" if by == "owner" else "folder"] = inputs.folder(project)
        if name is None and not reported:
            return cls(harness or "plain", ANONYMOUS, vouched_for, **about)
        name = inputs.name(name, "a session's id")
        with store.catalog.read() as db:
            if by != "harness":
                clearance = Sensitivity.parse("secret" if by == "owner" else store.config.trust.agent_clearance)
                name = session_prefixes.completed(db, name, harness, clearance)
            harness = harness or _harness_of(db, name)
            if by == "agent":  # It could otherwise shed its label by making up a name.
                reported = reported and _is_reported(db, store.catalog.machine, harness, name)
        return cls(harness, name, reported or vouched_for, **about)

    @classmethod
    def in_shells(cls, shells: Sequence[Shell]) -> Caller:
        """The environment does not say which of several harnesses is the innermost."""
        first, *others = (
            cls(each.harness, each.session or ANONYMOUS, bool(each.session), (), each.logs) for each in shells
        )
        return replace(first, within=tuple(others), folder=storable(current_folder()))


class LabelledSession(Actions):
    """Nothing is kept in the object: the label lives in the catalog, where every process finds it."""

    _role = "agent"

    def __init__(self, store: MemoryStore, caller: Caller) -> None:
        super().__init__(store)
        self.id = caller.name
        self.harness = caller.harness
        self._caller = caller
        self._callers = (caller, *caller.within)
        self._this_call = threading.local()

    @property
    def label(self) -> Labels:
        """The highest class that it has read, and whether anything was untrusted. Only the owner's vouch lowers it."""
        self._catch_up()
        with self._store.catalog.read() as db:
            return self._label(db)

    @property
    def epoch(self) -> int:
        """How many times it has been compacted."""
        with self._store.catalog.read() as db:
            stored = sessions.find(db, self.harness, self.id)
        return stored.epoch if stored else 0

    @property
    def clearance(self) -> Sensitivity:
        return Sensitivity.parse(self._store.config.trust.agent_clearance)

    def _identity(self) -> Identity:
        standing = super()._identity()
        if self.clearance < Sensitivity.PRIVATE:
            return Identity(*(IdentityFile(each.name, (), each.limit) for each in (standing.memory, standing.user)))
        with self._store.catalog.read() as db:
            project = self._project(db)
        return Identity(given_in(standing.memory, project), given_in(standing.user, project))

    def _project(self, db: Transaction) -> Project:
        return projects.find(db, self._folder(db))

    def _folder(self, db: Transaction) -> str:
        """One row stands for all the anonymous callers, so that tells nothing of this one."""
        stored = None if self.id == ANONYMOUS else sessions.find(db, self.harness, self.id)
        folder = (
            self._caller.project or projects.session_folder(db, stored.id if stored else None) or self._caller.folder
        )
        return "" if folder in ALL else folder

    def _work_in(self, folder: str, *, unless_known: bool = False) -> None:
        """Record where it works. Most reports are no news, and those wait for no writer."""
        if not folder.strip() or self.id == ANONYMOUS:
            return
        folder = projects.folder_of(inputs.folder(folder[:_LONGEST_PATH]))
        with self._store.catalog.read() as db:
            stored = sessions.find(db, self.harness, self.id)
            known = stored and (projects.session_folder if unless_known else projects.reported_folder)(db, stored.id)
        if known != folder and not (known and unless_known):
            with self._store.catalog.write_unflushed() as db:
                projects.place_session(db, _stored(db, self._caller).id, folder)

    def _own_notes(self, db: Transaction) -> tuple[str, ...]:
        """Only an unreported session is clean after it has written an untrusted note."""
        if self._caller.reported:
            return ()
        stored = None if self.id == ANONYMOUS else sessions.find(db, self.harness, self.id)
        written = [note.id for note in notes.of_session(db, stored.id)] if stored else []
        return tuple(sorted({*written, *client_notes.of_client(db, self._caller.client)}))

    def taint(self, cause: str = "read untrusted content", labels: Labels = UNTRUSTED) -> None:
        """Record that the session reads labelled text. Call it before the text is handed over."""
        if not isinstance(labels, Labels):
            raise InvalidRequestError(f"labels must be a bethink.Labels, not {labels!r:.80}")
        self._raise([StoredLabelChange(0, labels, cause)])

    def _raise(self, rises: Sequence[StoredLabelChange]) -> None:
        """They happen now. Most add nothing, and those wait for no writer."""
        with self._store.catalog.read() as db:
            if not (rises and any(_news_for(db, caller, rises) for caller in self._callers)):
                return
        rises = [replace(rise, cause=inputs.cause(rise.cause)) for rise in rises]
        with self._store.catalog.write() as db:
            for caller in self._callers:
                sessions.raise_label(db, _stored(db, caller).id, *_news_for(db, caller, rises))

    def _was_given(self, texts: Mapping[str, tuple[Labels, str]]) -> None:
        """Passages by id, each with its labels and a cause. One that only a vouch makes trusted is recorded too."""
        rises = []
        with self._store.catalog.read() as db:
            traced = tracing.of_passages(db, list(texts), "")
        for passage_id, (labels, cause) in texts.items():
            rises += _explained(labels, cause, traced.get(passage_id, []))
        self._raise(rises)

    def _was_told_of(self, harness: str, name: str, labels: Labels) -> None:
        cause = f"listed session {name}"
        with self._store.catalog.read() as db:
            told = [each.id for each in sessions.named(db, name) if each.harness == harness]
            traced = [rise for each in told for rise in tracing.of_conversation(db, each, cause)]
            cover = Cover(db)
            # Of a session that was listed as trusted, only the trusted parts were shown.
            traced = [rise for rise in traced if labels.untrusted or not cover.taints(rise.source or "", rise.via)]
        self._raise(_explained(labels, cause, traced))

    def new_epoch(self) -> int:
        """Record a compaction. The label stays, since the summary carries on what was read."""
        with self._store.catalog.write() as db:
            stored = _stored(db, self._caller)
            live_sessions.start_epoch(db, stored.id, stored.epoch + 1, time.time())
        return stored.epoch + 1

    def inherit(self, parent: Self, *, subagent: bool = False) -> None:
        """Take on the label of the session that this one was forked or started from.

        A subagent reports back, so its parent takes on its label too. Call this again when it is given more work.
        """
        if (parent.harness, parent.id) == (self.harness, self.id):
            return
        parent._before_writing()
        with self._store.catalog.write() as db:
            child, now = _stored(db, self._caller), time.time()
            sessions.set_parent(db, child.id, _stored(db, parent._caller).id, is_subagent=subagent)
            sessions.inherit(db, child.id, now)
            # A session that was resumed from another shell has more than one parent, and an unreported one no rises.
            author = parent._author(db)
            if author.taint.is_restricted:
                passed = tracing.rises_of(author.taint, f"started from session {parent.id}")
                sessions.raise_label(db, child.id, *(replace(rise, time=now) for rise in passed))

    def set_log(self, path: StrPath) -> None:
        """Remember where the harness logs the session. Each write first reads that log to its end."""
        catalog, path = self._store.catalog, resolve(path)
        with catalog.read() as db:
            stored = sessions.find(db, self.harness, self.id)
            if stored and path in session_logs.cursors(db, catalog.machine, stored.id):
                return
        with catalog.write() as db:
            session_logs.save(db, catalog.machine, _stored(db, self._caller).id, path, "")

    def read_logs(self) -> None:
        """Raise the label to what its logs show by now."""
        self._before_writing()

    def before_tool(self, effects: Effects) -> None:
        """Record what a tool is about to read and write, or refuse it. See `bethink.policy.effects_of`."""
        self._before_tool(effects, "")

    def wrote(self, path: StrPath) -> None:
        """Record that it wrote a file. If it is untrusted or secret, so is what it changed, until approved."""
        if not os.path.isdir(path := resolve(path)) and (writer := self._as_writer()):
            writes.finish(self._store, *writer, path)

    def _before_tool(self, effects: Effects, call_id: str) -> None:
        self._read_by_tool(effects)
        paths, folders = (
            [resolve(path) for path in each if path and "\0" not in path]
            for each in (effects.writes, effects.writes_under)
        )
        if any(is_in_workspace(self._store.root, path) for path in (*paths, *folders)):
            self._before_writing()
            with self._store.catalog.read() as db:
                author = self._author(db)
            # An edit in the file would pass for the owner's, and outlast the withdrawal of a vouch.
            if reason := author.barred_because or (
                author.sources and "this session is clean only by the owner's vouch"
            ):
                raise RefusedError(f"{reason}, so it cannot write to bethink's workspace: save a note instead")
        paths = [path for path in paths if not os.path.isdir(path)]
        if (paths or folders) and (writer := self._as_writer()):
            writes.announce(self._store, *writer, paths, folders, call_id)

    def _read_by_tool(self, effects: Effects) -> None:
        self._catch_up()
        store, read = self._store, [*effects.reads, *effects.searches]
        if read:
            writes.look_before_reading(store, read)
        with store.catalog.read() as db:
            places = guarded_places(db, store.catalog.machine, store.root, reach_of(effects)) if read else {}
            for path, labels in moves.labels_brought_to(db, store.catalog.machine, read).items():
                places[path] = places.get(path, UNLABELLED) | labels
            changes = rises_from(effects, places)
            rises = [
                rise for change in changes for rise in reads.rises_by(db, store.catalog.machine, store.root, change)
            ]
        self._raise(rises)

    def _end_commands(self, call_id: str | None = None) -> None:
        with self._store.catalog.read() as db:
            stored = sessions.find(db, self.harness, self.id)
        if stored:
            writes.end_commands(self._store, stored.id, call_id)

    def _as_writer(self) -> tuple[int, Taint] | None:
        """Its row and the taint of what it writes, unless it has none."""
        self._catch_up()
        with self._store.catalog.read() as db:
            stored, taint = sessions.find(db, self.harness, self.id), self._author(db).taint
        if not taint.is_restricted:
            return None
        if stored is None:
            with self._store.catalog.write() as db:
                stored = _stored(db, self._caller)
        return stored.id, taint

    def _guarded_places(self, db: Transaction) -> dict[str, Labels]:
        return guarded_places(db, self._store.catalog.machine, self._store.root)

    def _catch_up(self) -> None:
        """Record the events that hooks could not."""

    def _audience(self, include_untrusted: object) -> Audience:
        if not isinstance(include_untrusted, bool | None):
            raise InvalidRequestError(f"include_untrusted must be true or false, not {include_untrusted!r:.80}")
        # One anonymous caller's taint must not hand untrusted text to the next.
        is_tainted = self.id != ANONYMOUS and self.label.untrusted
        return Audience(self.clearance, include_untrusted or is_tainted or self._store.config.trust.include_untrusted)

    def _label(self, db: Transaction) -> Labels:
        return strictest(_label_of(db, caller) for caller in self._callers)

    def _before_writing(self) -> None:
        self._catch_up()
        complete = [self._read_logs(caller) for caller in self._callers]
        self._this_call.has_unreadable_log = not all(complete)

    def _read_logs(self, caller: Caller) -> bool:
        catalog, logs = self._store.catalog, list(caller.logs)
        with catalog.read() as db:
            if stored := sessions.find(db, caller.harness, caller.name):
                logs += session_logs.cursors(db, catalog.machine, stored.id)
                logs += session_logs.indexed(db, catalog.machine, stored.id)
            if not logs:
                return True
            places = self._guarded_places(db)
        from bethink.memory.log_labels import read_to_end

        if stored is None:
            with catalog.write() as db:
                stored = _stored(db, caller)
        return read_to_end(self._store, stored, logs, places)

    def _author(self, db: Transaction) -> Author:
        stored, labels = sessions.find(db, self.harness, self.id), Labels() | self._label(db)
        taint = Taint()
        for caller in self._callers:
            if its := sessions.find(db, caller.harness, caller.name):
                taint |= Exposure(db, its.id).whole
        author = Author(labels, self.id, self.harness, stored.epoch if stored else 0, sources=taint.sources)
        author = replace(author, clearance=self.clearance, folder=self._folder(db), client=self._caller.client)
        if not all(caller.reported for caller in self._callers):
            distrust = "has no hooks to report what it reads"
        elif getattr(self._this_call, "has_unreadable_log", False):
            distrust = "has a log that cannot be read"
        else:
            return author
        return replace(author, labels=labels | UNTRUSTED, distrust=distrust, sources=taint.sources | {UNKNOWN})


def _explained(labels: Labels, cause: str, traced: Sequence[StoredLabelChange]) -> list[StoredLabelChange]:
    """Untrusted text that cannot be traced, as when it was deleted a moment ago, has an unknown source."""
    rest = StoredLabelChange(0, Labels(labels.sensitivity, labels.untrusted and not traced), cause)
    return [rest, *(replace(rise, cause=cause) for rise in traced)]


def _news_for(db: Transaction, caller: Caller, rises: Sequence[StoredLabelChange]) -> list[StoredLabelChange]:
    stored = sessions.find(db, caller.harness, caller.name)
    known = sessions.rises(db, stored.id) if stored else []
    now = sessions.now_for(known)
    others = (rise for rise in rises if not (stored and (session_in(rise.source or "") or (0,))[0] == stored.id))
    return [rise for rise in (replace(each, time=now) for each in others) if not sessions.adds_nothing(rise, known)]


def _stored(db: Transaction, caller: Caller) -> sessions.SessionRow:
    return sessions.find_or_create(db, caller.harness, caller.name)


def _label_of(db: Transaction, caller: Caller) -> Labels:
    stored = sessions.find(db, caller.harness, caller.name)
    return sessions.label(db, stored.id) if stored else UNLABELLED


def _is_reported(db: Transaction, machine: str, harness: str, name: str) -> bool:
    """Whether a hook has told of the session, or of a log in which its reading shows."""
    stored = sessions.find(db, harness, name)
    return bool(stored and (live_sessions.progress(db, stored.id) or session_logs.cursors(db, machine, stored.id)))


def _harness_of(db: Transaction, name: str) -> str:
    """An id alone means the plain session, unless only a harness knows that id."""
    harnesses = {session.harness for session in sessions.named(db, name) if not session.scope}
    if len(harnesses) > 1 and "plain" not in harnesses:
        raise InvalidRequestError(f"{' and '.join(sorted(harnesses))} each have a session {name!r}: name the harness")
    return harnesses.pop() if len(harnesses) == 1 else "plain"
