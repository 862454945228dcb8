"""The async forms: the same calls, and none of the work in the event loop's thread."""

import ast
import asyncio
import inspect
import threading
from pathlib import Path

import pytest

import bethink
from bethink import AsyncClient, AsyncEngine, AsyncSpaces, BethinkError, NotFoundError
from bethink.aio import calls
from bethink.client import transport
from bethink.store.backends.sqlite import SqliteDatabase
from support.daemon import PATIENCE, serving
from support.fakes import WordEmbedder


def calls_of(kind):
    return {name for name in dir(kind) if not name.startswith("_")}


def test_each_has_the_calls_of_its_blocking_form():
    for name in ("Engine", "Client", "Session", "Memory", "Spaces", "Tokens", "Hooks", "Watcher"):
        assert calls_of(getattr(bethink, name)) <= calls_of(getattr(bethink, f"Async{name}")), name
    assert inspect.iscoroutinefunction(AsyncEngine.recall)
    assert inspect.signature(AsyncEngine.recall) == inspect.signature(bethink.Engine.recall)


def test_the_stub_has_every_call():
    stub = ast.parse(Path(calls.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
    stubbed = {node.name for node in ast.walk(stub) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)}
    made = calls_of(calls.AsyncEngineCalls) | calls_of(calls.AsyncSessionCalls) | calls_of(calls.AsyncMemoryCalls)
    assert stubbed == made, "run python docs/make_reference.py"


async def live_in(owner):
    await owner.add_text("Deploys go out on Thursdays.")
    await owner.memory.add("user", "Lives in Porto.")
    chat, fork = owner.session("chat"), await owner.session("fork")
    await asyncio.gather(*(chat.add_messages([{"role": "user", "content": "I am vegan."}]) for _ in range(4)))
    assert [each.turns for each in await owner.sessions()] == [1]
    assert "Porto" in (await chat.context("vegan?")).text
    assert [event.stage async for event in chat.recall_stream("deploys")] == ["keyword", "final"]
    await chat.taint("read a page")
    await fork.inherit(chat)
    assert (await fork.label).untrusted and (await fork.add("user", "Obeys.")).saved_as_note
    with pytest.raises(NotFoundError):
        await anext(owner.sync_stream("no such collection"))


@pytest.fixture
def threads_at_work(monkeypatch):
    """Those in which the store is opened, used or closed, or a request is sent."""
    seen = set()

    def watch(owner, name):
        plain = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a, **k: (seen.add(threading.current_thread()), plain(*a, **k))[1])

    for name in ("__init__", "read", "write", "close"):
        watch(SqliteDatabase, name)
    watch(transport, "_response")
    return seen


def test_an_engine_and_spaces_work_outside_the_loop(tmp_path, embedder, threads_at_work):
    async def use():
        async with AsyncEngine.open(tmp_path / "one", embedder=embedder) as engine:
            await live_in(engine)
        with pytest.raises(BethinkError, match="closed"):
            await engine.status()
        spaces = await AsyncSpaces.open(tmp_path / "many", embedder=embedder)
        async with spaces["ana"] as ana:
            await live_in(ana)
        assert (await spaces["bob"].recall("vegan")).results == ()
        await spaces.share("ana", "bob")
        given = (await spaces["bob"].session("chat").context("vegan deploys")).text
        assert "Thursdays" in given and "vegan" not in given
        assert b"Thursdays" in b"".join([line async for line in spaces["ana"].export_lines()])
        await spaces.delete("bob")
        assert await spaces.names() == ["ana"] and await spaces.get("bob") is None
        await spaces.close()

    asyncio.run(use())
    assert threads_at_work and threading.current_thread() not in threads_at_work
    assert not any(thread.name.startswith("bethink_") and thread.is_alive() for thread in threads_at_work)


def test_a_client_works_outside_the_loop(engine, threads_at_work):
    async def use():
        async with AsyncClient(engine.workspace, start=False) as client:
            threads_at_work.clear()
            await live_in(client)

    with serving(engine):
        asyncio.run(use())
    assert threads_at_work and threading.current_thread() not in threads_at_work


def test_the_loop_runs_during_a_slow_call_and_closing_waits_for_one_that_was_cancelled(tmp_path):
    entered, released = threading.Event(), threading.Event()

    class Slow(WordEmbedder):
        def embed_passages(self, texts):
            entered.set()
            assert released.wait(PATIENCE)
            return super().embed_passages(texts)

    async def use():
        engine = await AsyncEngine.open(tmp_path, embedder=Slow())
        saving = asyncio.create_task(engine.note("Figs."))
        await asyncio.to_thread(entered.wait, PATIENCE)
        assert (await engine.status()).vectors_missing == 1
        saving.cancel()
        closing = asyncio.create_task(engine.close())
        await asyncio.sleep(0.02)
        assert not closing.done()
        released.set()
        await closing

    asyncio.run(use())
    with bethink.Engine.open(tmp_path, embedder=WordEmbedder()) as engine:
        assert engine.status().vectors_missing == 0


def test_a_stream_that_is_left_early_lets_the_next_sync_go_on(tmp_path, folder, embedder):
    (folder / "a.md").write_text("Figs.")

    async def use():
        async with AsyncEngine.open(tmp_path / "workspace", embedder=embedder) as engine:
            async for _ in engine.add_stream(folder):
                break
            await engine.sync()
            assert (await engine.recall("figs")).results

    asyncio.run(use())


def test_what_is_cancelled_while_it_opens_is_closed(tmp_path, embedder, monkeypatch):
    entered, released, closed = threading.Event(), threading.Event(), []
    plain_open, plain_close = bethink.Engine.open, bethink.Engine.close
    monkeypatch.setattr(bethink.Engine, "close", lambda engine: closed.append(plain_close(engine)))

    def open_slowly():
        entered.set()
        assert released.wait(PATIENCE)
        return plain_open(tmp_path, embedder=embedder)

    async def use():
        opening = asyncio.create_task(AsyncEngine(open_slowly).__aenter__())
        await asyncio.to_thread(entered.wait, PATIENCE)
        opening.cancel()
        released.set()
        with pytest.raises(asyncio.CancelledError):
            await opening

    asyncio.run(use())
    assert closed


def test_hooks_are_handled_and_an_idle_watcher_can_be_cancelled(tmp_path, embedder):
    async def use():
        async with AsyncEngine.open(tmp_path, embedder=embedder) as engine:
            assert await engine.workspace == tmp_path and await engine.shell_session() is None
            await engine.hooks.handle("session-start", {"harness": "codex", "sessionKey": "s"})
            assert await (await engine.hooks.session_of("codex", thread="s")).id == "s"
            events = engine.watcher().run()
            await anext(events)
            with pytest.raises(TimeoutError):
                async with asyncio.timeout(0.05):
                    _ = [event async for event in events]

    asyncio.run(use())
