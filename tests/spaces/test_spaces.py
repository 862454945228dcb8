"""Naming, holding and deleting spaces."""

import gc
import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from bethink import BethinkError, Engine, InvalidRequestError, NotFoundError, Spaces, StorageError, restore
from support.fakes import WordEmbedder


def texts(caller, query):
    return [hit.content for hit in caller.recall(query).primary]


def files_open_under(folder):
    links = (os.path.realpath(f"/proc/self/fd/{each}") for each in os.listdir("/proc/self/fd"))
    return [link for link in links if link.startswith(str(folder))]


def test_a_name_is_only_a_name(spaces, root, tmp_path):
    names = ["ana@example.org", "Ana@example.org", "caf\xe9", "cafe\u0301", "../out", "/", "CON", "x'; --", "🌱" * 320]
    assert len({spaces[name].workspace.name.lower() for name in names}) == len(names)
    assert spaces.names() == list(spaces) == sorted(names)
    assert [path.name for path in tmp_path.iterdir() if path.name != "home"] == ["root"]
    assert all(spaces[name].workspace.parent == root / "spaces" for name in names)


@pytest.mark.parametrize("name", ["", " ", "a\0", "a\nb", "\ud800", "x" * 321, 17, None, b"ana"])
def test_what_is_no_name_is_refused(spaces, name):
    with pytest.raises(InvalidRequestError, match="a space's name"):
        spaces[name]
    assert name not in spaces and spaces.names() == []


def test_looking_for_a_space_makes_none(spaces):
    assert spaces.get("ana") is None and "ana" not in spaces
    with pytest.raises(NotFoundError):
        spaces.delete("ana")
    assert spaces.names() == []


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="platform: it reads /proc")
def test_held_sessions_outlive_eviction_and_only_the_latest_hold_files(spaces, root):
    gc.disable()  # Files must not wait for the collector.
    try:
        held = {name: spaces[name].session("chat") for name in "abcde"}
        for name, session in held.items():
            session.note(f"The locker is {name}{name}.")
        for name, session in held.items():
            assert texts(session, "locker") == [f"The locker is {name}{name}."]
        assert spaces.open_count == 2
        assert [name for name in held if files_open_under(held[name]._store.root)] == ["d", "e"]
        with spaces["e"] as engine:
            pass
        assert texts(engine, "locker") == ["The locker is ee."]
        spaces.close()
        assert not files_open_under(root)
    finally:
        gc.enable()
    with pytest.raises(StorageError, match="closed"):
        held["a"].recall("locker")


@pytest.mark.skipif(os.name == "nt", reason="platform: it has no such limit")
def test_fewer_stay_open_where_the_process_may_have_few_files(root, monkeypatch):
    monkeypatch.setattr("resource.getrlimit", lambda _: (100, 100))
    with Spaces.open(root, embedder=WordEmbedder()) as spaces:
        assert spaces["a"].notes() == spaces["b"].notes() == [] and spaces.open_count == 1


def test_threads_that_evict_each_other_lose_nothing(spaces):
    def work(number):
        name = f"user-{number % 4}"
        spaces[name].note(f"Fact {number} of {name}.")
        return f"Fact {number} of {name}." in texts(spaces[name], f"fact {number}")

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(16)))
    assert [len(spaces[name].notes()) for name in spaces] == [4] * 4


@pytest.mark.parametrize("by_another_process", [False, True])
def test_a_deleted_space_leaves_nothing_and_no_handle_brings_it_back(spaces, root, by_another_process):
    engine = spaces["ana"]
    session = engine.session("chat")
    session.note("Ana has a heron.")
    session.recall("heron")
    (engine.workspace / "before-migration").mkdir()
    (engine.workspace / "before-migration/format-1.zip").write_text("heron")
    token = spaces.tokens.create("ana").token
    with Spaces.open(root) as other:
        (other if by_another_process else spaces).delete("ana")
    for call in (lambda: session.note("More."), lambda: engine.recall("heron"), lambda: Engine.open(engine.workspace)):
        with pytest.raises(NotFoundError, match="deleted"):
            call()
    assert list((root / "spaces").iterdir()) == [] and spaces.tokens.find(token) is None

    assert spaces["ana"].notes() == []
    with pytest.raises(NotFoundError):
        session.note("More.")
    assert spaces["ana"].notes() == [] and not engine.workspace.exists()


def test_deleting_during_writes_leaves_nothing(spaces, root):
    engine = spaces["ana"]

    def write():
        with pytest.raises(BethinkError):
            while True:
                engine.note(os.urandom(8).hex())
                engine.recall("anything")

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(write) for _ in range(3)]
        engine.note("Under way.")
        spaces.delete("ana")
    assert [each.result() for each in writers] and list((root / "spaces").iterdir()) == []


def test_an_interrupted_deletion_is_finished_at_the_next_opening(spaces, root, monkeypatch):
    spaces["ana"].note("Ana has a heron.")
    with monkeypatch.context() as patch, pytest.raises(StorageError, match="cannot be erased"):
        patch.setattr("shutil.rmtree", lambda *_, **__: None)
        spaces.delete("ana")
    assert spaces.names() == []
    Spaces.open(root).close()
    assert list((root / "spaces").iterdir()) == []


def test_losing_a_spaces_record_erases_nothing(spaces, root):
    engine = spaces["ana"]
    next((root / "spaces").glob("*.json")).unlink()
    with pytest.raises(NotFoundError):
        engine.status()
    assert (engine.workspace / "catalog.db").exists()


def test_one_space_is_restored_into_another(spaces, tmp_path):
    spaces["ana"].note("Ana has a heron.")
    spaces["ana"].backup(tmp_path / "ana.zip")
    restore(tmp_path / "ana.zip", spaces["copy"].workspace)
    assert texts(spaces["copy"], "heron") == ["Ana has a heron."]


def test_writing_keeps_the_indexes_close_so_that_opening_is_cheap(spaces):
    for batch in range(3):
        said = [{"role": "user", "content": f"Line {number} of batch {batch}."} for number in range(25)]
        spaces["ana"].session("chat").add_messages(said)
    assert spaces["ana"]._search_parts()[0].keyword.latest().doc_count == 75


def test_models_are_loaded_once(root, monkeypatch):
    loaded = []
    for module in ("bethink.engine", "bethink.spaces.spaces"):
        monkeypatch.setattr(f"{module}.load_embedder", lambda *_: loaded.append(WordEmbedder()) or loaded[-1])
    with Spaces.open(root) as spaces:
        spaces["a"].note("One.")
        spaces["b"].note("Two.")
    assert [len(each.embedded) for each in loaded] == [2]
