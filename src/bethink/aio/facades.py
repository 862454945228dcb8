"""`Engine`, `Client` and `Spaces` for asyncio. A call that is cancelled still runs to its end in its thread."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from bethink.aio.calls import AsyncEngineCalls, AsyncMemoryCalls, AsyncSessionCalls
from bethink.aio.twin import Twin, Workers, awaited, streamed
from bethink.api.options import Place
from bethink.client.client import Client
from bethink.core.closing import Closing
from bethink.core.trust import Labels, Sensitivity
from bethink.engine import Engine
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

    @property
    def id(self) -> Awaitable[str]:
        return self._run(lambda session: session.id)

    @property
    def harness(self) -> Awaitable[str]:
        return self._run(lambda session: session.harness)

    @property
    def label(self) -> Awaitable[Labels]:
        return self._run(lambda session: session.label)

    @property
    def epoch(self) -> Awaitable[int]:
        return self._run(lambda session: session.epoch)

    @property
    def clearance(self) -> Awaitable[Sensitivity]:
        return self._run(lambda session: session.clearance)

    async def inherit(self, parent: AsyncSession, *, subagent: bool = False) -> None:
        """Take on the label of the session that this one was forked or started from."""
        await self._run(lambda session: session.inherit(parent._blocking(), subagent=subagent))


class AsyncMemory(Twin[Any], AsyncMemoryCalls):
    """Has the calls of `Memory`, to be awaited."""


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
        return await self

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


class AsyncSpaces(_Closing[Spaces]):
    """Has the calls of `Spaces`, to be awaited. `spaces[name]` is an `AsyncEngine`, made by its first call."""

    names = awaited(Spaces.names)
    export = awaited(Spaces.export)
    delete = awaited(Spaces.delete)
    share = awaited(Spaces.share)
    unshare = awaited(Spaces.unshare)
    shared_with = awaited(Spaces.shared_with)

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

    @property
    def open_count(self) -> Awaitable[int]:
        return self._run(lambda spaces: spaces.open_count)

    __iter__ = None  # Or `in` would try the numbers from 0 for ever.

    async def get(self, name: str) -> AsyncEngine | None:
        """None if there is no such space."""
        engine = await self._run(lambda spaces: spaces.get(name))
        return await AsyncEngine(lambda: engine, self._workers) if engine else None
