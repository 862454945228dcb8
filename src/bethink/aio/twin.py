"""Runs a blocking object's calls in worker threads, so that the event loop goes on meanwhile."""

from __future__ import annotations

import asyncio
import functools
import operator
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

from bethink.core.errors import InvalidRequestError

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")

# A call mostly waits for a model, the disk or the daemon. The loop's own pool is small, and others need it.
_MOST_THREADS = 64
_END: Any = object()


class Workers:
    """The threads of one engine, client or set of spaces, which all that it hands out shares."""

    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(_MOST_THREADS, "bethink")
        self._is_closed = False

    async def run(self, work: Callable[[], R]) -> R:
        self.require_open()
        return await asyncio.wrap_future(self._pool.submit(work))

    def require_open(self) -> None:
        if self._is_closed:
            raise InvalidRequestError("it has been closed: open it again")

    async def close(self, then: Callable[[], object]) -> None:
        """After the calls that are under way, also those whose callers were cancelled."""

        def finish() -> None:
            self._pool.shutdown()
            then()

        self._is_closed = True
        await asyncio.shield(asyncio.to_thread(finish))


class Twin(Generic[T]):
    """The object is made by the first call that needs it. Awaiting the twin itself makes it now."""

    def __init__(self, make: Callable[[], T], workers: Workers) -> None:
        self._make = make
        self._workers = workers
        self._made: T | None = None
        self._making = threading.Lock()

    def __await__(self) -> Generator[Any, None, Self]:
        yield from self._run(lambda _: None).__await__()
        return self

    def _blocking(self) -> T:
        with self._making:
            if self._made is None:
                self._made = self._make()
            return self._made

    async def _run(self, call: Callable[[T], R]) -> R:
        return await self._workers.run(lambda: call(self._blocking()))

    async def _found(self, kind: Callable[[Callable[[], Any], Workers], R], find: Callable[[T], object]) -> R | None:
        """The twin of what a call gives, unless that is None."""
        found = await self._run(find)
        return None if found is None else kind(lambda: found, self._workers)

    async def _stream(self, call: Callable[[T], Iterator[R]], stop: threading.Event | None = None) -> AsyncIterator[R]:
        """In a thread of its own, since it may hold a lock from one event to the next. `stop` ends a wait for one."""
        self._workers.require_open()
        events = _begun_later(lambda: call(self._blocking()))
        worker = ThreadPoolExecutor(1, "bethink-stream")
        try:
            while (event := await asyncio.wrap_future(worker.submit(next, events, _END))) is not _END:
                yield event
                self._workers.require_open()
        finally:
            if stop:
                stop.set()
            closing = worker.submit(events.close)
            worker.shutdown(wait=False)
            await asyncio.shield(asyncio.wrap_future(closing))


def _begun_later(begin: Callable[[], Iterator[R]]) -> Generator[R, None, None]:
    yield from begin()


def awaited(method: Callable[Concatenate[Any, P], R]) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    """The async form of the blocking object's method of the same name."""

    @functools.wraps(method)
    async def call(self: Twin[Any], /, *positional: P.args, **named: P.kwargs) -> R:
        result: R = await self._run(lambda target: getattr(target, method.__name__)(*positional, **named))
        return result

    return call


class _Attribute:
    def __set_name__(self, owner: type, name: str) -> None:
        self._read = operator.attrgetter(name)

    def __get__(self, twin: Twin[Any] | None, owner: type) -> Any:
        return self if twin is None else twin._run(self._read)

    def __set__(self, twin: Twin[Any], value: object) -> None:
        raise AttributeError("it can only be read")


def attribute() -> Any:
    """The blocking object's attribute of the same name, to be awaited."""
    return _Attribute()


def streamed(method: Callable[Concatenate[Any, P], Iterator[R]]) -> Callable[Concatenate[Any, P], AsyncIterator[R]]:
    @functools.wraps(method)
    def call(self: Twin[Any], /, *positional: P.args, **named: P.kwargs) -> AsyncIterator[R]:
        return self._stream(lambda target: getattr(target, method.__name__)(*positional, **named))

    return call
