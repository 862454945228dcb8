"""The daemon's life: be the only one, warm up, serve, and leave when outdated."""

from __future__ import annotations

import importlib
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock, Timeout

import bethink
from bethink.client.running import settings_digest
from bethink.config import Config
from bethink.core.errors import BethinkError, ConfigError, DaemonError, StorageError
from bethink.engine import Engine
from bethink.spaces.opening import opened
from bethink.surfaces.http.background import Background
from bethink.workspace import daemon_address
from bethink.workspace.folder import Workspace
from bethink.workspace.logs import logging_to
from bethink.workspace.paths import file_signature

log = logging.getLogger(__name__)

# For the daemon before this one to finish its last requests, or for one that started a moment earlier to answer.
_SECONDS_FOR_THE_LOCK = 30
_SECONDS_TO_END_WARMING = 5  # enough to load a model, though not to fetch one


@dataclass(frozen=True)
class Launch:
    """What the command line says."""

    workspace: Workspace
    config_file: Path | None
    model_cache: Path
    host: str | None = None
    port: int | None = None
    on_demand: bool = False
    verbose: bool = False

    def load_config(self) -> Config:
        config = self.workspace.choose_config(self.config_file)
        port = config.daemon.port if self.port is None else self.port
        return replace(config, daemon=replace(config.daemon, host=self.host or config.daemon.host, port=port))


class Freshness:
    """Notices a change to the config's meaning, and another release in place of this one."""

    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._config_file = launch.config_file or launch.workspace.settings
        self._seen, self._installed = _signature(self._config_file), _release()
        self.config = launch.load_config()
        self._reason: str | None = None

    def outdated(self) -> str | None:
        if self._reason is None and _release() != self._installed:
            self._reason = "another release of bethink was installed"
        if self._reason is None and (signature := _signature(self._config_file)) != self._seen:
            self._seen = signature
            try:
                self._reason = None if self._launch.load_config() == self.config else "its config has changed"
            except ConfigError:
                self._reason = "its config can no longer be read"
        return self._reason


def serve(launch: Launch, announce: Callable[[daemon_address.Address], None]) -> str | None:
    """Serve until there is a reason to stop, and give that reason. For a signal it is None."""
    try:
        return _serve(launch, announce)
    except Exception as error:
        # Whoever waits for this daemon learns why it is in vain.
        with (
            suppress(OSError),
            open(daemon_address.path_of(launch.workspace.root, daemon_address.STARTING), "r+b") as marker,
        ):
            marker.write((str(error) or type(error).__name__).encode(errors="replace"))
        raise


def _serve(launch: Launch, announce: Callable[[daemon_address.Address], None]) -> str | None:
    freshness, root = Freshness(launch), launch.workspace.root
    launch.workspace.create()
    with (
        _as_the_only_one(root),
        opened(root, freshness.config, launch.model_cache) as engine,
        logging_to(launch.workspace.logs, echo=launch.verbose),
        Background(root).running(engine.config, launch.model_cache) as background,
        _warming_up(engine),
    ):
        from bethink.surfaces.http.server import Server

        server = Server(
            engine,
            background,
            settings=settings_digest(engine.config, launch.model_cache),
            outdated=freshness.outdated,
            idle_seconds=engine.config.daemon.idle_minutes * 60 if launch.on_demand else None,
        )
        # uvicorn raises the signal again once it has stopped, which would end the process before it has tidied up.
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, server.handle_exit)
        log.info("serving at %s", server.address.url)
        announce(server.address)
        server.serve_until_stopped()
        log.info("stopped, since %s", server.stopped_because or "it was told to")
        return server.stopped_because


@contextmanager
def _as_the_only_one(workspace: Path) -> Iterator[None]:
    lock, deadline = FileLock(daemon_address.path_of(workspace, "lock")), time.monotonic() + _SECONDS_FOR_THE_LOCK
    while not lock.is_locked:
        try:
            daemon_address.make_folder(workspace)
            lock.acquire(timeout=0.2)
        except Timeout:
            if (other := daemon_address.find(workspace)) or time.monotonic() > deadline:
                with suppress(FileNotFoundError):
                    os.unlink(daemon_address.path_of(workspace, daemon_address.STARTING))
                where = f"at {other.url} (process {other.pid})" if other else "but does not answer"
                raise DaemonError(f"this workspace's daemon is already running {where}: use it, or stop it") from None
        except OSError as error:
            raise StorageError(f"cannot write in {workspace}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _warming_up(engine: Engine) -> Iterator[None]:
    """Calls are answered meanwhile."""
    thread = threading.Thread(target=_warm_up, args=[engine], daemon=True)
    thread.start()
    try:
        yield
    finally:
        thread.join(_SECONDS_TO_END_WARMING)


def _warm_up(engine: Engine) -> None:
    try:
        engine.warm_up()
        for module in ("bethink.live.hooks", "bethink.injection.injector"):  # A prompt's deadline has no room for it.
            importlib.import_module(module)
    except BethinkError as error:
        log.warning("could not warm up: %s", error)  # The call that needs the model will say so to its caller.


def _signature(path: Path) -> str | None:
    try:
        return file_signature(os.stat(path))
    except OSError:
        return None


def _release() -> bytes | None:
    """The file that holds the version, as it is on disk now."""
    try:
        return Path(bethink.__file__).read_bytes().partition(b"__version__")[2].partition(b"\n")[0]
    except OSError:
        return None
