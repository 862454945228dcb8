"""Finds a daemon that would give the same results as an engine opened here. It imports little until there is one."""

from __future__ import annotations

import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from bethink import __version__
from bethink.config import Config
from bethink.workspace import daemon_address
from bethink.workspace.folder import StrPath, Workspace, model_cache

if TYPE_CHECKING:
    from bethink.client.client import Client

_SECONDS_TO_ANSWER = 1.0


def settings_digest(config: Config, models: Path) -> str:
    """Where it listens has no bearing on results. The keys of endpoints have, and each process has its own."""
    tables = {name: table for name, table in vars(config).items() if name != "daemon"}
    keys = [os.environ.get(table.api_key_env) for table in (config.embedder, config.answer) if table.api_key_env]
    return f"{zlib.crc32(ascii((tables, keys, str(models))).encode()):08x}"


def equivalent_client(
    workspace: StrPath | None, config: StrPath | None, models: StrPath | None, *, agent: bool
) -> Client | None:
    """None unless a daemon of this release is running with these settings. None is started."""
    place = Workspace(workspace)
    address = daemon_address.find(place.root, _SECONDS_TO_ANSWER)
    if address is None or address.version != __version__:
        return None
    if address.settings != settings_digest(place.choose_config(config or None), model_cache(models)):
        return None
    from bethink.client.client import Client

    return Client(place.root, agent=agent, config=config, model_cache=models)
