"""Searches a space together with the shared ones that it may read. Those are only read, and log nothing."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from bethink.api.types.recall import Hit, Provenance, Recall, Shown
from bethink.core.errors import NotFoundError
from bethink.core.projects import Project
from bethink.core.trust import OWNER, Audience, Labels, Sensitivity
from bethink.core.wording import NO_SUCH
from bethink.recall import gaps
from bethink.recall.handles import MOST_HANDLES
from bethink.recall.request import Request
from bethink.store.search.filters import Filter
from bethink.store.tables import collections
from bethink.workspace.space_records import digest_of

if TYPE_CHECKING:
    from bethink.spaces.space import Space

Search = Callable[[Filter, int, Container[str]], Recall]


class SharedSpace:
    """As another space sees it: without its secrets, and with ids that cannot be mistaken for that space's own."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self._recaller = space._search_parts()[1]  # Its own alone: what it may search in turn is not passed on.
        self._name = space._record.name
        self._mask = int(digest_of(self._name)[:16], 16)

    @property
    def collections(self) -> set[str]:
        return _collections(self._space)

    def recall(self, request: Request, audience: Audience, asker: Labels, keyword_only: bool) -> Recall:
        request = replace(request, filter=_portable(request.filter), home=Project(), own_notes=())
        return self._marked(self._recaller.recall(request, _guest(audience), asker, keyword_only=keyword_only))

    def confident(self, query: str, clearance: Sensitivity, asker: Labels) -> Search:
        search = self._recaller.confident(query, min(clearance, Sensitivity.PRIVATE), asker)
        return lambda wanted, limit, passed_over: self._marked(
            search(_portable(wanted), limit, _Translated(passed_over, self._other_id))
        )

    def show(self, passage_id: str, around: int, audience: Audience) -> Shown:
        shown = self._recaller.show(self._other_id(passage_id), around, _guest(audience))
        return Shown(self._hit(shown.hit), tuple(map(self._hit, shown.before)), tuple(map(self._hit, shown.after)))

    def _other_id(self, passage_id: str) -> str:
        """From inside to outside, or back."""
        is_id = isinstance(passage_id, str) and len(passage_id) == 16 and not passage_id.strip("0123456789abcdef")
        return f"{int(passage_id, 16) ^ self._mask:016x}" if is_id else passage_id

    def _marked(self, found: Recall) -> Recall:
        handles = tuple(replace(each, id=self._other_id(each.id)) for each in found.handles)
        return replace(found, results=tuple(map(self._hit, found.results)), handles=handles)

    def _hit(self, hit: Hit) -> Hit:
        return replace(
            hit,
            id=self._other_id(hit.id),
            supports=hit.supports and self._other_id(hit.supports),
            outdated_by=hit.outdated_by and self._other_id(hit.outdated_by),
            superseded_by=hit.superseded_by and self._other_id(hit.superseded_by),
            provenance=self._place(hit.provenance),
        )

    def _place(self, where: Provenance) -> Provenance:
        return replace(where, space=self._name, also=tuple(map(self._place, where.also)))


class JointRecaller:
    """Stands in for a space's `Recaller`. A shared space that is deleted during a call is passed over."""

    def __init__(self, space: Space, shared: Sequence[Space]) -> None:
        self._space = space
        self._own = space._search_parts()[1]
        self._shared = [SharedSpace(each) for each in shared]

    def recall(
        self, request: Request, audience: Audience = OWNER, asker: Labels = Labels(), *, keyword_only: bool = False
    ) -> Recall:
        found, elsewhere = [], set[str]()
        for shared in self._shared:
            with suppress(NotFoundError):
                named = set(request.filter.collection) & shared.collections if request.filter.collection else set()
                if named or not request.filter.collection:
                    found.append(shared.recall(_within(request, named), audience, asker, keyword_only))
                    elsewhere |= named
        # A name that no space knows stays, so that the caller is told of it.
        here = set(request.filter.collection) - (elsewhere and elsewhere - _collections(self._space))
        if here or not request.filter.collection:
            found.insert(0, self._own.recall(_within(request, here), audience, asker, keyword_only=keyword_only))
        return _joined(found, request.limit)

    def confident(self, query: str, clearance: Sensitivity, asker: Labels = Labels()) -> Search:
        own = self._own.confident(query, clearance, asker)
        others = [shared.confident(query, clearance, asker) for shared in self._shared]

        def search(wanted: Filter, limit: int, passed_over: Container[str]) -> Recall:
            found = [own(wanted, limit, passed_over)]
            for other in others if wanted.trusted_only else ():  # The search for what is written.
                with suppress(NotFoundError):
                    found.append(other(wanted, limit, passed_over))
            return _joined(found, limit)

        return search

    def show(self, passage_id: str, around: int, audience: Audience = OWNER, home: Project = Project()) -> Shown:
        try:
            return self._own.show(passage_id, around, audience, home)
        except NotFoundError:
            for shared in self._shared:
                with suppress(NotFoundError):
                    return shared.show(passage_id, around, audience)
            raise


class _Translated:
    def __init__(self, ids: Container[str], translate: Callable[[str], str]) -> None:
        self._ids, self._translate = ids, translate

    def __contains__(self, passage_id: object) -> bool:
        return self._translate(str(passage_id)) in self._ids


def _joined(parts: Sequence[Recall], limit: int) -> Recall:
    """Scores are relative to one search, but confidence is not. Each space's hits keep their order."""
    primary = list(islice(heapq.merge(*(each.primary for each in parts), key=lambda hit: -hit.confidence), limit))
    kept = {hit.id for hit in primary}
    hits = (*primary, *(hit for each in parts for hit in each.results if hit.supports in kept))
    timings: Counter[str] = Counter()
    for each in parts:
        timings.update(each.timings)
    return replace(
        parts[0],
        method="hybrid" if any(each.method == "hybrid" for each in parts) else "keyword",
        results=hits,
        summary=gaps.summary(primary),
        gaps=tuple(dict.fromkeys(_gaps(parts, hits))),
        withheld=sum(each.withheld for each in parts),
        timings={step: round(took, 2) for step, took in timings.items()},
        handles=tuple(handle for each in parts for handle in each.handles)[:MOST_HANDLES],
        _rarity={term: rarity for each in reversed(parts) for term, rarity in each._rarity.items()},
        _other_forms={term: forms for each in reversed(parts) for term, forms in each._other_forms.items()},
    )


def _gaps(parts: Sequence[Recall], hits: Sequence[Hit]) -> Iterator[str]:
    """What one space lacks, another may have."""
    nowhere = [gaps.words_found_nowhere(each.gaps) for each in parts]
    yield from gaps.naming_unknown([word for word in nowhere[0] if all(word in others for others in nowhere)])
    untrue = (gaps.FOUND_NOWHERE, *[gaps.ONLY_WEAK] * (not gaps.are_weak(hits)), *[NO_SUCH] * bool(hits))
    yield from (gap for each in parts for gap in each.gaps if not gap.startswith(untrue))


def _guest(audience: Audience) -> Audience:
    return Audience(min(audience.clearance, Sensitivity.PRIVATE), audience.reads_untrusted)


def _portable(wanted: Filter) -> Filter:
    """Without the rows and ids of the space that asks."""
    return replace(wanted, without=(), but_ids=(), given_in=None)


def _within(request: Request, names: set[str]) -> Request:
    return replace(request, filter=replace(request.filter, collection=tuple(sorted(names))))


def _collections(space: Space) -> set[str]:
    with space._catalog.read() as db:
        return {each.name for each in collections.every(db)}
