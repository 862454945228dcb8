"""Spaces as schemas, on several servers. Two databases stand for those."""

import pytest

from bethink import Config, ConfigError, NotFoundError, Spaces, restore
from support.fakes import WordEmbedder

ODD = "o'Neil\"; DROP SCHEMA public; -- 100%s ?"
SCHEMAS = "SELECT nspname FROM pg_namespace WHERE nspname ~ '^bethink_[0-9a-f]{24}'"


def opened(root, *servers):
    config = Config.from_dict({"spaces": {"servers": servers, "max_open": 2}})
    return Spaces.open(root, config=config, embedder=WordEmbedder())


def test_spaces_are_apart_stay_put_and_are_deleted_whole(server, tmp_path):
    server.query("CREATE DATABASE second")
    first, second = server.url, server.url.removesuffix("postgres") + "second"
    with opened(tmp_path / "one", first) as spaces:
        for name in (ODD, "ana"):
            spaces[name].note(f"The locker of {name}.")
        assert [hit.content for hit in spaces[ODD].recall("locker").results] == [f"The locker of {ODD}."]
        spaces[ODD].forget(spaces[ODD].notes()[0].id)
        spaces["ana"].backup(tmp_path / "ana.zip")
    assert not list(tmp_path.rglob("catalog.db"))

    with opened(tmp_path / "one", second, first) as spaces, opened(tmp_path / "two", first, second) as elsewhere:
        assert elsewhere.names() == sorted([ODD, "ana"])
        held = elsewhere["ana"]
        assert held.config.store == spaces["ana"].config.store == first
        assert held.recall("locker").results[0].content == "The locker of ana."
        moved = next(engine for number in range(40) if (engine := spaces[f"u{number}"]).config.store == second)
        restore(tmp_path / "ana.zip", moved.workspace, config=spaces.config)
        assert moved.recall("locker").results[0].content == "The locker of ana."
        with opened(tmp_path / "one", first) as lacking, pytest.raises(ConfigError, match=r"spaces\.servers"):
            lacking[moved._record.name]

        for name in spaces.names():
            spaces.delete(name)
        with pytest.raises(NotFoundError):
            held.note("Back again.")
        with opened(tmp_path / "two", first) as later, pytest.raises(NotFoundError, match="this machine too"):
            later["ana"]
        assert server.query(SCHEMAS) == []
        elsewhere.delete("ana")
        assert elsewhere.names() == spaces.names() == server.query(SCHEMAS) == []
    assert server.query("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    assert list(tmp_path.glob("*/spaces/*")) == []
