"""What the hook process does when the daemon does not answer."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from bethink.live import missed
from bethink.surfaces.hooks.options import Options
from bethink.surfaces.hooks.payloads import may_label


def answer(options: Options, name: str, body: dict[str, Any]) -> dict[str, Any]:
    """All but the injection, for which a model would have to be loaded."""
    from bethink.config import EmbedderConfig
    from bethink.engine import Engine
    from bethink.workspace.folder import Workspace
    from bethink.workspace.logs import logging_to

    place = Workspace(options.workspace)
    with logging_to(place.logs):
        config = replace(place.choose_config(options.config), embedder=EmbedderConfig(model="none"))
        with Engine.open(place.root, config=config, model_cache=options.model_cache) as engine:
            return engine.hooks.handle(name, body, inject=False)


def unanswered(options: Options, name: str, body: dict[str, Any], failure: str) -> dict[str, Any]:
    """The catalog could not be used either. The event is kept, so that no label is lost."""
    try:
        if name != "stop" and body.get("sessionKey") and (name != "user-prompt-submit" or may_label(body)):
            missed.keep(options.workspace, name, body)
    except OSError as error:
        failure = f"cannot write to {options.workspace}: {error.strerror}"
    if name == "session-start":
        return {"notice": f"bethink could not give this session its memory: {failure}"}
    if name != "pre-tool":
        return {}
    from bethink.live.events import Event

    if Event.parse(name, body).writes_to_workspace(options.workspace):
        return {"deny": f"bethink cannot tell whether this session may write to its workspace: {failure}"}
    return {}
