"""Whether a harness's logs are being read."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from bethink.api.types.upkeep import Finding
from bethink.core.errors import BethinkError
from bethink.core.wording import counted
from bethink.harnesses.settings.setup import LogFolder
from bethink.ingest.scan import scan
from bethink.store import migrations
from bethink.store.backends import opening
from bethink.store.catalog import named_format
from bethink.store.database import Transaction
from bethink.store.tables import collections, sources
from bethink.workspace.folder import Workspace
from bethink.workspace.paths import printable_path


def check_logs(harness: str, folders: Iterable[LogFolder], workspace: str, config: str | None) -> list[Finding]:
    """Nothing if the catalog cannot be used, which its own check reports."""
    place = Workspace(workspace)
    if not place.root.is_dir():
        return []
    try:
        with contextlib.closing(opening.open_database(place, place.choose_config(config).store)) as database:
            if opening.is_blank(database):
                return []
            machine = opening.machine_name(place, database)
            with database.read() as db:
                if named_format(database, db) != migrations.current_format():
                    return []
                return [each for logs in folders for each in _findings(db, machine, harness, logs, workspace)]
    except BethinkError:
        return []


def _findings(db: Transaction, machine: str, harness: str, logs: LogFolder, workspace: str) -> Iterator[Finding]:
    root = os.path.realpath(logs.folder)
    shown = printable_path(root)
    if not any(Path(root).is_relative_to(each.root) for each in collections.every(db, machine)):
        yield Finding(harness, "remark", f"no collection holds the logs in {shown}", f"`bethink setup {harness}`")
        return
    files = scan(collections.Collection("", machine, root, "", include=logs.include), workspace).files
    known = {each.path: each for each in sources.under(db, machine, root)}
    rows = [(file, known.get(file.path)) for file in files if file.size]
    rows = [(file, row) for file, row in rows if not (row and row.kind == "removed")]
    failed = [row for _, row in rows if row and row.problem]
    behind = [file for file, row in rows if not row or (row.signature != file.signature and not row.problem)]
    read = sum(row is not None and row.kind == "log" for _, row in rows)
    if failed:
        message = f"{counted(len(failed), 'log')} in {shown} cannot be read ({failed[0].problem})"
        yield Finding(harness, "remark", message, "`bethink status` lists them")
    if behind:
        message = f"{counted(len(behind), 'log')} in {shown} not read to the end"
        yield Finding(harness, "remark", message, "`bethink sync` reads what the collection does not exclude")
    if failed or behind:
        return
    if rows and not read:
        yield Finding(harness, "remark", f"no file in {shown} is a log that this release knows", "upgrade bethink")
    else:
        yield Finding(harness, "ok", f"{counted(read, 'log')} read from {shown}")
