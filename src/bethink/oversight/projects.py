"""The projects that sessions, notes and collections name, and what each one's next session will be given."""

from __future__ import annotations

from dataclasses import dataclass, field

from bethink.api.types.briefing import Briefing
from bethink.api.types.memory import Identity
from bethink.api.types.oversight import BusyFile, ProjectOverview, ProjectSummary
from bethink.briefing.briefer import Briefer
from bethink.core.errors import NotFoundError
from bethink.core.projects import Project
from bethink.core.records import to_datetime
from bethink.core.trust import Sensitivity
from bethink.ingest.conversations import list_sessions
from bethink.memory import inputs
from bethink.memory.entries import given_in, identity_file
from bethink.memory.memory_store import MemoryStore
from bethink.oversight.numbers import whole
from bethink.store.database import Transaction
from bethink.store.tables import notes, overview, past_work, projects, sessions
from bethink.store.tables.memory_files import MEMORY, USER


@dataclass
class _Tally:
    project: Project
    times: list[float] = field(default_factory=list)  # each session's last
    harnesses: set[str] = field(default_factory=set)
    notes: int = 0
    entries: int = 0

    @property
    def summary(self) -> ProjectSummary:
        last = to_datetime(max(self.times)) if self.times else None
        counts = len(self.times), tuple(sorted(self.harnesses)), self.notes, self.entries
        return ProjectSummary(self.project.key, self.project.name, *counts, last)


def summaries(db: Transaction) -> list[ProjectSummary]:
    """The one that was worked on last comes first."""
    return [each.summary for each in _tallies(db)]


def overview_of(store: MemoryStore, name: object, limit: int) -> ProjectOverview:
    whole(limit, "limit", 1, 1000)
    with store.catalog.read() as db:
        tally = _named(db, inputs.project(name))
        project = tally.project
        own = [each for each in notes.after(db, 0) if each.only_in in project.names]
        current = [each for each in own if each.kind == "note" and each.status == "current"]
        current.sort(key=lambda note: note.created_at, reverse=True)
        latest = list_sessions(db, limit=limit, project=project.key)
        changed = overview.most_changed(db, project.folders, limit)
        files = [BusyFile(path, count, authors, to_datetime(time)) for path, count, authors, time in changed]
        memory, user = (given_in(identity_file(db, store.config, file), project) for file in (MEMORY, USER))
    is_briefed = store.config.injection.briefing
    briefing = Briefer(store, unasked=True).brief(project.key) if is_briefed else Briefing()
    lists = tuple(current[:limit]), tuple(latest), tuple(files)
    return ProjectOverview(tally.summary, briefing, is_briefed, Identity(memory, user), *lists)


def _named(db: Transaction, name: str) -> _Tally:
    tallies, meant = _tallies(db), projects.all_named(db, name)
    found = [each for each in tallies if each.project.key == name]
    found += [each for each in tallies if len(meant) == 1 and meant[0].key in each.project.names]
    if not found:
        what = "several projects are" if meant[1:] else "no project is"
        raise NotFoundError(f"{what} named {name!r:.80}: `bethink projects` lists each by a name of its own")
    return found[0]


def _tallies(db: Transaction) -> list[_Tally]:
    by_key: dict[str, _Tally] = {}
    by_name: dict[str, _Tally] = {}

    def tally_of(name: str) -> _Tally:
        if name not in by_name:
            project = projects.find(db, name)
            same = (each for each in by_key.values() if project.key in each.project.names)
            by_name[name] = next(same, None) or by_key.setdefault(project.key, _Tally(project))
        return by_name[name]

    seen = past_work.latest_sessions(db, Sensitivity.SECRET)
    rows = sessions.by_ids(db, [each.session_id for each in seen])
    for each in seen:
        if folder := each.first_project or each.project:
            tally_of(folder).times.append(each.time)
            tally_of(folder).harnesses.add(rows[each.session_id].harness)
    for only_in, kind, count in overview.belongings(db):
        tally_of(only_in).notes += count * (kind == "note")
        tally_of(only_in).entries += count * (kind == "identity")
    for only_in in projects.of_collections(db).values():
        tally_of(only_in)
    return list(by_key.values())
