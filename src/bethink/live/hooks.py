"""What each event does. Any of them may be handled twice, as when a slow daemon and the hook process both do it."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from bethink.api.types.injection import Injection
from bethink.config import Config, TrustConfig
from bethink.core.errors import RefusedError, StorageError
from bethink.core.projects import project_of
from bethink.core.records import entry_id
from bethink.harnesses.registry import is_harness_memory, named
from bethink.ingest.context import IngestContext
from bethink.injection.lines import wrapped_identity
from bethink.live import context_given, missed
from bethink.live.call_marks import mark_of
from bethink.live.capture import capture
from bethink.live.epochs import Epochs
from bethink.live.events import Event
from bethink.live.hook_settings import config_of_hook, gives_the_same
from bethink.live.prompts import read_prompt
from bethink.memory import inputs
from bethink.memory.memory_store import MemoryStore
from bethink.memory.remembering import remember
from bethink.memory.session import Caller
from bethink.policy import Effects, effects_of
from bethink.session import Session
from bethink.store.tables import context, deliveries, driven_spans, live_sessions, notes, sessions, written_files

log = logging.getLogger(__name__)

Reply = dict[str, Any]
_STARTS_SUBAGENT = "starts a subagent"  # in place of a call's id


class Hooks:
    """`Engine.hooks`. docs/hooks.md has each event's fields and reply."""

    def __init__(self, store: MemoryStore, parts: IngestContext, session: Callable[[Caller], Session]) -> None:
        self._store = store
        self._catalog = store.catalog
        self._own = store.config
        self._parts = parts
        self._as = session
        self._catching_up = threading.local()

    def handle(self, name: str, body: Mapping[str, Any], *, by_owner: bool = True, inject: bool = True) -> Reply:
        """Record an event, and say what the harness is to be told. Without `inject`, no index or model is loaded."""
        event = Event.parse(name, body if by_owner else {**body, "configPath": None})
        config = self._config(event)
        if name in ("session-start", "user-prompt-submit") and not gives_the_same(config, self._own):
            raise RefusedError("the hook's config gives a session other memories than this one does")
        if name in ("session-start", "compaction") and event.expires_at and event.expires_at < time.time():
            # The hook process has stood in by now, and after later events this would look like another compaction.
            raise RefusedError("the event has expired")
        with self._catalog.turn(urgent=name != "stop"):
            return self._handle(event, config.trust, by_owner, inject)

    def _handle(self, event: Event, trust: TrustConfig, by_owner: bool, inject: bool) -> Reply:
        name = event.name
        self.catch_up()
        session = self._session(event)
        reply = self._record(event, session, trust)
        if event.log and self._store.config.injection.briefing and (name == "compaction" or event.source == "compact"):
            capture(self._parts, event.log, may_add=by_owner)  # The briefing quotes the turn in progress too.
        if name == "session-start":
            return {"inject": self._at_start(event, session), "notice": self._notice(event, session, by_owner)}
        if name == "post-tool" and (line := context_given.remedy(self._store, session, event)):
            return {"inject": line}
        if name == "user-prompt-submit":
            return self._prompt_reply(event, session, trust, inject) | reply
        if name == "stop" and event.log:
            capture(self._parts, event.log, may_add=by_owner)
        return reply

    def session_of(self, harness: str, *, call_id: object = None, thread: object = None) -> Session | None:
        """Who called one of bethink's tools: the session for which that call was reported, or else a reported one."""
        self.catch_up()
        harness = inputs.name(harness, "the harness")
        call_id, thread = (inputs.name(each, "an id") if each else None for each in (call_id, thread))
        with self._catalog.read() as db:
            found = live_sessions.caller_of(db, harness, call_id) if call_id else None
            if not found and thread and (stored := sessions.find(db, harness, thread)):
                found = stored if live_sessions.progress(db, stored.id) else None
        return self._as(Caller(found.harness, found.name)) if found else None

    def _session_asking(self, tool: str, arguments: Mapping[str, object]) -> Session | None:
        """The session whose hook last reported just this call. One report answers for one call."""
        self.catch_up()
        mark = mark_of(tool, arguments)
        with self._catalog.read() as db:
            if not live_sessions.is_reported(db, mark):
                return None
        with self._catalog.write() as db:
            found = live_sessions.take_caller(db, mark)
        return self._as(Caller(found.harness, found.name)) if found else None

    def catch_up(self) -> None:
        """Record the events that could not be recorded when they happened."""
        if getattr(self._catching_up, "now", False):  # Recording one uses a session, and each of those catches up.
            return
        self._catching_up.now = True
        try:
            self._record_missed()
        finally:
            self._catching_up.now = False

    def _record_missed(self) -> None:
        for name, body, happened_at in missed.take(self._store.root):
            began = time.time()
            try:
                event = Event.parse(name, body)
                session = self._session(event)
                self._record(event, session, self._config(event).trust)
            except StorageError:
                raise
            except Exception:  # It would fail again, and with it every use of a session.
                log.exception("dropped an event that cannot be recorded")
                continue
            with self._catalog.write() as db:
                if name == "session-start":
                    self._epochs(session).set_lacks_identity(db, True)
                # What the session has said since the event takes the label too.
                stored = sessions.find_or_create(db, session.harness, session.id)
                for rise in sessions.rises(db, stored.id):
                    if rise.time >= began:
                        sessions.raise_label(db, stored.id, replace(rise, time=happened_at))

    def _session(self, event: Event) -> Session:
        """The session that acts, with its log noted and its parent's label taken on."""
        if not named(event.harness).sessions.names_parents:
            event = self._with_likely_parent(event)
        session = self._named(event.harness, event.session)
        if event.session and event.log:
            session.set_log(event.log)
        if event.parent:
            session.inherit(self._named(session.harness, event.parent), subagent=event.is_subagent)
        if not event.agent:
            return session
        subagent = self._named(session.harness, named(session.harness).sessions.subagent_name(session.id, event.agent))
        subagent.inherit(session, subagent=True)
        return subagent

    def _with_likely_parent(self, event: Event) -> Event:
        """A session that has no log, and begins with a call, belongs to the one that last started a subagent."""
        harness, name = event.harness or "", event.session or ""
        if event.agent:
            with self._catalog.write() as db:
                starter = sessions.find_or_create(db, harness, name)
                live_sessions.save_call(db, harness, _STARTS_SUBAGENT, starter.id, time.time())
        elif event.name == "pre-tool" and not (event.log or event.parent):
            with self._catalog.read() as db:
                stored = sessions.find(db, harness, name)
                is_new = not (stored and live_sessions.progress(db, stored.id))
                if is_new and (parent := live_sessions.caller_of(db, harness, _STARTS_SUBAGENT)):
                    return replace(event, parent=parent.name, is_subagent=True)
        return event

    def _named(self, harness: str | None, name: str | None) -> Session:
        return self._as(
            Caller.identify(self._store, name, harness, reported=name is not None, client=None, by="harness")
        )

    def _config(self, event: Event) -> Config:
        return config_of_hook(event.config, str(self._store.root), self._own)

    def _epochs(self, session: Session) -> Epochs:
        return Epochs(self._catalog, session.harness, session.id)

    def _record(self, event: Event, session: Session, trust: TrustConfig) -> Reply:
        # A command may step into another folder, but only a start or a prompt says that the work has moved there.
        session._work_in(event.folder, unless_known=event.name not in ("session-start", "user-prompt-submit"))
        match event.name:
            case "session-start":
                self._start(event, session)
            case "stop":
                session._end_commands()
            case "user-prompt-submit" if event.session:
                prompt = read_prompt(event, trust)
                for effects in prompt.effects:
                    session.before_tool(effects)
                if notice := remember(session, prompt.words, event.folder):
                    return {"notice": notice}
            case "pre-tool" | "post-tool":
                return self._tool(event, session, trust)
            case "compaction":
                return {"epoch": self._epochs(session).compacted(event.stage)}
        return {}

    def _start(self, event: Event, session: Session) -> None:
        if event.source == "compact":
            self._epochs(session).compacted("restart")
        elif event.source != "clear":  # After /clear the environment may still name the session before.
            own = (session.harness, None) if named(session.harness).sessions.runs_hooks_in_shell else None
            shells = (self._named(*each) for each in event.shells if each != own)
            starters = [each for each in shells if (each.harness, each.id) != (session.harness, session.id)]
            for starter in starters:
                session.inherit(starter)
            with self._catalog.write() as db:
                stored = sessions.find_or_create(db, session.harness, session.id)
                if starters:
                    driven_spans.begin(db, stored.id, time.time(), is_resumed=event.source in ("resume", "fork"))
                else:
                    driven_spans.end(db, stored.id, time.time())
        self._read_harness_memory(event, session)
        if event.source == "fork":  # Only its log says of which session.
            session.read_logs()

    def _read_harness_memory(self, event: Event, session: Session) -> None:
        with self._catalog.read() as db:
            kept = list(filter(is_harness_memory, written_files.labels_by_path(db, self._catalog.machine)))
        folders = [event.folder, project_of(event.folder) or ""] if kept else []
        is_loaded = named(session.harness).sessions.is_loaded_at_start
        if loaded := [path for path in kept if is_loaded(path, event.log, folders)]:
            session.before_tool(Effects(reads=loaded))

    def _tool(self, event: Event, session: Session, trust: TrustConfig) -> Reply:
        effects, refusal = effects_of(event.call, trust), None
        if event.name == "post-tool":
            session._read_by_tool(effects)
            if effects.writes or effects.writes_under:
                session.read_logs()
                session._end_commands(event.call_id)
            for path in effects.writes:
                session.wrote(path)
            return {}
        try:
            session._before_tool(effects, event.call_id)
        except RefusedError as error:
            refusal = str(error)
        self._epochs(session).worked()
        its, call_id = named(session.harness), event.call_id
        if its.name and not any(its.sessions.mcp_keys):
            call_id = mark_of(event.call.name, event.call.arguments)
        if effects.asks_bethink and call_id:
            with self._catalog.write() as db:
                stored = sessions.find_or_create(db, session.harness, session.id)
                live_sessions.save_call(db, session.harness, call_id, stored.id, time.time())
        return {"deny": refusal}

    def _prompt_reply(self, event: Event, session: Session, trust: TrustConfig, inject: bool) -> Reply:
        lacks_identity = bool(event.session) and self._epochs(session).prompted()
        words = read_prompt(event, trust).words
        seconds = self._store.config.injection.deadline_seconds
        if event.expires_at:
            now = time.time()
            seconds = max(now, min(now + seconds, event.expires_at)) - now
        # Identity comes first, so that none of its entries is injected as well.
        reserved = self._store.config.injection.max_characters
        standing = self._standing(event, session, reserved) if lacks_identity and seconds > 0 else ""
        given = session.inject(words, event.folder, seconds=seconds) if inject and words else Injection()
        return given.to_dict() | {"identity": standing}

    def _at_start(self, event: Event, session: Session) -> str:
        if not event.context_with_prompt:
            return self._standing(event, session)
        with self._catalog.write() as db:
            self._epochs(session).set_lacks_identity(db, True)
        return ""

    def _standing(self, event: Event, session: Session, reserved: int = 0) -> str:
        identity = self._give_identity(session)
        briefing = context_given.briefing(self._store, session, event, identity, reserved)
        return "\n".join(filter(None, (identity, briefing)))

    def _give_identity(self, session: Session) -> str:
        standing = session.identity()
        ids = [entry_id(file.name, each) for file in (standing.memory, standing.user) for each in file.written]
        text = wrapped_identity(standing.text)
        with self._catalog.write() as db:
            stored = self._epochs(session).set_lacks_identity(db, False)
            context.give(db, stored, ids)
            deliveries.record(db, stored.id, "identity", text, ids)
        return text

    def _notice(self, event: Event, session: Session, by_owner: bool) -> str:
        if event.source == "compact" or event.agent or event.is_subagent:
            return ""
        with self._catalog.read() as db:
            count = sum(by_owner or note.labels.sensitivity <= session.clearance for note in notes.awaiting_review(db))
        what = "1 note awaits" if count == 1 else f"{count} notes await"
        return f"bethink: {what} your review. Run `bethink memory review` in your own terminal." if count else ""
