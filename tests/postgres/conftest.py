"""Here each test's workspace is on PostgreSQL. test_same_suite.py runs the embedded store's tests again."""

import pytest

from bethink.store.backends import opening
from memory.conftest import open_engine, tainted  # noqa: F401
from support.postgres import Server, programs, use_store


@pytest.fixture(scope="session")
def server():
    pytest.importorskip("psycopg")
    if not programs():
        pytest.skip("needs PostgreSQL with pgvector: run `make tools`")
    with Server("fsync = off") as running:
        yield running


@pytest.fixture(autouse=True)
def store_url(server, tmp_path, monkeypatch):
    url = server.emptied()
    use_store(tmp_path / "workspace", url)
    # For tests that pass a config of their own.
    really_open = opening.open_database
    monkeypatch.setattr(
        opening,
        "open_database",
        lambda place, store: really_open(place, url if place.root.name == "workspace" else store),
    )
    return url
