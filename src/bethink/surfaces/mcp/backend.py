"""Where the stdio server does its work: searches in the daemon, whose models are warm, and the rest in this process."""

from __future__ import annotations

import logging
import os
import threading
from contextlib import ExitStack
from typing import TYPE_CHECKING

from bethink.client.client import Client
from bethink.client.running import equivalent_client
from bethink.core.closing import Closing
from bethink.core.errors import DaemonError, StorageError
from bethink.surfaces.mcp.calls import ToolRequest
from bethink.surfaces.mcp.fitting import Reply
from bethink.surfaces.mcp.tools import ASK, SEARCH
from bethink.workspace import daemon_address
from bethink.workspace import folder as places

if TYPE_CHECKING:
    from bethink.engine import Engine

_log = logging.getLogger(__name__)


class Backend(Closing):
    """Nothing is opened before the first call, so the handshake is answered even if the workspace needs mending."""

    def __init__(self, workspace: str | None, config: str | None, model_cache: str | None) -> None:
        self.place = places.Workspace(workspace)
        self._config_file = config and os.path.abspath(config)
        self._model_cache = places.model_cache(model_cache)
        self._engine: Engine | None = None
        self._opened = ExitStack()
        self._lock = threading.Lock()

    def close(self) -> None:
        self._opened.close()

    def run(self, call: ToolRequest) -> Reply:
        engine = self._current_engine()
        caller = call.session(engine)
        # Only these can be repeated safely, should the daemon fail halfway.
        if call.tool in (SEARCH, ASK):
            try:
                if client := self._daemon():
                    return call.run_as(client.session(**caller))
            except (DaemonError, StorageError) as error:
                _log.warning("working without the daemon: %s", error)
        return call.run_as(engine.session(**caller))

    def _current_engine(self) -> Engine:
        """The server may run for days, and must not go by trust settings that the owner has since changed."""
        from bethink.spaces.opening import opened

        config = self.place.choose_config(self._config_file or None)
        with self._lock:
            if self._engine is None or self._engine.config != config:
                self._engine = self._opened.enter_context(opened(self.place.root, config, self._model_cache))
            return self._engine

    def _daemon(self) -> Client | None:
        """The one that is running, or a new one. None if it has other settings, and so would give other results."""

        if not daemon_address.find(self.place.root):
            starter = Client(self.place.root, agent=True, config=self._config_file, model_cache=self._model_cache)
            starter.memory.identity()  # Any call starts it, and waits for it.
        return equivalent_client(self.place.root, self._config_file, self._model_cache, agent=True)
