"""A live session: what it has read, and so what it may read and write."""

from __future__ import annotations

import contextlib
import os
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from bethink.api.types.memory import Identity
from bethink.config import MEGABYTE
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.core.trust import UNLABELLED, Audience, Labels, Sensitivity, strictest
from bethink.harnesses.sessions import Shell
from bethink.ingest.path_labels import PathLabels
from bethink.ingest.registry import resolve
from bethink.memory import inputs
from bethink.memory.actions import Actions, Author
from bethink.memory.memory_store import MemoryStore
from bethink.memory.places import guarded_places, is_in_workspace
from bethink.policy import UNTRUSTED, Effects, rises_from
from bethink.store.database import Transaction
from bethink.store.tables import live_sessions, passages, session_logs, session_prefixes, sessions, written_files
from bethink.store.tables.sessions import StoredLabelChange
from bethink.store.tables.written_files import Written
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import open_regular

# Stands for all the callers of one harness that give no id.
ANONYMOUS = "unreported"

Namer = Literal["owner", "agent", "harness"]


@dataclass(frozen=True)
class Caller:
    """Which session calls, as its harness reports it."""

    harness: str
    name: str
    reported: bool = True  # whether anything tells us what it reads
    within: tuple[Caller, ...] = ()  # other sessions that the call may equally come from: they share each rise
    logs: tuple[str, ...] = ()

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
    ) -> Caller:
        """`by` says who gives the name. A harness gives it whole; anyone else may give it as a header shows it."""
        harness = None if harness is None else inputs.name(harness, "the harness")
        vouched_for = client in store.config.trust.vouched_clients
        if name is None and not reported:
            return cls(harness or "plain", ANONYMOUS, vouched_for)
        name = inputs.name(name, "a session's id")
        with store.catalog.read() as db:
            if by != "harness":
                clearance = Sensitivity.parse("secret" if by == "owner" else store.config.trust.agent_clearance)
                name = session_prefixes.completed(db, name, harness, clearance)
            harness = harness or _harness_of(db, name)
            if by == "agent":  # It could otherwise shed its label by making up a name.
                reported = reported and _is_reported(db, store.catalog.machine, harness, name)
        return cls(harness, name, reported or vouched_for)

    @classmethod
    def in_shells(cls, shells: Sequence[Shell]) -> Caller:
        """The environment does not say which of several harnesses is the innermost."""
        first, *others = (
            cls(each.harness, each.session or ANONYMOUS, bool(each.session), (), each.logs) for each in shells
        )
        return replace(first, within=tuple(others))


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
        """The highest class that it has read, and whether anything was untrusted. It only ever rises."""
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
            return Identity(replace(standing.memory, entries=()), replace(standing.user, entries=()))
        return standing

    def taint(self, cause: str = "read untrusted content", labels: Labels = UNTRUSTED) -> None:
        """Record that the session reads labelled text. Call it before the text is handed over."""
        if not isinstance(labels, Labels):
            raise InvalidRequestError(f"labels must be a bethink.Labels, not {labels!r:.80}")
        with self._store.catalog.read() as db:
            if all(labels | (held := _label_of(db, caller)) == held for caller in self._callers):
                return
        rise = StoredLabelChange(time.time(), labels, inputs.cause(cause))
        with self._store.catalog.write() as db:
            for caller in self._callers:
                sessions.raise_label(db, _stored(db, caller).id, rise)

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
            if author.barred_because:
                sessions.raise_label(
                    db, child.id, StoredLabelChange(now, author.labels, f"started from session {parent.id}")
                )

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
        with self._store.catalog.read() as db:
            places = self._guarded_places(db) if effects.reads or effects.searches else {}
        for labels, cause, _ in rises_from(effects, places):
            self.taint(cause, labels)
        paths = [resolve(path) for path in effects.writes if path and "\0" not in path]
        if any(is_in_workspace(self._store.root, path) for path in paths):
            self._before_writing()
            with self._store.catalog.read() as db:
                if reason := self._author(db).barred_because:
                    raise RefusedError(f"{reason}, so it cannot write to bethink's workspace: save a note instead")
        self._mark(paths, with_contents=False)

    def wrote(self, path: StrPath) -> None:
        """Record that it wrote a file. If it is untrusted or secret, so is the file, until the owner approves it."""
        self._mark([resolve(path)], with_contents=True)

    def _guarded_places(self, db: Transaction) -> dict[str, Labels]:
        return guarded_places(db, self._store.catalog.machine, self._store.root)

    def _mark(self, paths: Sequence[str], *, with_contents: bool) -> None:
        catalog = self._store.catalog
        with catalog.read() as db:
            author = self._author(db)
        if not (author.barred_because and paths):
            return
        digests = {path: self._digest(path) for path in paths if with_contents}
        with catalog.write() as db:
            path_labels, session_id = PathLabels.load(db, catalog.machine), _stored(db, self._caller).id
            for path in (path for path in paths if not os.path.isdir(path)):
                earlier = path_labels.written.get(path) or Written(path, None, session_id, 0, UNLABELLED)
                digest = digests.get(path) or earlier.content_hash
                written = Written(path, digest, session_id, time.time(), author.labels | earlier.labels)
                written_files.save(db, catalog.machine, written)
                path_labels.written[path] = written
                path_labels.relabel(db, path)

    def _digest(self, path: str) -> bytes | None:
        with contextlib.suppress(OSError), open_regular(path) as file:
            if 0 < os.fstat(file.fileno()).st_size <= self._store.config.limits.document_mb * MEGABYTE:
                return passages.content_hash(file.read())
        return None

    def _audience(self, include_untrusted: object) -> Audience:
        if not isinstance(include_untrusted, bool | None):
            raise InvalidRequestError(f"include_untrusted must be true or false, not {include_untrusted!r:.80}")
        # One anonymous caller's taint must not hand untrusted text to the next.
        is_tainted = self.id != ANONYMOUS and self.label.untrusted
        return Audience(self.clearance, include_untrusted or is_tainted or self._store.config.trust.include_untrusted)

    def _label(self, db: Transaction) -> Labels:
        return strictest(_label_of(db, caller) for caller in self._callers)

    def _before_writing(self) -> None:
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
        return read_to_end(catalog, self._store.config, stored, logs, places)

    def _author(self, db: Transaction) -> Author:
        stored, labels = sessions.find(db, self.harness, self.id), Labels() | self._label(db)
        who = (self.id, self.harness, stored.epoch if stored else 0)
        if not all(caller.reported for caller in self._callers):
            return Author(labels | UNTRUSTED, *who, distrust="has no hooks to report what it reads")
        if getattr(self._this_call, "has_unreadable_log", False):
            return Author(labels | UNTRUSTED, *who, distrust="has a log that cannot be read")
        return Author(labels, *who)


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
