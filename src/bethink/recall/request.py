"""A recall request, checked. Every surface passes its arguments through here unchanged."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from bethink.api.options import RecallOptions
from bethink.config import LimitsConfig
from bethink.core import metadata
from bethink.core.errors import InvalidRequestError, LimitError
from bethink.core.kinds import KINDS
from bethink.core.local_time import local_seconds
from bethink.core.projects import ALL, Project
from bethink.core.roles import ROLE_TITLES
from bethink.readers.decoding import storable
from bethink.recall.moments import period
from bethink.store.search.filters import Filter
from bethink.store.tables import added_texts
from bethink.workspace.paths import from_here, is_path

MOST_HITS = 100


@dataclass(frozen=True)
class Request:
    query: str
    limit: int = 10
    syntax: bool = False
    rerank: bool = False
    explain: bool = False
    expand: bool = False
    min_score: float | None = None
    filter: Filter = Filter()
    home: Project = field(default_factory=Project)  # the asker's project, whose hits come first
    own_notes: tuple[str, ...] = ()  # the ids of the asker's notes, which it is given although they are untrusted

    @classmethod
    def parse(cls, query: object, options: Mapping[str, Any], limits: LimitsConfig) -> Request:
        if unknown := options.keys() - RecallOptions.__optional_keys__ - {"limit"}:
            known = ", ".join(["limit", *RecallOptions.__annotations__])
            raise InvalidRequestError(f"unknown recall option {min(unknown)!r}: the options are {known}")
        given = _Options({name: value for name, value in options.items() if value is not None})
        limit = given.values.get("limit", cls.limit)
        if type(limit) is not int or not 1 <= limit <= MOST_HITS:
            raise InvalidRequestError(f"limit must be a whole number from 1 to {MOST_HITS}, not {limit!r}")
        flags: dict[str, Any] = {name: bool(given.flag(name)) for name in ("syntax", "rerank", "explain", "expand")}
        return cls(_query(query, limits), limit, min_score=given.number("min_score"), filter=_filter(given), **flags)


def _query(query: object, limits: LimitsConfig) -> str:
    if not isinstance(query, str):
        raise InvalidRequestError(f"the query must be text, not {type(query).__name__}")
    if len(query) > limits.query_characters:
        raise LimitError(
            f"the query has {len(query):,} characters, over the limit of {limits.query_characters:,}: "
            "shorten it or raise limits.query_characters"
        )
    if not query.strip():
        raise InvalidRequestError("the query is empty: say what to look for")
    return storable(query)  # Bytes of a command line that are not UTF-8 arrive as lone surrogates.


def _filter(given: _Options) -> Filter:
    wanted = Filter(
        collection=given.names("collection"),
        kind=given.names("kind"),
        type=given.names("type"),
        path=_places(given.names("path")),
        project=_projects(given.names("project")),
        who=_speakers(given.names("who")),
        tags=given.names("tags"),
        metadata=tuple(
            (name, tuple(map(added_texts.packed, values)))
            for name, values in metadata.checked(given.values.get("metadata", {}), as_filter=True).items()
        ),
        pinned=given.flag("pinned"),
        importance_min=given.number("importance_min"),
        since=given.moment("since", end=False),
        until=given.moment("until", end=True),
        trusted_only=bool(given.flag("trusted_only")),
    )
    if unknown := set(wanted.kind) - set(KINDS):
        raise InvalidRequestError(f"unknown kind {min(unknown)!r}: the kinds are {', '.join(KINDS)}")
    if wanted.since is not None and wanted.until is not None and wanted.since > wanted.until:
        raise InvalidRequestError("since is later than until, so nothing could match")
    return wanted


def _speakers(names: tuple[str, ...]) -> tuple[str, ...]:
    """The owner also answers by picking an option, and a typed answer says little without its question."""
    names += tuple(ROLE_TITLES[name] for name in map(str.lower, names) if name in ROLE_TITLES)
    return (*names, "choice") if "owner" in map(str.lower, names) else names


def _projects(names: tuple[str, ...]) -> tuple[str, ...]:
    return () if set(names) & set(ALL) else tuple(storable(name).rstrip(os.sep) for name in _places(names))


def _places(names: Iterable[str]) -> tuple[str, ...]:
    """Files are stored under their real paths, so a path through a link stands for its target too."""
    places = [from_here(os.path.expanduser(name)) if is_path(name) else name for name in names]
    real = [os.path.realpath(place) for place in places if os.path.isabs(place) and is_path(place)]
    return tuple(dict.fromkeys(places + real))


@dataclass(frozen=True)
class _Options:
    values: Mapping[str, Any]

    def flag(self, name: str) -> bool | None:
        value = self.values.get(name)
        if value is None or isinstance(value, bool):
            return value
        raise InvalidRequestError(f"{name} must be true or false, not {value!r}")

    def number(self, name: str) -> float | None:
        value = self.values.get(name)
        if value is None:
            return None
        if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
            raise InvalidRequestError(f"{name} must be a number, not {value!r}")
        return float(value)

    def names(self, name: str) -> tuple[str, ...]:
        value = self.values.get(name, ())
        many = value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]
        names = [os.fspath(each) if isinstance(each, os.PathLike) else each for each in many]
        if len(names) > MOST_HITS or not all(isinstance(each, str) and each for each in names):
            raise InvalidRequestError(f"{name} must be a name or a list of at most {MOST_HITS} names, not {value!r}")
        return tuple(names if name == "path" else map(storable, names))

    def moment(self, name: str, *, end: bool) -> float | None:
        if name not in self.values:
            return None
        try:
            first, days = period(self.values[name], datetime.now())
            if not (end and days):
                return local_seconds(first)
            last_second = first + timedelta(days=days, seconds=-1)
            return math.nextafter(local_seconds(last_second.replace(fold=1)) + 1, -math.inf)
        except (ValueError, TypeError, OverflowError):
            raise InvalidRequestError(
                f"{name} must be a date such as 2026-09-20, a time such as 2026-09-20T14:00Z, an age such as 7d, "
                f"or a word such as yesterday, not {self.values[name]!r}"
            ) from None
