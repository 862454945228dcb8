"""What recall and show return. `to_dict` gives the JSON of every surface, and `from_dict` reads it back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Literal

from bethink.records import Kind, iso_time
from bethink.roles import Role
from bethink.trust import Labels, strictest, trust_tag

FoundBy = Literal["keyword", "vector", "hybrid", "graph", "context"]
Method = Literal["hybrid", "keyword"]
Span = tuple[int, int]


@dataclass(frozen=True)
class Provenance:
    """Where a passage stands. What does not apply to its kind is None."""

    collection: str | None = None
    path: str | None = None
    lines: Span | None = None  # from 1, inclusive
    bytes: Span | None = None  # half-open
    page: int | None = None
    heading: str | None = None
    paragraph: int | None = None
    session: str | None = None
    short_session: str | None = field(default=None, kw_only=True)  # as a header shows it; every call takes it
    harness: str | None = None
    epoch: int | None = None
    record: int | None = None
    ref: str | None = None
    role: Role | None = None
    also: tuple[Provenance, ...] = ()  # other places with the same labels, and the same text or nearly so

    def to_dict(self) -> dict[str, Any]:
        spans = {"lines": self.lines and list(self.lines), "bytes": self.bytes and list(self.bytes)}
        return vars(self) | spans | {"also": [place.to_dict() for place in self.also]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Provenance:
        converted: dict[str, Any] = {name: data[name] and tuple(data[name]) for name in ("lines", "bytes")}
        converted["also"] = tuple(map(cls.from_dict, data["also"]))
        return cls(**_fields_in(cls, data) | converted)


@dataclass(frozen=True)
class Hit:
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

    @property
    def truncated(self) -> bool:
        return len(self.content) < self.content_length

    @property
    def supplementary(self) -> bool:
        return self.supports is not None

    @property
    def trust(self) -> str:
        return trust_tag(self.kind, self.labels)

    def to_dict(self) -> dict[str, Any]:
        data = vars(self) | {
            "highlights": [list(span) for span in self.highlights],
            "created_at": iso_time(self.created_at.timestamp()),
            "tags": list(self.tags),
            "truncated": self.truncated,
            "supplementary": self.supplementary,
            "trust": self.trust,
            **self.labels.to_dict(),
        }
        del data["labels"], data["provenance"], data["explain"]
        data["provenance"] = self.provenance.to_dict()
        return data if self.explain is None else data | {"explain": self.explain}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Hit:
        converted: dict[str, Any] = {
            "highlights": tuple((start, end) for start, end in data["highlights"]),
            "created_at": datetime.fromisoformat(data["created_at"]),
            "tags": tuple(data["tags"]),
            "labels": Labels.from_dict(data),
            "provenance": Provenance.from_dict(data["provenance"]),
        }
        return cls(**_fields_in(cls, data) | converted)


@dataclass(frozen=True)
class Handle:
    """An untrusted hit that was withheld. It taints nobody; `show` with its id does."""

    id: str
    created_at: datetime
    request: str | None = None  # the start of the owner's own words that led to it

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"created_at": iso_time(self.created_at.timestamp())}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Handle:
        return cls(data["id"], datetime.fromisoformat(data["created_at"]), data["request"])


@dataclass(frozen=True)
class Recall:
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

    @property
    def primary(self) -> list[Hit]:
        return [hit for hit in self.results if not hit.supplementary]

    @property
    def labels(self) -> Labels:
        return strictest((hit.labels for hit in self.results), at_least=Labels())

    @property
    def sources(self) -> list[dict[str, Any]]:
        """The hits' ids, by file or conversation, the best source first."""
        groups: dict[tuple[str | None, ...], dict[str, Any]] = {}
        for hit in self.results:
            where = hit.provenance
            session, harness = (where.session, where.harness) if hit.kind == "turn" else (None, None)
            source = {"path": where.path, "session": session, "harness": harness, "collection": where.collection}
            key = (session, harness) if session else (where.path,)
            groups.setdefault(key, source | {"hits": []})["hits"].append(hit.id)
        return list(groups.values())

    @property
    def text(self) -> str:
        """The hits as an agent reads them."""
        from bethink.recall.render import render_recall

        return render_recall(self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "method": self.method,
            **self.labels.to_dict(),
            "results": [hit.to_dict() for hit in self.results],
            "summary": self.summary,
            "sources": self.sources,
            "gaps": list(self.gaps),
            "handles": [handle.to_dict() for handle in self.handles],
            "meta": {
                "totalReturned": len(self.results),
                "hasSupplementary": any(hit.supplementary for hit in self.results),
                "noHits": not self.results,
                "untrustedWithheld": self.withheld,
                "timings": dict(self.timings),
            },
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Recall:
        hits, meta = tuple(map(Hit.from_dict, data["results"])), data["meta"]
        found = (data["query"], data["method"], hits, data["summary"], tuple(data["gaps"]))
        return cls(
            *found, meta["untrustedWithheld"], meta["timings"], tuple(map(Handle.from_dict, data.get("handles", ())))
        )


@dataclass(frozen=True)
class RecallEvent:
    """A complete response. `keyword` comes before any model is loaded; `final` is what `recall` returns."""

    stage: Literal["keyword", "final"]
    found: Recall


@dataclass(frozen=True)
class Shown:
    """One whole passage, between its neighbours in its file or conversation."""

    hit: Hit
    before: tuple[Hit, ...] = ()
    after: tuple[Hit, ...] = ()

    @property
    def hits(self) -> tuple[Hit, ...]:
        return (*self.before, self.hit, *self.after)

    @property
    def labels(self) -> Labels:
        return strictest((hit.labels for hit in self.hits), at_least=Labels())

    @property
    def text(self) -> str:
        """The passages as an agent reads them."""
        from bethink.recall.render import render_hits

        return render_hits(self.hits)

    def to_dict(self) -> dict[str, Any]:
        around = {"before": [hit.to_dict() for hit in self.before], "after": [hit.to_dict() for hit in self.after]}
        return self.hit.to_dict() | around

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Shown:
        before, after = (tuple(map(Hit.from_dict, data[side])) for side in ("before", "after"))
        return cls(Hit.from_dict(data), before, after)


def _fields_in(cls: type, data: Mapping[str, Any]) -> dict[str, Any]:
    return {each.name: data[each.name] for each in fields(cls) if each.name in data}
