"""Restoring. The archive is unpacked and checked on the side, and then enters the store in one transaction."""

from __future__ import annotations

import contextlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bethink.api.types.upkeep import Restored
from bethink.config import Config
from bethink.core import disk
from bethink.core.errors import ConfigError, FormatVersionError, RefusedError, StorageError
from bethink.ingest.registry import resolve
from bethink.memory import backups, markup, recall_log
from bethink.memory.files import MemoryFiles
from bethink.store import damage, dump, migrations
from bethink.store.backends import opening
from bethink.store.backends.sqlite import SqliteDatabase
from bethink.store.catalog import Catalog, migrate, named_format
from bethink.store.database import Database, Transaction
from bethink.store.index_checks import reindex
from bethink.store.tables import machines, passages, vectors
from bethink.store.tables.memory_files import NAMES
from bethink.upkeep import archive, daemon, drafts, settings
from bethink.workspace import atomic
from bethink.workspace.folder import StrPath, Workspace
from bethink.workspace.paths import printable_path

log = logging.getLogger(__name__)

_STAGING_PREFIX = ".restoring-"
_SET_ASIDE = "set-aside"


def restore(
    archive: StrPath, workspace: StrPath | None = None, *, config: Config | StrPath | None = None, force: bool = False
) -> Restored:
    """Make a workspace hold what a backup does, in the store that its own config names. No model is needed.

    One that holds anything is refused, unless `force`: what it held is then set aside.
    """
    place, path = Workspace(workspace), Path(resolve(archive))
    target = _Target(place, place.choose_config(config))
    place.create()
    with drafts.reported("restore into", place.root):
        if not force:
            target.require_empty()
        with _staged(path, place) as staged, daemon.kept_away(place.root) as stopped_daemon:
            count = target.take(staged, force=force)
    backups.remember(place.root, path)
    set_aside = printable_path(str(target.set_aside)) if target.set_aside else None
    return Restored(printable_path(str(place.root)), staged.made_at, count, set_aside, stopped_daemon)


@dataclass(frozen=True)
class _Staged:
    """An archive that has passed every check, as an embedded workspace of the current format."""

    place: Workspace
    database: SqliteDatabase
    config: Config
    machine: str
    made_at: str


@contextlib.contextmanager
def _staged(path: Path, target: Workspace) -> Iterator[_Staged]:
    with tempfile.TemporaryDirectory(prefix=_STAGING_PREFIX, dir=target.root) as folder:
        place = Workspace(folder)
        with contextlib.closing(SqliteDatabase(place.catalog)) as database:
            with archive.reading(path) as source:
                if source.unpacked_bytes > shutil.disk_usage(folder).free:
                    raise StorageError(
                        f"{target.root} has no room for {source.unpacked_bytes:,} bytes: free some space"
                    )
                config = _unpack_config(source, place, Config() if target.space else target.load_config())
                for name in source.recall_logs:
                    drafts.write_private(place.root / name, source.lines(name))
                _unpack_catalog(source, database)
            yield _Staged(place, database, config, source.machine, source.made_at)


def _unpack_config(source: archive.Archive, place: Workspace, own: Config) -> Config:
    """The databases stay those of `own`."""
    try:
        settings.parse(text := source.config())
    except ConfigError as error:
        raise ConfigError(f"the config in the backup cannot be used, so nothing was changed: {error}") from error
    drafts.write_private(place.config, [settings.with_store(text, own.store, own.spaces.servers).encode()])
    return place.load_config()


def _unpack_catalog(source: archive.Archive, database: SqliteDatabase) -> None:
    with database.write() as db:
        dump.stage(database, db, source.catalog_format, source.tables())
        migrate(database, db, source.catalog_format, migrations.current_format())
        if problem := damage.in_rows(db):
            raise ValueError(problem)


class _Target:
    def __init__(self, place: Workspace, config: Config) -> None:
        self._place = place
        self._config = config
        self.set_aside: Path | None = None

    def require_empty(self) -> None:
        with self._opened() as database:
            if self._is_unusable(database) or opening.is_lost(self._place, self._config.store, database):
                raise self._refusal()
            if not opening.is_blank(database):
                with database.read() as db:
                    self._require_nothing_in(database, db)
        if any(_has_content(self._place.root / name) for name in NAMES):
            raise self._refusal()

    def take(self, staged: _Staged, *, force: bool) -> int:
        """Gives the number of passages."""
        if force:
            self._set_unusable_catalog_aside()
        with self._opened() as database:
            machine = opening.machine_name(self._place, database)
            # Other processes wait here, so none of their writes falls between what is set aside and what is restored.
            with database.write() as db, staged.database.read() as source:
                if not force:
                    self._require_nothing_in(database, db)
                elif dump.holds_anything(database, db):
                    archive.write(self._aside() / "backup.zip", db, machine, self._place, self._config, overwrite=False)
                _replace_catalog(database, db, source)
                machines.hand_over(db, staged.machine, machine)
                self._replace_files(staged.place)
                count, model = sum(passages.count_by_kind(db).values()), vectors.current_model(db)
            opening.mark_as_made(self._place, self._config.store)
            self._derive(Catalog(database, machine), staged.config, model)
        return count

    def _opened(self) -> contextlib.closing[Database]:
        return contextlib.closing(opening.open_database(self._place, self._config.store))

    def _require_nothing_in(self, database: Database, db: Transaction) -> None:
        if dump.holds_anything(database, db):
            raise self._refusal()

    def _refusal(self) -> RefusedError:
        return RefusedError(
            f"the workspace {self._place.root} is not empty: choose a new --workspace, "
            "or pass --force to set aside what it holds"
        )

    def _is_unusable(self, database: Database) -> bool:
        """Whether there is a catalog that cannot be backed up and written over as it is."""
        try:
            if damage.in_catalog(database):
                return True
        except FormatVersionError:
            return True
        if opening.is_blank(database):
            return False
        with database.read() as db:
            return named_format(database, db) != migrations.current_format()

    def _set_unusable_catalog_aside(self) -> None:
        with self._opened() as database:
            is_unusable = self._is_unusable(database)
            if database.is_shared and is_unusable:
                from bethink.store.backends.postgres import set_schema_aside

                with database.write() as db:
                    schema = set_schema_aside(database, db, self._aside().name)
                note = f"The catalog that was set aside is the schema {schema} in the same PostgreSQL database.\n"
                drafts.write_private(self._aside() / "catalog.txt", [note.encode()])
            is_unwanted_file = not database.is_shared and (is_unusable or opening.is_blank(database))
        if is_unwanted_file:
            for end in ("-wal", "-shm", ""):
                self._move_aside(self._place.catalog.name + end)

    def _replace_files(self, staged: Workspace) -> None:
        """Before the commit: files that are missing are written again from whichever catalog stands."""
        root = self._place.root
        for name in NAMES:
            if _has_content(root / name):
                self._move_aside(name)
            (root / name).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # Windows keeps files that are mapped. They are rebuilt all the same.
            disk.rename(self._place.index, staged.index)
        # The config is never absent, since it says where the catalog is.
        if self._place.config.exists() and self._place.config.read_bytes() != staged.config.read_bytes():
            shutil.copy(self._place.config, self._aside())
        disk.rename(staged.config, self._place.config)
        self._move_aside(recall_log.FOLDER)
        for file in (staged.root / recall_log.FOLDER).glob("*"):
            (root / recall_log.FOLDER).mkdir(exist_ok=True)
            disk.rename(file, root / recall_log.FOLDER / file.name)
        for leftover in set(root.glob(f"{_STAGING_PREFIX}*")) - {staged.root}:  # of a restore that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        atomic.flush_folder(root)

    def _derive(self, catalog: Catalog, config: Config, model: str) -> None:
        try:
            MemoryFiles(catalog, self._place.root).sync()
            reindex(catalog, self._place.index, config.index, model or None)
        except StorageError as error:
            log.warning("restored, but the first call will have to write the files and indexes: %s", error)

    def _move_aside(self, name: str) -> None:
        if os.path.lexists(self._place.root / name):
            disk.rename(self._place.root / name, self._aside() / name)

    def _aside(self) -> Path:
        if self.set_aside is None:
            self.set_aside = self._place.root / _SET_ASIDE / f"{drafts.time_stamp()}-{os.urandom(2).hex()}"
            self.set_aside.mkdir(mode=0o700, parents=True)
            backups.remember(self._place.root, self.set_aside)
        return self.set_aside


def _replace_catalog(database: Database, db: Transaction, source: Transaction) -> None:
    if database.is_shared:
        from bethink.store.backends.postgres_vectors import drop_search_tables

        drop_search_tables(database, db)
    dump.replace_all(database, db, source, migrations.current_format())


def _has_content(path: Path) -> bool:
    """Anything but the line that bethink writes into an empty file."""
    try:
        return bool(markup.without_stamp(path.name, path.read_text(encoding="utf-8"))[1].strip())
    except FileNotFoundError:
        return False
    except (OSError, UnicodeDecodeError, FormatVersionError):
        return True
