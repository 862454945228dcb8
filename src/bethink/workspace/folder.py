"""Where a workspace and the models are, and what lies where in a workspace."""

from __future__ import annotations

import contextlib
import os
from dataclasses import replace
from pathlib import Path

from bethink.config import Config, commented_defaults
from bethink.core.errors import ConfigError, StorageError
from bethink.workspace import atomic
from bethink.workspace.space_records import SpaceRecord, record_of, server_of

StrPath = str | os.PathLike[str]


class Workspace:
    """The folder given, else `BETHINK_WORKSPACE`, else the user's data folder. Never one found in a project."""

    def __init__(self, root: StrPath | None = None) -> None:
        self.root = Path(os.path.realpath(os.path.expanduser(root or os.environ.get("BETHINK_WORKSPACE") or _data())))
        self.config = self.root / "config.toml"
        self.catalog = self.root / "catalog.db"
        self.index = self.root / "index"
        self.logs = self.root / "logs"
        self.space = record_of(self.root)
        self.settings = self.root.parents[1] / "config.toml" if self.space else self.config  # the one in force

    def create(self) -> None:
        if os.path.exists(self.catalog):
            return
        try:
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.root.chmod(0o700)
        except OSError as error:
            reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise StorageError(f"cannot use {self.root} as the workspace: {reason}") from error

    def machine(self) -> str:
        """This workspace's name in a shared store. It is made once, so a new host name changes nothing."""
        file = self.root / "machine"
        try:
            if not file.exists():
                import socket

                # Another process may be first.
                with contextlib.suppress(FileExistsError), atomic.new_file(file, overwrite=False) as draft:
                    draft.write(f"{socket.gethostname()}-{os.urandom(4).hex()}".encode())
            return file.read_text(encoding="utf-8").strip() or "unnamed"
        except OSError as error:
            raise StorageError(f"cannot use {file}: {error.strerror}") from error

    def load_config(self) -> Config:
        return self.choose_config(self.settings if os.path.exists(self.settings) else Config())

    def choose_config(self, given: Config | StrPath | None) -> Config:
        """The settings given, or those in the file given, or else the workspace's own."""
        if given is None:
            return self.load_config()
        config = given if isinstance(given, Config) else Config.load(given)
        return replace(config, store=store_of(config, self.space)) if self.space else config

    def write_default_config(self) -> None:
        """Write the commented config, unless there is one."""
        try:
            with contextlib.suppress(FileExistsError), self.settings.open("x", encoding="utf-8") as file:
                file.write(commented_defaults())
        except OSError as error:
            raise StorageError(f"cannot write {self.settings}: {error.strerror}") from error


def store_of(config: Config, space: SpaceRecord) -> str:
    """A space stays where it was made, whichever servers the config has gained since."""
    urls = {server_of(url): url for url in (config.store, *config.spaces.servers) if url} | {"": ""}
    if space.server not in urls:
        raise ConfigError(f"this space is on the PostgreSQL server {space.server}: add that to spaces.servers")
    return urls[space.server]


def model_cache(folder: StrPath | None = None) -> Path:
    """The folder given, else `BETHINK_MODEL_CACHE`, else one in the user's cache."""
    chosen = folder or os.environ.get("BETHINK_MODEL_CACHE")
    if chosen:
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("bethink", appauthor=False) / "models"


def _data() -> str:
    import platformdirs

    return platformdirs.user_data_dir("bethink", appauthor=False)
