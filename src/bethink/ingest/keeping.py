"""No change to the collections destroys the only copy of a conversation, or loosens a label, unless it is told to."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from bethink.api.types.sync import Kept, SyncReport
from bethink.core.paths import path_below, paths_overlap
from bethink.core.trust import UNLABELLED, Labels, strictest
from bethink.ingest import moves
from bethink.ingest.path_labels import PathLabels, is_selected, relative_to
from bethink.store import changes
from bethink.store.database import Transaction
from bethink.store.tables import kept, passages, sources
from bethink.store.tables.collections import Collection
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import printable_path

_MOST_NAMED = 3


@dataclass(frozen=True)
class Consent:
    """What the owner has agreed to."""

    drop_conversations: bool = False
    loosen_labels: bool = False


def tell(report: SyncReport, spared: Iterable[Kept]) -> None:
    new = tuple(each for each in dict.fromkeys(spared) if each not in report.kept)
    report.kept += new
    report.warnings += [each.text for each in new]


def only_copies(db: Transaction, among: Iterable[SourceRow], this_machine: str) -> list[SourceRow]:
    """The logs whose turns could not all be read again. Those of another machine are out of reach."""
    logs = [source for source in among if source.kind == "log"]
    shortened = kept.shortened_among(db, [log.id for log in logs])
    at_risk = (log for log in logs if log.machine != this_machine or log.id in shortened or _has_shrunk(log))
    return [log for log in at_risk if kept.count_sessions(db, [log.id])]


def note_reading(db: Transaction, stored: SourceRow | None) -> None:
    """Before a log is read on, which loses the size that it had."""
    if stored and stored.kind == "log" and _has_shrunk(stored) and os.path.lexists(stored.path):
        kept.note_shortened(db, stored.id)


def _has_shrunk(log: SourceRow) -> bool:
    size = int(log.signature.partition(":")[0] or 1)
    return not os.path.isfile(log.path) or os.path.getsize(log.path) < size


def spare_conversations(
    db: Transaction, collection: Collection, leaving: Iterable[SourceRow], this_machine: str
) -> list[Kept]:
    """Take the only copies out of a collection, so that they do not go with it."""
    logs = [log for log in only_copies(db, leaving, this_machine) if collection.id in kept.holders(db, log.id)]
    ids = [log.id for log in logs]
    kept.detach(db, collection.id, ids)
    changes.record(db, "updated", passages.rows_of_sources(db, ids))
    return conversations_kept(db, collection.root, [log for log in logs if not kept.holders(db, log.id)])


def conversations_kept(db: Transaction, path: str | None, logs: Sequence[SourceRow]) -> list[Kept]:
    path = path or _common_folder([log.path for log in logs])
    count = kept.count_sessions(db, [log.id for log in logs])
    if not count:
        return []
    least = Labels(min(log.labels.sensitivity for log in logs), all(log.labels.untrusted for log in logs))
    return [Kept("conversations", printable_path(path), count, least)]


def loose_logs(db: Transaction, machine: str, root: str | None = None) -> list[SourceRow]:
    """The logs that were spared: all, or those at or below a path."""
    logs = sources.by_ids(db, kept.logs_in_no_collection(db, machine)).values()
    return [log for log in logs if root is None or relative_to(root, log.path) is not None]


def keep_labels(db: Transaction, old: Collection) -> list[Kept]:
    """After a collection has gone or selects other files, and before anything is labelled anew.

    Its labels stay if a stored file would otherwise lose them. Secret and untrusted ones stay anyway, for a
    later `add` and for the sessions that read there.
    """
    falling = [each for each in _falling(db, old.machine, old.root) if is_selected(old, each.path)]
    if not (falling or old.labels.is_restricted):
        return []
    kept.keep(db, old)
    return [labels_kept(old.root, old.labels)]


def keep_remaining_labels(db: Transaction, machine: str, root: str) -> None:
    """File by file, whatever the reason that their labels would fall."""
    for source in _falling(db, machine, root):
        kept.keep(db, Collection("", machine, source.path, "", source.labels))


def _falling(db: Transaction, machine: str, root: str) -> list[SourceRow]:
    path_labels = PathLabels.load(db, machine)
    stored = (source for source in sources.under(db, machine, root) if source.kind in ("document", "log"))
    return [each for each in stored if (floor := path_labels.floor_of(each)) and floor | each.labels != floor]


def loosen(db: Transaction, machine: str, root: str) -> None:
    """From here on, only the collections label what lies at or below a path."""
    places = [place for place in kept.places(db, machine) if paths_overlap(place.root, root)]
    kept.release(db, machine, [place.root for place in places])
    for place in places:
        if below := path_below(place.root, root):
            literal = re.sub(r"([\\*?\[ ])", r"\\\1", below.replace(os.sep, "/"))
            kept.keep(db, replace(place, exclude=(*place.exclude, f"/{literal}")))
    PathLabels.load(db, machine).relabel(db, root)
    moves.forget_origins(db, machine, root)


def stricter_places(db: Transaction, collection: Collection) -> list[Kept]:
    """Where a collection's files have stricter labels than it gives them, for no other collection's sake."""
    path_labels = PathLabels.load(db, collection.machine)
    places = [
        each for each in path_labels.kept if paths_overlap(each.root, collection.root) and os.path.lexists(each.root)
    ]
    return summed_up([each for each in places if each.labels | collection.labels != collection.labels], collection.root)


def all_kept(db: Transaction, machine: str) -> list[Kept]:
    places = [place for place in kept.places(db, machine) if os.path.lexists(place.root)]
    root = _common_folder([place.root for place in places])
    return [*conversations_kept(db, None, loose_logs(db, machine)), *summed_up(places, root)]


def _common_folder(paths: Sequence[str]) -> str:
    try:
        return os.path.commonpath(paths)
    except ValueError:  # There is none, or they are on several drives.
        return paths[0] if paths else ""


def summed_up(places: Sequence[Collection], root: str) -> list[Kept]:
    if len(places) > _MOST_NAMED:
        return [labels_kept(root, strictest((place.labels for place in places), UNLABELLED), len(places))]
    return [labels_kept(place.root, place.labels) for place in places]


def labels_kept(path: str, labels: Labels, count: int = 1) -> Kept:
    return Kept("labels", printable_path(path), count, labels)
