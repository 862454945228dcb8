"""`Engine`, `Client` and `Spaces` for asyncio. A call that is cancelled still runs to its end in its thread."""

from __future__ import annotations

import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from bethink.aio.calls import AsyncEngineCalls, AsyncMemoryCalls, AsyncSessionCalls
from bethink.aio.twin import Twin, Workers, attribute, awaited, streamed
from bethink.api.options import Place
from bethink.api.types.status import Activity
from bethink.api.types.sync import SyncEvent
from bethink.client.client import Client
from bethink.config import Config
from bethink.core.closing import Closing
from bethink.core.trust import Labels, Sensitivity
from bethink.engine import Engine
from bethink.live.hooks import Hooks
from bethink.session import Session
from bethink.spaces.spaces import Spaces
from bethink.spaces.tokens import Tokens
from bethink.workspace.folder import StrPath

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T", bound=Closing)


def _taking_what(_: Callable[P, object]) -> Callable[[Callable[..., R]], Callable[Concatenate[Any, P], R]]:
    """Gives a method the parameters of another, for type checkers."""
    return lambda method: method


class AsyncSession(Twin[Any], AsyncSessionCalls):
    """Has the calls of `Session`, to be awaited. Its streams are for `async for`."""

    taint = awaited(Session.taint)
    new_epoch = awaited(Session.new_epoch)
    set_log = awaited(Session.set_log)
    before_tool = awaited(Session.before_tool)
    wrote = awaited(Session.wrote)
    read_logs = awaited(Session.read_logs)
    id: Awaitable[str] = attribute()
    harness: Awaitable[str] = attribute()
    label: Awaitable[Labels] = attribute()
    epoch: Awaitable[int] = attribute()
    clearance: Awaitable[Sensitivity] = attribute()

    async def inherit(self, parent: AsyncSession, *, subagent: bool = False) -> None:
        """Take on the label of the session that this one was forked or started from."""
        await self._run(lambda session: session.inherit(parent._blocking(), subagent=subagent))


class AsyncMemory(Twin[Any], AsyncMemoryCalls):
    """Has the calls of `Memory`, to be awaited."""


class AsyncHooks(Twin[Hooks]):
    """Has the calls of `Hooks`, to be awaited."""

    handle = awaited(Hooks.handle)
    catch_up = awaited(Hooks.catch_up)

    async def session_of(self, harness: str, *, call_id: object = None, thread: object = None) -> AsyncSession | None:
        return await self._found(AsyncSession, lambda hooks: hooks.session_of(harness, call_id=call_id, thread=thread))


class AsyncWatcher(Twin[Any]):
    """Has the calls of `Watcher`."""

    async def read_soon(self, path: str) -> None:
        await self._run(lambda watcher: watcher.read_soon(path))

    def run(self, stop: threading.Event | None = None) -> AsyncIterator[SyncEvent | Activity]:
        """For `async for`. Leaving the loop, or being cancelled, sets `stop`."""
        stop = stop or threading.Event()
        return self._stream(lambda watcher: watcher.run(stop), stop)


class _Closing(Twin[T]):
    def __init__(self, make: Callable[[], T], shared: Workers | None = None) -> None:
        super().__init__(make, shared or Workers())
        self._has_own_workers = shared is None

    async def close(self) -> None:
        """It waits for the calls that are under way."""
        await (self._workers.close if self._has_own_workers else self._workers.run)(self._close_if_made)

    def _close_if_made(self) -> None:
        if self._made is not None:
            self._made.close()

    async def __aenter__(self) -> Self:
        try:
            return await self
        except BaseException:  # If it is cancelled, the opening goes on in its thread.
            await self.close()
            raise

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


class _AsyncOwner(_Closing[Any], AsyncEngineCalls):
    init = awaited(Engine.init)

    @property
    def memory(self) -> AsyncMemory:
        return AsyncMemory(lambda: self._blocking().memory, self._workers)

    def session(
        self,
        id: str | None,
        harness: str | None = None,
        *,
        reported: bool = True,
        client: str | None = None,
        project: Place | None = None,
    ) -> AsyncSession:
        """It need not be awaited: the session is looked up by its first call."""
        about = {"reported": reported, "client": client, "project": project}
        return AsyncSession(lambda: self._blocking().session(id, harness, **about), self._workers)


class AsyncEngine(_AsyncOwner):
    """Has the calls of `Engine`, to be awaited. Its streams are for `async for`."""

    warm_up = awaited(Engine.warm_up)
    export_lines = streamed(Engine.export_lines)
    merge_lines = awaited(Engine.merge_lines)
    workspace: Awaitable[Path] = attribute()
    config: Awaitable[Config] = attribute()

    @property
    def hooks(self) -> AsyncHooks:
        return AsyncHooks(lambda: self._blocking().hooks, self._workers)

    def watcher(self) -> AsyncWatcher:
        return AsyncWatcher(lambda: self._blocking().watcher(), self._workers)

    async def shell_session(self) -> AsyncSession | None:
        return await self._found(AsyncSession, lambda engine: engine.shell_session())

    @classmethod
    @_taking_what(Engine.open)
    def open(cls, *positional: Any, **named: Any) -> AsyncEngine:
        """Takes what `Engine.open` does. Use it in `async with`, or await it."""
        return cls(partial(Engine.open, *positional, **named))


class AsyncClient(_AsyncOwner):
    """Has the calls of `Client`, to be awaited. Its streams are for `async for`."""

    activity = awaited(Client.activity)
    pause = awaited(Client.pause)
    resume = awaited(Client.resume)

    @_taking_what(Client)
    def __init__(self, *positional: Any, **named: Any) -> None:
        """Takes what `Client` does."""
        super().__init__(partial(Client, *positional, **named))

    @classmethod
    def open(
        cls, workspace: StrPath | None = None, *, config: StrPath | None = None, model_cache: StrPath | None = None
    ) -> Self:
        """Stands in for `AsyncEngine.open`."""
        return cls(workspace, config=config, model_cache=model_cache)

    @property
    def spaces(self) -> AsyncSpaces:
        """`Client.spaces`."""
        return AsyncSpaces(lambda: self._blocking().spaces, self._workers)


class AsyncTokens(Twin[Tokens]):
    """Has the calls of `Tokens`, to be awaited."""

    create = awaited(Tokens.create)
    list = awaited(Tokens.list)
    revoke = awaited(Tokens.revoke)
    find = awaited(Tokens.find)


class AsyncSpaces(_Closing[Spaces]):
    """Has the calls of `Spaces`, to be awaited. `spaces[name]` is an `AsyncEngine`, made by its first call."""

    names = awaited(Spaces.names)
    export = awaited(Spaces.export)
    delete = awaited(Spaces.delete)
    share = awaited(Spaces.share)
    unshare = awaited(Spaces.unshare)
    shared_with = awaited(Spaces.shared_with)
    root: Awaitable[Path] = attribute()
    config: Awaitable[Config] = attribute()
    open_count: Awaitable[int] = attribute()

    @classmethod
    @_taking_what(Spaces.open)
    def open(cls, *positional: Any, **named: Any) -> AsyncSpaces:
        """Takes what `Spaces.open` does. Use it in `async with`, or await it."""
        return cls(partial(Spaces.open, *positional, **named))

    @property
    def tokens(self) -> AsyncTokens:
        return AsyncTokens(lambda: self._blocking().tokens, self._workers)

    def __getitem__(self, name: str) -> AsyncEngine:
        return AsyncEngine(lambda: self._blocking()[name], self._workers)

    __iter__ = None  # Or `in` would try the numbers from 0 for ever.

    async def get(self, name: str) -> AsyncEngine | None:
        """None if there is no such space."""
        return await self._found(AsyncEngine, lambda spaces: spaces.get(name))
