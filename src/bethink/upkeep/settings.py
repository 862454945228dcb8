"""The config on its way into an archive and out of it. No database's URL travels: it may hold a password."""

from __future__ import annotations

import contextlib
import dataclasses
import tomllib
from typing import Any

import tomlkit

from bethink.config import FORMAT_VERSION, Config
from bethink.core.errors import ConfigError
from bethink.workspace.folder import Workspace


def portable_text(place: Workspace, config: Config) -> str:
    """The settings in force: in the owner's own words, if they are those of the workspace's file."""
    with contextlib.suppress(OSError, ValueError, ConfigError):
        text = place.config.read_text(encoding="utf-8-sig")
        # A daemon's address may come from its command line.
        if dataclasses.replace(parse(text), daemon=config.daemon) == config:
            return with_store(text, "")
    return with_store(tomlkit.dumps({"format": FORMAT_VERSION, **_differences(config, Config())}), "")


def with_store(text: str, store: str, servers: tuple[str, ...] = ()) -> str:
    """`servers` are those of the spaces."""
    document = tomlkit.parse(text)
    document.pop("store", None)
    document.get("spaces", {}).pop("servers", None)
    if servers:
        document.setdefault("spaces", {})["servers"] = list(servers)
    return (tomlkit.dumps({"store": store}) if store else "") + tomlkit.dumps(document)


def parse(text: str) -> Config:
    return Config.from_dict(tomllib.loads(text))


def _differences(table: Any, defaults: Any) -> dict[str, Any]:
    return {
        name: _differences(value, default) if dataclasses.is_dataclass(value) else value
        for name, value in vars(table).items()
        if value != (default := getattr(defaults, name))
    }
