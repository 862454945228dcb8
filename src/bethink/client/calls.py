"""The library's calls, each with its route. The daemon serves this table, and `Client` calls through it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from bethink.api.types.answer import Answer
from bethink.api.types.injection import Injection
from bethink.api.types.memory import Forgotten, Identity, Review, Saved, WrittenFile
from bethink.api.types.notes import Change
from bethink.api.types.recall import Recall, Shown
from bethink.api.types.sessions import SessionSummary
from bethink.api.types.status import Status
from bethink.api.types.sync import Removal, SyncReport
from bethink.api.types.upkeep import Backup, Reindexed

T = TypeVar("T")


@dataclass(frozen=True)
class Call(Generic[T]):
    """The body of a request is the method's arguments by name, and that of the response its result's `to_dict`."""

    path: str
    result: type[T]  # the class of the result, or of each item
    owner: str | None = None  # the method, as reached from an `Engine`
    session: str | None = None  # the method of a `Session`; with none, the route is the owner's alone
    streams: bool = False  # the method has a twin that ends in `_stream`, and the route one that ends in `/stream`
    listed_as: str | None = None  # the key of the result, if that is a list
    files: tuple[str, ...] = ()  # the arguments that name files, which the caller makes absolute
    renamed: Mapping[str, str] = field(default_factory=dict)  # arguments that have another name in the body

    def read(self, data: Mapping[str, Any]) -> T:
        return self.result.from_dict(data)  # type: ignore[attr-defined, no-any-return]


RECALL = Call("/api/memory/recall", Recall, "recall", "recall", streams=True)
SHOW = Call("/api/memory/show", Shown, "show", "show")
ASK = Call("/api/memory/ask", Answer, "ask", "ask", streams=True)
SESSIONS = Call("/api/sessions", SessionSummary, "sessions", "sessions", listed_as="sessions")
INJECT = Call("/api/session/inject", Injection, session="inject", files=("project",))

IDENTITY = Call("/api/memory/identity", Identity, "memory.identity", "identity")
NOTE = Call("/api/memory/remember", Saved, "memory.note", "note", renamed={"text": "content"})
ADD_ENTRY = Call("/api/memory/add", Saved, "memory.add", "add")
REPLACE_ENTRY = Call("/api/memory/replace", Saved, "memory.replace", "replace")
REMOVE_ENTRY = Call("/api/memory/remove", Saved, "memory.remove", "remove")
CONSOLIDATE = Call("/api/memory/consolidate", Saved, "memory.consolidate", "consolidate")

REVIEW = Call("/api/memory/review", Review, "memory.review")
PROMOTE = Call("/api/memory/promote", Change, "memory.promote")
DISCARD = Call("/api/memory/discard", Change, "memory.discard")
APPROVE = Call("/api/memory/approve", WrittenFile, "memory.approve", files=("path",))
HISTORY = Call("/api/memory/history", Change, "memory.history", listed_as="changes")
UNDO = Call("/api/memory/undo", Change, "memory.undo")
FORGET = Call("/api/memory/forget", Forgotten, "forget")

ADD = Call("/api/collections/add", SyncReport, "add", streams=True, files=("path",))
SYNC = Call("/api/collections/sync", SyncReport, "sync", streams=True)
REMOVE = Call("/api/collections/remove", Removal, "remove", files=("file",))
CLEAR = Call("/api/collections/clear", Removal, "clear")
STATUS = Call("/api/status", Status, "status")
BACKUP = Call("/api/backup", Backup, "backup", files=("path",))
REINDEX = Call("/api/reindex", Reindexed, "reindex")

EVERY: list[Call[Any]] = [each for each in globals().values() if isinstance(each, Call)]

# These have no result of the library's to return, and so have routes of their own.
INIT = "/api/init"
ACTIVITY, PAUSE, RESUME = "/api/background", "/api/background/pause", "/api/background/resume"
SESSION_STATE = "/api/session/state"
TAINT = "/api/session/taint"
NEW_EPOCH = "/api/session/new-epoch"
INHERIT = "/api/session/inherit"
SET_LOG = "/api/session/set-log"
BEFORE_TOOL = "/api/session/before-tool"
WROTE = "/api/session/wrote"
