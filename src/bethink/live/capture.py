"""Reads a session's log when its turn ends."""

from __future__ import annotations

import logging
import os
from pathlib import Path

from bethink.core.errors import NotFoundError, UnreadableFileError
from bethink.ingest import registry
from bethink.ingest.context import IngestContext
from bethink.ingest.keeping import Consent
from bethink.ingest.path_labels import PathLabels, relative_to
from bethink.store.tables import sources

log = logging.getLogger(__name__)


def capture(parts: IngestContext, path: str, *, may_add: bool) -> None:
    """With `may_add`, a log outside all collections becomes one. Its vectors are left to the daemon."""
    try:
        if not (os.path.isfile(path) and parts.logs.recognise(path := registry.resolve(path))):
            return
        if may_add:
            _add_unless_known(parts, path)
        parts.logs.read_to_end(path)
    except (OSError, NotFoundError, UnreadableFileError) as error:
        log.info("did not capture %r: %s", path, error)


def _add_unless_known(parts: IngestContext, path: str) -> None:
    """What a collection excludes, or the owner removed from one, stays out."""
    from bethink.readers.conversations import with_subagents

    machine, folders = parts.catalog.machine, [each.parent for each in with_subagents(Path(path))[1:]]
    with parts.catalog.write() as db:
        source = sources.by_path(db, machine, path)
        if source and source.kind == "removed":
            return
        held = PathLabels.load(db, machine).collections
        for root in (path, os.path.commonpath(folders)) if folders else (path,):
            if os.path.exists(root) and all(relative_to(each.root, root) is None for each in held):
                collection = registry.describe(db, machine, parts.workspace, registry.Addition(root))
                registry.register(db, collection, Consent())
