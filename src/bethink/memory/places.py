"""The places that an agent's own tools must not touch unnoticed. The owner may have made any of the files a link."""

from __future__ import annotations

import os
from pathlib import Path

from bethink.core.paths import path_below
from bethink.core.trust import Labels
from bethink.ingest.path_labels import PathLabels, mail_places
from bethink.policy.labels import Reach
from bethink.store.database import Transaction
from bethink.store.tables import notes
from bethink.store.tables.memory_files import NAMES, NOTES
from bethink.workspace.folder import Workspace


def is_in_workspace(root: str | Path, real_path: str) -> bool:
    place = Workspace(root)
    own = (place.root, place.config, *(place.root / name for name in NAMES))
    return any(path_below(os.path.realpath(each), real_path) is not None for each in own)


def guarded_places(db: Transaction, machine: str, root: Path, reach: Reach | None = None) -> dict[str, Labels]:
    """The labels that a session takes on by reading a collection, mail, a labelled session's file, or the notes."""
    holding_notes = (os.path.realpath(each) for each in (root / NOTES, Workspace(root).catalog))
    places = PathLabels.load(db, machine).guarded_places(reach) | mail_places(db, machine)
    return places | dict.fromkeys(holding_notes, notes.strictest_labels(db))
