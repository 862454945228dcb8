"""The query tree: a closed set of immutable nodes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import pairwise

from bethink.core.errors import InvalidRequestError

_MAX_POSITION = (1 << 31) - 1


class Occur(Enum):
    MUST = "MUST"
    SHOULD = "SHOULD"
    MUST_NOT = "MUST_NOT"


class Query:
    """The base of the six kinds of query. No other can be defined."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        if cls.__module__ != __name__:
            raise TypeError("the set of query types is closed; combine the existing ones with BooleanQuery")

    def positive_terms(self) -> tuple[tuple[str, str], ...]:
        """The distinct (field, term) pairs outside negations, in order. A prefix has none until it is rewritten."""
        pairs: list[tuple[str, str]] = []
        for leaf in positive_leaves(self):
            terms = leaf.terms if isinstance(leaf, PhraseQuery) else (leaf.term,)
            pairs += [(leaf.field, term) for term in terms]
        return tuple(dict.fromkeys(pairs))


def _require_text(what: str, *values: object) -> None:
    for value in values:
        if not isinstance(value, str) or not value:
            raise InvalidRequestError(f"{what} must be non-empty strings, not {value!r}")


@dataclass(frozen=True, slots=True)
class TermQuery(Query):
    """Documents that hold a term, given as the field's analyzer gives it."""

    field: str
    term: str

    def __post_init__(self) -> None:
        _require_text("a query's field and term", self.field, self.term)


@dataclass(frozen=True, slots=True, init=False)
class PhraseQuery(Query):
    """Documents that hold the terms at the given distances; by default side by side."""

    field: str
    terms: tuple[str, ...]
    positions: tuple[int, ...]

    def __init__(self, field: str, terms: Iterable[str], positions: Iterable[int] | None = None) -> None:
        words = () if isinstance(terms, str) else tuple(terms)
        if not words:
            raise InvalidRequestError("a phrase needs a sequence of at least one term")
        _require_text("a phrase's field and terms", field, *words)
        places = tuple(range(len(words)) if positions is None else positions)
        if (
            len(places) != len(words)
            or not all(isinstance(place, int) and 0 <= place <= _MAX_POSITION for place in places)
            or any(left >= right for left, right in pairwise(places))
        ):
            raise InvalidRequestError("a phrase needs one position for each term, rising, and none negative")
        object.__setattr__(self, "field", field)
        object.__setattr__(self, "terms", words)
        object.__setattr__(self, "positions", places)


@dataclass(frozen=True, slots=True)
class PrefixQuery(Query):
    """Documents that hold a word which begins with the prefix."""

    field: str
    prefix: str

    def __post_init__(self) -> None:
        _require_text("a query's field and prefix", self.field, self.prefix)


@dataclass(frozen=True, slots=True)
class BooleanClause:
    occur: Occur
    query: Query

    def __post_init__(self) -> None:
        if not isinstance(self.occur, Occur) or not isinstance(self.query, Query):
            raise InvalidRequestError("a clause is an Occur and a query, as in BooleanClause(Occur.MUST, query)")


@dataclass(frozen=True, slots=True, init=False)
class BooleanQuery(Query):
    """Documents that match every MUST clause (or, if there is none, a SHOULD clause) and no MUST_NOT clause."""

    clauses: tuple[BooleanClause, ...]

    def __init__(self, clauses: Iterable[BooleanClause]) -> None:
        object.__setattr__(self, "clauses", tuple(clauses))
        if not all(isinstance(clause, BooleanClause) for clause in self.clauses):
            raise InvalidRequestError("a BooleanQuery takes BooleanClause objects")


@dataclass(frozen=True, slots=True)
class MatchAllQuery(Query):
    """Every document, with score 0."""


@dataclass(frozen=True, slots=True)
class MatchNoneQuery(Query):
    """No document."""


def combine(occur: Occur, queries: Iterable[Query]) -> Query:
    """The simplest query for all (MUST) or any (SHOULD) of the queries."""
    members = list(queries)
    if len(members) > 1:
        return BooleanQuery([BooleanClause(occur, query) for query in members])
    return members[0] if members else MatchNoneQuery()


def positive_leaves(query: Query) -> Iterator[TermQuery | PhraseQuery]:
    pending = [query]
    while pending:
        node = pending.pop()
        if isinstance(node, TermQuery | PhraseQuery):
            yield node
        elif isinstance(node, BooleanQuery):
            pending += [clause.query for clause in reversed(node.clauses) if clause.occur is not Occur.MUST_NOT]
