"""Backups: where they may go, and what is checked first."""

from __future__ import annotations

import os
from itertools import count
from pathlib import Path

from bethink.api.types.upkeep import Backup
from bethink.config import Config
from bethink.core.errors import InvalidRequestError, RefusedError, StorageError
from bethink.ingest.path_labels import PathLabels
from bethink.ingest.registry import resolve
from bethink.memory import backups
from bethink.store import damage
from bethink.store.catalog import Catalog, setting
from bethink.store.database import Transaction
from bethink.store.tables import passages
from bethink.store.tables.memory_files import NAMES
from bethink.upkeep import archive, drafts
from bethink.upkeep.plain import write_plain
from bethink.workspace.folder import StrPath, Workspace
from bethink.workspace.paths import printable_path


def back_up(
    catalog: Catalog, place: Workspace, config: Config, path: StrPath, *, plain: bool, overwrite: bool
) -> Backup:
    """One snapshot, for which no writer waits."""
    with drafts.reported("write", Path(resolve(path))):
        target = _target(place, Path(resolve(path)), plain=plain, overwrite=overwrite)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with catalog.read() as db:
            counts = passages.count_by_kind(db)
            if plain:
                _require_unindexed(db, catalog.machine, target)
                write_plain(target, db, config)
                counts.pop("document", None)
            else:
                _require_sound(db)
                archive.write(target, db, catalog.machine, place, config, overwrite=overwrite)
        size = sum(file.stat().st_size for file in (target, *target.rglob("*")) if file.is_file())
    backups.remember(place.root, target)
    return Backup(printable_path(str(target)), plain, sum(counts.values()), size)


def back_up_before_migrating(db: Transaction, machine: str, place: Workspace, config: Config) -> None:
    path = place.root / backups.AUTOMATIC / f"format-{setting(db, 'format')}.zip"
    try:
        with drafts.reported("write", path):
            path.parent.mkdir(mode=0o700, exist_ok=True)
        archive.write(path, db, machine, place, config, overwrite=True)
    except StorageError as error:
        raise StorageError(f"the catalog is backed up before it is migrated, but bethink {error}") from error


def _target(place: Workspace, path: Path, *, plain: bool, overwrite: bool) -> Path:
    """A folder that exists gets a new, dated entry. A plain backup takes an empty one for itself."""
    if path.is_dir() and (not plain or any(path.iterdir()) or os.path.ismount(path) or path.samefile(".")):
        stem, suffix = f"bethink-{drafts.time_stamp()}", "" if plain else ".zip"
        names = (path / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
        path = next(name for name in names if not os.path.lexists(name))
    shown = printable_path(str(path))
    if path.is_relative_to(place.root):
        raise InvalidRequestError(f"{shown} is inside the workspace, and would be lost with it: choose another place")
    if path.exists() and not path.is_dir():
        if plain or not path.is_file():
            raise RefusedError(f"{shown} exists: choose another name")
        if not overwrite:
            raise RefusedError(f"{shown} exists: choose another name, or replace it with --force")
    return path


def _require_sound(db: Transaction) -> None:
    """Otherwise a good backup could be replaced by one that cannot be restored."""
    if problem := damage.in_rows(db):
        raise StorageError(f"the catalog is damaged ({problem}): run `bethink doctor`; --plain saves what can be read")


def _require_unindexed(db: Transaction, machine: str, folder: Path) -> None:
    path_labels = PathLabels.load(db, machine)
    if holders := [each for name in NAMES for each in path_labels.holders(str(folder / name))]:
        raise RefusedError(
            f"{printable_path(str(folder))} is inside the collection {holders[0].name!r}, which would index secret and "
            "untrusted notes without their labels: choose another place"
        )
