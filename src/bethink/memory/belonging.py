"""Which project a new note, entry or collection belongs to."""

from __future__ import annotations

from bethink.core.projects import ALL, is_catch_all
from bethink.store.database import Transaction
from bethink.store.tables import projects


def only_in(db: Transaction, named: str | None, folder: str = "") -> str | None:
    """The project that was named, or else that of the folder in which the writer works. None stands for all."""
    if named is not None:
        return None if named in ALL else projects.key_for_storing(db, named, near=folder)
    if not folder:
        return None
    projects.remember(db, projects.folder_of(folder))
    key = projects.find(db, folder).key
    return None if is_catch_all(key) else key
