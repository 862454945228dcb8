"""What a session takes on by reading a guarded place with its own tools."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

from bethink.core.mail import is_mail
from bethink.core.taint import FILE, Taint
from bethink.core.trust import Labels
from bethink.policy import LabelChange
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables import collections, kept, notes, written_files
from bethink.store.tables.memory_files import NOTES
from bethink.store.tables.sessions import StoredLabelChange
from bethink.workspace.folder import Workspace


def rises_by(db: Transaction, machine: str, root: Path, change: LabelChange) -> Iterator[StoredLabelChange]:
    """The notes, and a file that a session wrote, stand for the sources that shaped them."""
    labels, cause, source = change
    if labels.untrusted and source.startswith(FILE):
        place = source.removeprefix(FILE)
        if place in (os.path.realpath(each) for each in (root / NOTES, Workspace(root).catalog)):
            traced = [
                rise for rises in tracing.of_passages(db, notes.with_sources(db), cause).values() for rise in rises
            ]
        else:
            written = written_files.by_path(db, machine, place)
            floors = (*collections.every(db, machine), *kept.places(db, machine))
            is_floor = is_mail(place) or any(each.root == place and each.labels.untrusted for each in floors)
            sources = written.taint.sources if written and not is_floor else frozenset()
            traced = (
                list(tracing.rises_of(Taint(sources=sources), cause, tracing.file_source(place))) if sources else []
            )
        yield from traced
        labels = Labels(labels.sensitivity, untrusted=not traced)
    yield tracing.rise_of(LabelChange(labels, cause, source))
