"""What recall and show return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, TypedDict

from bethink.api.codec import Result
from bethink.api.render import render_hits, render_with_guesses
from bethink.core.kinds import Kind
from bethink.core.roles import Role
from bethink.core.trust import Labels, TrustTag, strictest, trust_tag

FoundBy = Literal["keyword", "vector", "hybrid", "graph", "context"]
Method = Literal["hybrid", "keyword"]
Span = tuple[int, int]


@dataclass(frozen=True)
class Provenance(Result):
    """Where a passage stands. What does not apply to its kind is None."""

    collection: str | None = None
    path: str | None = None
    lines: Span | None = None  # from 1, inclusive
    bytes: Span | None = None  # half-open
    page: int | None = None
    heading: str | None = None
    paragraph: int | None = None
    part: str | None = field(default=None, kw_only=True)  # such as "slide 3", or the name of a definition
    session: str | None = None
    short_session: str | None = field(default=None, kw_only=True)  # as a header shows it; every call takes it
    harness: str | None = None
    epoch: int | None = None
    record: int | None = None
    ref: str | None = None
    role: Role | None = None
    also: tuple[Provenance, ...] = ()  # other places with the same labels, and the same text or nearly so
    space: str | None = field(default=None, kw_only=True)  # the shared space that holds it, if it is not the caller's
    imported_from: str | None = field(default=None, kw_only=True)  # the memory that it came from
    _keys = "... space? imported_from?"


@dataclass(frozen=True)
class ChangedFile(Result):
    path: str  # as the hit names it
    changed_at: datetime


@dataclass(frozen=True)
class Hit(Result):
    id: str
    content: str
    content_length: int  # of the whole passage
    content_start: int  # where `content` starts in it
    highlights: tuple[Span, ...]  # the question's words in `content`, as half-open character offsets
    score: float
    confidence: float
    source: FoundBy
    kind: Kind
    type: str
    created_at: datetime
    who: str | None
    project: str | None
    tags: tuple[str, ...]
    pinned: bool
    importance: float | None
    labels: Labels
    stale: bool
    provenance: Provenance
    supports: str | None = None  # the id of the primary hit that a supplementary one belongs to
    explain: dict[str, Any] | None = None
    outdated_by: str | None = None  # the id of a later passage that may overrule it
    only_in: str | None = None  # the project that a note, an entry or a document belongs to
    other_project: str | None = None  # for a session: the name of the hit's project, if that is not its own
    status: Literal["superseded", "retired", "wrong", "abandoned"] | None = None  # if it no longer holds
    superseded_by: str | None = None  # a note's id
    reason: str | None = None  # the owner's, for marking it wrong or abandoned
    changed_since: tuple[ChangedFile, ...] = ()  # the files that a turn or a note names, if they changed after it
    metadata: dict[str, Any] | None = None  # of a text that was added with some
    _keys = (
        "... truncated supplementary trust *labels provenance explain? "
        "only_in? other_project? status? superseded_by? reason? changed_since? metadata?"
    )

    @property
    def truncated(self) -> bool:
        return len(self.content) < self.content_length

    @property
    def supplementary(self) -> bool:
        return self.supports is not None

    @property
    def trust(self) -> TrustTag:
        return trust_tag(self.kind, self.labels)


@dataclass(frozen=True)
class Handle(Result):
    """An untrusted hit that was withheld. It taints nobody; `show` with its id does."""

    id: str
    created_at: datetime
    request: str | None = None  # the start of the owner's own words that led to it


class HitsOfOneSource(TypedDict):
    path: str | None
    session: str | None
    harness: str | None
    collection: str | None
    hits: list[str]


class _Meta(TypedDict):
    totalReturned: int
    hasSupplementary: bool
    noHits: bool
    untrustedWithheld: int
    timings: dict[str, float]


@dataclass(frozen=True)
class Recall(Result):
    """Primary hits come first, best first; supplementary ones follow."""

    query: str
    method: Method
    results: tuple[Hit, ...]
    summary: str
    gaps: tuple[str, ...] = ()
    withheld: int = 0  # untrusted hits that a clean session was not given
    timings: dict[str, float] = field(default_factory=dict, compare=False)  # milliseconds
    handles: tuple[Handle, ...] = ()  # for the best of the withheld hits
    _rarity: Mapping[str, float] = field(default_factory=dict, compare=False, repr=False)  # of its telling terms
    _other_forms: Mapping[str, tuple[str, ...]] = field(default_factory=dict, compare=False, repr=False)
    _keys = "query method *labels results summary sources gaps handles meta=_meta"

    @property
    def primary(self) -> list[Hit]:
        return [hit for hit in self.results if not hit.supplementary]

    @property
    def labels(self) -> Labels:
        return strictest((hit.labels for hit in self.results), at_least=Labels())

    @property
    def sources(self) -> list[HitsOfOneSource]:
        """The hits' ids, by file or conversation, the best source first."""
        groups: dict[tuple[str | None, ...], HitsOfOneSource] = {}
        for hit in self.results:
            where = hit.provenance
            session, harness = (where.session, where.harness) if hit.kind == "turn" else (None, None)
            source = HitsOfOneSource(
                path=where.path, session=session, harness=harness, collection=where.collection, hits=[]
            )
            key = (where.space, session, harness) if session else (where.space, where.path)
            groups.setdefault(key, source)["hits"].append(hit.id)
        return list(groups.values())

    @property
    def text(self) -> str:
        """The hits as an agent reads them."""
        return render_with_guesses(self)

    @property
    def _meta(self) -> _Meta:
        return _Meta(
            totalReturned=len(self.results),
            hasSupplementary=any(hit.supplementary for hit in self.results),
            noHits=not self.results,
            untrustedWithheld=self.withheld,
            timings=dict(self.timings),
        )

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Recall:
        meta = data["meta"]
        return super().from_dict({**data, "withheld": meta["untrustedWithheld"], "timings": meta["timings"]})


@dataclass(frozen=True)
class RecallEvent(Result):
    """A complete response. `keyword` comes before any model is loaded; `final` is what `recall` returns."""

    stage: Literal["keyword", "final"]
    found: Recall
    _event = "recalled"


@dataclass(frozen=True)
class Shown(Result):
    """One whole passage, between its neighbours in its file or conversation."""

    hit: Hit
    before: tuple[Hit, ...] = ()
    after: tuple[Hit, ...] = ()
    _keys = "*hit ..."

    @property
    def hits(self) -> tuple[Hit, ...]:
        return (*self.before, self.hit, *self.after)

    @property
    def labels(self) -> Labels:
        return strictest((hit.labels for hit in self.hits), at_least=Labels())

    @property
    def text(self) -> str:
        """The passages as an agent reads them."""
        return render_hits(self.hits)
