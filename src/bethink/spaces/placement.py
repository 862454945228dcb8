"""Which PostgreSQL server holds a space."""

from __future__ import annotations

import hashlib
import os

from bethink.config import Config
from bethink.store.backends.opening import needing_postgres
from bethink.workspace.folder import store_of
from bethink.workspace.space_records import SpaceRecord, server_of


def on_servers(config: Config, name: str | None = None) -> list[SpaceRecord]:
    """Those of other machines too."""
    if not (urls := {server_of(url): url for url in (*config.spaces.servers, config.store) if url}):
        return []
    with needing_postgres():
        from bethink.store.backends import postgres_spaces
    return [record for url in urls.values() for record in postgres_spaces.records(url, name)]


def place_new(config: Config, name: str) -> SpaceRecord:
    """By rendezvous hashing, so that machines agree. The record keeps the choice when servers are added."""
    if not (urls := config.spaces.servers or tuple(filter(None, [config.store]))):
        return SpaceRecord(name, os.urandom(4).hex())
    with needing_postgres():
        from bethink.store.backends import postgres_spaces
    chosen = max(urls, key=lambda url: hashlib.sha256(f"{server_of(url)}\0{name}".encode()).digest())
    return postgres_spaces.create(chosen, name)


def drop(config: Config, record: SpaceRecord) -> None:
    if record.server:
        with needing_postgres():
            from bethink.store.backends import postgres_spaces
        postgres_spaces.drop(store_of(config, record), record)
