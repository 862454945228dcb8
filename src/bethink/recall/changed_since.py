"""Tells which of the files that a turn or a note is about have changed since it was written."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from bethink.api.types.recall import ChangedFile
from bethink.core.projects import Project
from bethink.core.records import Passage, to_datetime
from bethink.core.trust import Sensitivity
from bethink.store.database import Transaction
from bethink.store.tables import past_work, projects

_MOST_NAMED, _MOST_TOLD = 8, 3
_SAVING_SECONDS = 60  # A file is written a little after the call that changes it.
_PATH = re.compile(r"(?<![\w./:@~-])/?(?:[\w.@-]{1,100}/){0,20}[\w@-][\w.@-]{0,100}\.[A-Za-z]\w{0,9}(?![\w/(])")


class ChangeFinder:
    """Serves one response."""

    def __init__(self, db: Transaction, clearance: Sensitivity) -> None:
        self._db = db
        self._clearance = clearance
        self._projects: dict[str, Project] = {}
        self._changes: dict[tuple[str, str], list[past_work.Change]] = {}

    def since(self, passage: Passage, shown: str) -> tuple[ChangedFile, ...]:
        """Each file is named as the hit's own text names it, so this brings no other words."""
        folder = passage.project or passage.only_in
        if passage.kind not in ("turn", "note") or not folder:
            return ()
        dotted = " ".join([word for word in shown.split() if "." in word[:-1]])  # The pattern is slow on prose.
        if not (paths := list(dict.fromkeys(each.removeprefix("./") for each in _PATH.findall(dotted)))[:_MOST_NAMED]):
            return ()
        if folder not in self._projects:
            self._projects[folder] = projects.find(self._db, folder)
        return tuple(self._changed(passage, paths, folder))[:_MOST_TOLD]

    def _changed(self, passage: Passage, paths: Sequence[str], folder: str) -> Iterator[ChangedFile]:
        changes = [each for name in set(map(os.path.basename, paths)) for each in self._changes_of(name, folder)]
        has_own = any(each.session_id == passage.session_id for each in changes)
        own_until = past_work.next_request_time(self._db, passage.session_id or 0, passage.created_at) if has_own else 0
        # A project that is only a name, such as one that a space's token gave, says nothing of this machine's files.
        is_on_disk = any(map(os.path.isabs, (folder, *self._projects[folder].folders)))
        for path in paths:
            ending = f"/{path.lstrip('/')}"
            named = [each for each in changes if each.file.endswith(ending) or each.file == ending[1:]]
            places = {each.inside or each.file for each in named}
            places = {path} if path in places else places
            if len(places) > 1:  # as with a bare `main.py`
                continue
            same = [each for each in changes if (each.inside or each.file) in places]
            # What the same request went on to change is part of the work that the hit tells of.
            own = [each.time for each in same if each.session_id == passage.session_id and each.time < own_until]
            settled = max([passage.created_at, *own])
            later = [each.time for each in same if each.time > settled]
            file = os.path.join(folder, path if os.path.isabs(path) else next(iter(places), path))
            on_disk = _modified_at(file) if is_on_disk else 0.0
            if later or on_disk > settled + _SAVING_SECONDS:
                yield ChangedFile(path, to_datetime(max(later, default=on_disk)))

    def _changes_of(self, name: str, folder: str) -> list[past_work.Change]:
        """The hits of one response often name the same files."""
        if (name, folder) not in self._changes:
            found = past_work.changes_by_name(self._db, [name], self._clearance)
            ours = set(filter(self._projects[folder].has_turn, {each.project for each in found}))
            self._changes[name, folder] = [each for each in found if each.project in ours]
        return self._changes[name, folder]


def _modified_at(path: str) -> float:
    try:
        return os.stat(path).st_mtime if os.path.isabs(path) else 0.0
    except (OSError, ValueError):
        return 0.0
