"""What a hit's reader must know besides its text: that it is another project's, or that it no longer holds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bethink.api.types.recall import Hit
from bethink.core.projects import Project, short_name
from bethink.core.records import Passage
from bethink.core.trust import Sensitivity
from bethink.store.search.filters import Filter, matching_rows
from bethink.store.search.view import View
from bethink.store.tables import marks, passages, projects


def with_standing(view: View, home: Project, hits: Sequence[Hit], cited: Sequence[Passage]) -> list[Hit]:
    db, rows = view.db, [each.row for each in cited]
    marked, placed = marks.of_rows(db, rows), projects.of_sources(db, [each.source_id or 0 for each in cited])
    at_home = set(matching_rows(db, Filter(given_in=home), rows) if home else rows)
    successors = passages.rows_by_id(db, [each.superseded_by for each in cited if each.superseded_by])
    told = []
    for hit, passage in zip(hits, cited, strict=True):
        only_in = passage.only_in or (None if passage.project else placed.get(passage.source_id or 0))
        hit = replace(hit, only_in=only_in) if only_in else hit
        if passage.row not in at_home:
            place = only_in or passage.project or ""
            hit = replace(hit, other_project=place if short_name(place) in home.names else short_name(place))
        if mark := marked.get(passage.row):
            reason = mark.reason if view.clearance >= Sensitivity.PRIVATE else None
            hit = replace(hit, status=mark.status, reason=reason)
        elif passage.status != "current":
            is_seen = passage.superseded_by in successors and view.visible[successors[passage.superseded_by]]
            successor = passage.superseded_by if is_seen else None
            hit = replace(hit, status=passage.status, superseded_by=successor, outdated_by=None)
        told.append(hit)
    return told
