"""The checks. They need no engine, fetch nothing, and unless told to repair they write only to index/."""

from __future__ import annotations

import contextlib
import os
import shlex
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from bethink.api.types.upkeep import Checkup, Finding
from bethink.config import Config
from bethink.core.errors import BethinkError, ConfigError, FormatVersionError, StorageError, UnreadableFileError
from bethink.core.wording import counted
from bethink.ingest import keeping
from bethink.memory import backups, identity_format, notes_format
from bethink.readers.decoding import decode
from bethink.store import damage, index_checks, migrations
from bethink.store.backends import opening, sqlite
from bethink.store.catalog import Catalog, named_format
from bethink.store.database import Database
from bethink.store.search.indexes import Indexes
from bethink.store.search.keyword_index import KeywordIndex
from bethink.store.search.vector_source import VectorSource
from bethink.store.tables import collections, passages, purges, vectors
from bethink.store.tables.memory_files import NAMES, NOTES
from bethink.upkeep import daemon, model_checks, repairs
from bethink.workspace import folder as places
from bethink.workspace.folder import StrPath, Workspace
from bethink.workspace.paths import printable_path

_LITTLE_SPACE = 50_000_000
_REPAIR_FIRST = "`bethink doctor --repair` mends small damage; failing that, "


def doctor(
    workspace: StrPath | None = None,
    *,
    config: Config | StrPath | None = None,
    model_cache: StrPath | None = None,
    repair: bool = False,
) -> Checkup:
    """Check a workspace, even one that cannot be opened. An index that is damaged or missing is rebuilt.

    With `repair`, so are the catalog's texts and rows that fail their checksums, as far as they can be.
    """
    place = Workspace(workspace)
    findings = _findings(place, config, places.model_cache(model_cache), repair)
    return Checkup(printable_path(str(place.root)), tuple(findings))


def _findings(place: Workspace, chosen: Config | StrPath | None, cache: Path, repair: bool) -> Iterator[Finding]:
    yield (folder := _check_folder(place.root))
    if folder.state == "fault":
        return
    try:
        config = place.choose_config(chosen)
    except ConfigError as error:
        yield Finding.of_error("config", error, "mend it, and check again: the catalog and the models were not checked")
    else:
        yield Finding("config", "ok", "valid")
        if repair and not config.store:
            yield from repairs.repair_catalog(place)
        yield from _check_store(place, config)
        yield from model_checks.check(config, cache)
    yield from (_check_file(place.root / name) for name in NAMES if os.path.lexists(place.root / name))
    yield daemon.check(place.root)


def _check_folder(root: Path) -> Finding:
    if not os.path.lexists(root):
        return Finding("workspace", "remark", f"{root} does not exist yet", "`bethink add FOLDER` starts it")
    if not root.is_dir():
        return Finding("workspace", "fault", f"{root} is not a folder", "choose another --workspace")
    if not os.access(root, os.R_OK | os.W_OK | os.X_OK):
        return Finding("workspace", "fault", f"{root} cannot be written", "check its owner and its permissions")
    if (free := shutil.disk_usage(root).free) < _LITTLE_SPACE:
        return Finding("workspace", "remark", f"the disk has {free / 1e6:.0f} MB left", "free some space")
    if os.name == "posix" and root.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        return Finding("workspace", "remark", f"other users can look into {root}", "run chmod 700 on it")
    return Finding("workspace", "ok", str(root))


def _check_store(place: Workspace, config: Config) -> Iterator[Finding]:
    try:
        with contextlib.closing(opening.open_database(place, config.store)) as database:
            if finding := _why_unusable(place, config, database):
                yield finding
            else:
                yield from _check_contents(Catalog(database, opening.machine_name(place, database)), place, config)
    except FormatVersionError as error:
        yield Finding.of_error("catalog", error, "install the release that wrote it, or a later one")
    except BethinkError as error:
        yield Finding.of_error("catalog", error, "mend that, and check again")


def _why_unusable(place: Workspace, config: Config, database: Database) -> Finding | None:
    latest = [printable_path(str(path)) for path in backups.known(place.root) if os.path.isfile(path)][-1:]
    advice = "; ".join([opening.RESTORE_ADVICE, *(f"the latest backup is {path}" for path in latest)])
    if problem := damage.in_catalog(database):
        return Finding(
            "catalog",
            "fault",
            f"it is damaged ({problem}), and has been left as it is",
            _REPAIR_FIRST * (not config.store) + advice,
        )
    if opening.is_lost(place, config.store, database):
        return Finding("catalog", "fault", "it is missing, or has been emptied", advice)
    if opening.is_blank(database):
        return Finding("catalog", "remark", "there is none yet")
    with database.read() as db:
        if (version := named_format(database, db)) != migrations.current_format():
            return Finding("catalog", "remark", f"it has format {version}; its next use backs it up and migrates it")
    return None


def _check_contents(catalog: Catalog, place: Workspace, config: Config) -> Iterator[Finding]:
    with catalog.read() as db:
        count, model = sum(passages.count_by_kind(db).values()), vectors.current_model(db)
        waiting, unfinished = vectors.queue_length(db), purges.unfinished(db)
        away = [each for each in collections.every(db, catalog.machine) if not os.path.exists(each.root)]
        spared = keeping.all_kept(db, catalog.machine)
    model = "" if config.embedder.model == "none" else model
    yield Finding("catalog", "ok", f"sound, with {counted(count, 'passage')}")
    if not config.store and sqlite.has_checkpoint_race():
        message = f"SQLite {sqlite3.sqlite_version} has a rare fault with two writers, so bethink's own take turns"
        remedy = "let no other program write to catalog.db, or use a Python with SQLite 3.51.3 or later"
        yield Finding("SQLite", "remark", message, remedy)
    if unfinished:
        yield Finding("catalog", "remark", "forgotten text is hidden, but not purged yet", "`bethink sync` does that")
    if model and waiting:
        yield Finding("vectors", "remark", f"missing for {counted(waiting, 'passage')}", "`bethink sync` makes them")
    for each in away:
        message = f"{each.name} is not at {printable_path(each.root)}; its text is kept"
        remedy = f"mount its drive, or say where it is now: `bethink add FOLDER --name {shlex.quote(each.name)}`"
        yield Finding("collections", "remark", message, remedy)
    yield from (Finding("collections", "remark", kept.text) for kept in spared)
    for name, index in Indexes(catalog, place.index, config.index, model).by_name():
        yield _check_index(catalog, f"{name} index", index)


def _check_index(catalog: Catalog, subject: str, index: KeywordIndex | VectorSource) -> Finding:
    try:
        if (problem := index_checks.problem_of(catalog, index)) is None:
            return Finding(subject, "ok", "sound, and it agrees with the catalog")
        index_checks.rebuild(catalog, index)
    except FormatVersionError as error:
        return Finding.of_error(subject, error, "`bethink reindex` builds it in this release's format")
    except StorageError as error:
        return Finding.of_error(subject, error, "mend that or delete index/, and run `bethink reindex`")
    state: Literal["remark", "mended"] = "remark" if problem == index_checks.MISSING else "mended"
    return Finding(subject, state, f"it {problem}, and has been rebuilt from the catalog")


def _check_file(path: Path) -> Finding:
    name, rewritten = path.name, "mend it, or move it away: it is then written again from the catalog"
    if not os.path.isfile(path):
        return Finding(name, "fault", "it is not a file", rewritten)
    try:
        text = decode(path.read_bytes(), "bethink").text
        if name != NOTES:
            return Finding(name, "ok", f"entries: {len(identity_format.parse(name, text)[1]):,}")
        blocks = notes_format.parse(text)[1]
    except (OSError, UnreadableFileError) as error:
        return Finding(name, "fault", f"it cannot be read ({getattr(error, 'strerror', error)})", rewritten)
    except FormatVersionError as error:
        return Finding.of_error(name, error, rewritten)
    if headless := sum("created_at" not in (fields := each.fields()) and fields["labels"].untrusted for each in blocks):
        message = f"{counted(headless, 'note')} without a readable header will count as secret and untrusted"
        return Finding(name, "remark", message, 'mend the header, or write "## note" in its place')
    return Finding(name, "ok", f"notes: {len(blocks):,}")
