"""Counts each compaction once, though a harness tells of it before, after, at the restart, and in its log."""

from __future__ import annotations

import time

from bethink.harnesses.registry import named
from bethink.store.catalog import Catalog
from bethink.store.database import Transaction
from bethink.store.tables import live_sessions, sessions
from bethink.store.tables.live_sessions import HookState
from bethink.store.tables.sessions import SessionRow

_WORKED_SINCE = "tool"


class Epochs:
    """One session's."""

    def __init__(self, catalog: Catalog, harness: str, name: str) -> None:
        self._catalog = catalog
        self._key = harness, name

    def compacted(self, stage: str) -> int:
        """`stage` is before, after or restart. Gives the epoch that it begins."""
        with self._catalog.write() as db:
            session = sessions.find_or_create(db, *self._key)
            known = _progress(db, session)
            if _is_another(stage, known.told):
                # The log may have been read first, but it cannot show a compaction that is still to come.
                epoch = session.epoch + 1 if stage == "before" else max(session.epoch, known.known_epoch + 1)
                live_sessions.start_epoch(db, session.id, epoch, time.time())
                known = HookState(epoch, lacks_identity=True)
            live_sessions.save_progress(db, session.id, known._replace(told=known.told - {_WORKED_SINCE} | {stage}))
        return max(session.epoch, known.known_epoch)

    def prompted(self) -> bool:
        """Whatever tells of a compaction after this means another. Says whether the session lacks its identity."""
        return self._advance("prompt").lacks_identity

    def worked(self) -> None:
        self._advance(_WORKED_SINCE)

    def set_lacks_identity(self, db: Transaction, lacks: bool) -> SessionRow:
        session = sessions.find_or_create(db, *self._key)
        live_sessions.save_progress(db, session.id, _progress(db, session)._replace(lacks_identity=lacks))
        return session

    def _advance(self, by: str) -> HookState:
        # Most events change nothing, and those wait for no writer.
        with self._catalog.read() as db:
            session = sessions.find(db, *self._key)
            known = session and live_sessions.progress(db, session.id)
        if session and known and known == _advanced(known, session, by):
            return known
        with self._catalog.write_unflushed() as db:
            session = sessions.find_or_create(db, *self._key)
            reached = _advanced(_progress(db, session), session, by)
            live_sessions.save_progress(db, session.id, reached)
        return reached


def _progress(db: Transaction, session: SessionRow) -> HookState:
    return live_sessions.progress(db, session.id) or HookState(session.epoch)


def _advanced(known: HookState, session: SessionRow, by: str) -> HookState:
    told = known.told | {by} if known.told and by == _WORKED_SINCE else frozenset()
    is_news = session.epoch > known.known_epoch and not named(session.harness).sessions.tells_of_compactions
    return known._replace(known_epoch=session.epoch, told=told, lacks_identity=known.lacks_identity or is_news)


def _is_another(stage: str, told: frozenset[str]) -> bool:
    """Tools may run before the restart is told of, so work alone does not end a compaction."""
    if stage == "before":
        return told != {"before"}
    return not told or {stage, _WORKED_SINCE} <= told
