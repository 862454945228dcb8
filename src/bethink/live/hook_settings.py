"""A daemon serves the hooks of every harness, and each hook may have been given a config of its own."""

from __future__ import annotations

from dataclasses import replace

from bethink.config import Config
from bethink.core.errors import ConfigError
from bethink.workspace.folder import Workspace


def config_of_hook(path: str | None, workspace: str, own: Config) -> Config:
    """An empty path means the workspace's file. `own` serves for a hook that names none, or a broken one."""
    try:
        return own if path is None else Workspace(workspace).choose_config(path or None)
    except ConfigError:
        return own


def gives_the_same(one: Config, other: Config) -> bool:
    """Whether a session is handed the same under both. A hook keeps its own deadline."""
    injection = replace(one.injection, deadline_seconds=other.injection.deadline_seconds)
    return injection == other.injection and one.trust.agent_clearance == other.trust.agent_clearance
