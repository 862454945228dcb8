"""The engine's side of these calls. Each module is loaded when it is first needed, since a hook opens an engine too."""

from __future__ import annotations

from typing import Any

from bethink.api.listing import first
from bethink.api.options import Place
from bethink.api.types.notes import Change
from bethink.api.types.oversight import (
    Cost,
    Muting,
    ProjectOverview,
    ProjectSummary,
    Revision,
    Transcript,
    VouchPreview,
)
from bethink.memory.memory_store import MemoryStore


class Oversight:
    _store: MemoryStore

    def _projects(self, limit: int) -> list[ProjectSummary]:
        from bethink.oversight.projects import summaries

        with self._store.catalog.read() as db:
            return first(summaries(db), limit)

    def _project_overview(self, project: Place, limit: int) -> ProjectOverview:
        from bethink.oversight.projects import overview_of

        return overview_of(self._store, project, limit)

    def _transcript(self, session: str | None, **options: Any) -> Transcript:
        from bethink.oversight.transcripts import transcript

        with self._store.catalog.read() as db:
            return transcript(db, self._store.root, session, **options)

    def _note_history(self, id: str) -> list[Change]:
        from bethink.oversight.note_history import changes_to

        with self._store.catalog.read() as db:
            return changes_to(db, id)

    def _preview_vouch(self, source: str) -> VouchPreview:
        from bethink.oversight.vouch_preview import preview_vouch

        return preview_vouch(self._store.catalog, source)

    def _cost(self, days: int, time_zone: str | None, opened: bool, limit: int) -> Cost:
        from bethink.oversight.cost import cost

        with self._store.catalog.read() as db:
            return cost(db, days, time_zone, limit, opened_only=opened)

    def _mute(self, id: str) -> Muting:
        from bethink.oversight.cost import mute

        with self._store.catalog.write() as db:
            return mute(db, id)

    def _unmute(self, id: str) -> Muting:
        from bethink.oversight.cost import unmute

        with self._store.catalog.write() as db:
            return unmute(db, id)

    def _revision(self) -> Revision:
        from bethink.oversight.revision import revision

        with self._store.catalog.read() as db:
            return revision(db, self._store.root)
