"""For the surfaces, whose workspace may be the folder of a space."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from bethink.config import Config
from bethink.engine import Engine
from bethink.workspace.folder import StrPath, Workspace


@contextmanager
def opened(workspace: StrPath | None, config: Config | StrPath | None, model_cache: StrPath | None) -> Iterator[Engine]:
    """As `Engine.open`, but a space also searches those that are shared with it."""
    place = Workspace(workspace)
    if place.space is None:
        with Engine.open(workspace, config=config, model_cache=model_cache) as engine:
            yield engine
        return
    from bethink.spaces.spaces import Spaces

    with Spaces.open(place.settings.parent, config=config, model_cache=model_cache) as spaces:
        yield spaces._space(place.space)
