"""`Engine`'s calls, made in a daemon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack

from bethink import workspace as places
from bethink.api.types.status import Activity
from bethink.client import calls, transport
from bethink.client.remote import Remote, RemoteMemory, RemoteSession
from bethink.workspace import StrPath, Workspace

if TYPE_CHECKING:
    from bethink.api.options import AddOptions, NoteOptions, RecallOptions
    from bethink.api.types.answer import Answer, AnswerEvent
    from bethink.api.types.memory import Forgotten, Saved
    from bethink.api.types.recall import Recall, RecallEvent, Shown
    from bethink.api.types.sessions import SessionSummary
    from bethink.api.types.status import Status
    from bethink.api.types.sync import Removal, SyncEvent, SyncReport
    from bethink.api.types.upkeep import Backup, Reindexed


class Client(Remote):
    """Its calls take, return and raise what those of `Engine` do. One client may serve many threads."""

    def __init__(
        self,
        workspace: StrPath | None = None,
        *,
        token: str | None = None,
        agent: bool = False,
        start: bool = True,
        config: StrPath | None = None,
        model_cache: StrPath | None = None,
    ) -> None:
        """Call a workspace's daemon as its owner, or with `agent` by the agents' token. Nothing is sent yet.

        Whenever none is running, one is started with `config` and `model_cache`, unless `start` is false.
        In the place of a workspace may stand a daemon's address, such as "http://127.0.0.1:7411", with a `token`.
        """
        if isinstance(workspace, str) and workspace.startswith(("http://", "https://")):
            super().__init__(transport.ByAddress(workspace, token))
        else:
            options = ["--model-cache", str(places.model_cache(model_cache))]
            options += ["--config", str(Path(config).absolute())] if config else []
            role, root = "agent" if agent else "owner", Workspace(workspace).root
            super().__init__(transport.ByWorkspace(root, role, token, options if start else None))
        self.memory = RemoteMemory(self._route)

    @classmethod
    def open(
        cls, workspace: StrPath | None = None, *, config: StrPath | None = None, model_cache: StrPath | None = None
    ) -> Self:
        """Stands in for `Engine.open`."""
        return cls(workspace, config=config, model_cache=model_cache)

    def close(self) -> None:
        """No connection outlasts its call, and the daemon stays for others."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def init(self) -> None:
        self._post(calls.INIT)

    def add(
        self, path: StrPath | Iterable[StrPath], name: str | None = None, **options: Unpack[AddOptions]
    ) -> SyncReport:
        return self._call(calls.ADD, path=path, name=name, **options)

    def add_stream(
        self, path: StrPath | Iterable[StrPath], name: str | None = None, **options: Unpack[AddOptions]
    ) -> Iterator[SyncEvent]:
        return self._stream(calls.ADD, path=path, name=name, **options)

    def sync(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> SyncReport:
        return self._call(calls.SYNC, name=name, embed=embed, dry_run=dry_run)

    def sync_stream(self, name: str | None = None, *, embed: bool = True, dry_run: bool = False) -> Iterator[SyncEvent]:
        return self._stream(calls.SYNC, name=name, embed=embed, dry_run=dry_run)

    def remove(self, name: str | None = None, *, file: StrPath | None = None) -> Removal:
        return self._call(calls.REMOVE, name=name, file=file)

    def clear(self) -> Removal:
        return self._call(calls.CLEAR)

    def recall(self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Recall:
        return self._call(calls.RECALL, query=query, limit=limit, **options)

    def recall_stream(
        self, query: str, limit: int | None = None, **options: Unpack[RecallOptions]
    ) -> Iterator[RecallEvent]:
        return self._stream(calls.RECALL, query=query, limit=limit, **options)

    def show(self, id: str, *, around: int = 1) -> Shown:
        return self._call(calls.SHOW, id=id, around=around)

    def ask(self, question: str, limit: int | None = None, **options: Unpack[RecallOptions]) -> Answer:
        return self._call(calls.ASK, question=question, limit=limit, **options)

    def ask_stream(
        self, question: str, limit: int | None = None, **options: Unpack[RecallOptions]
    ) -> Iterator[AnswerEvent]:
        return self._stream(calls.ASK, question=question, limit=limit, **options)

    def note(self, text: str, **options: Unpack[NoteOptions]) -> Saved:
        return self.memory.note(text, **options)

    def forget(self, id: str | None = None, *, session: str | None = None, harness: str | None = None) -> Forgotten:
        return self._call(calls.FORGET, id=id, session=session, harness=harness)

    def session(
        self, id: str | None, harness: str | None = None, *, reported: bool = True, client: str | None = None
    ) -> RemoteSession:
        return RemoteSession(self._route, id, harness, reported, client)

    def sessions(
        self, *, limit: int = 20, harness: str | None = None, project: str | None = None, subagents: bool = False
    ) -> list[SessionSummary]:
        return self._list(calls.SESSIONS, limit=limit, harness=harness, project=project, subagents=subagents)

    def status(self) -> Status:
        return self._call(calls.STATUS)

    def backup(self, path: StrPath, *, plain: bool = False, overwrite: bool = False) -> Backup:
        return self._call(calls.BACKUP, path=path, plain=plain, overwrite=overwrite)

    def reindex(self) -> Reindexed:
        return self._call(calls.REINDEX)

    def activity(self) -> Activity:
        """What the daemon is doing in the background."""
        return Activity.from_dict(self._post(calls.ACTIVITY))

    def pause(self) -> Activity:
        """Stop background work after its present step, until `resume`. Calls are answered as before."""
        return Activity.from_dict(self._post(calls.PAUSE))

    def resume(self) -> Activity:
        return Activity.from_dict(self._post(calls.RESUME))
