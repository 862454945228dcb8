"""Checks a query against the schema and replaces its prefixes by terms."""

from collections.abc import Iterator
from operator import is_not

from bethink.core.errors import InvalidRequestError, LimitError
from bethink.lexical._buffer import FORM_SEPARATOR
from bethink.lexical._characters import has_joint
from bethink.lexical._errors import TooManyTermsError
from bethink.lexical._query import (
    BooleanClause,
    BooleanQuery,
    Occur,
    PhraseQuery,
    PrefixQuery,
    Query,
    TermQuery,
    combine,
)
from bethink.lexical._schema import Schema, TextField, indexed_field
from bethink.lexical._snapshot import LiveSegment, Snapshot

MAX_TERMS = 1024
_MAX_TREE_DEPTH = 256  # The kernel recurses on the C stack.


def rewrite(query: Query, schema: Schema, snapshot: Snapshot, max_terms: int = MAX_TERMS, depth: int = 0) -> Query:
    if isinstance(query, (TermQuery, PhraseQuery)):
        indexed_field(schema, query.field)
    elif isinstance(query, PrefixQuery):
        return _expand(query, schema, snapshot, max_terms)
    elif isinstance(query, BooleanQuery):
        if depth >= _MAX_TREE_DEPTH:
            raise LimitError(f"the query nests more than {_MAX_TREE_DEPTH} boolean queries; flatten it")
        before = [clause.query for clause in query.clauses]
        after = [rewrite(child, schema, snapshot, max_terms, depth + 1) for child in before]
        if any(map(is_not, before, after)):
            return BooleanQuery(map(BooleanClause, [clause.occur for clause in query.clauses], after))
    elif not isinstance(query, Query):
        raise InvalidRequestError(f"expected a query object, not {type(query).__name__}; parse_query makes one")
    return query


def _expand(query: PrefixQuery, schema: Schema, snapshot: Snapshot, max_terms: int) -> Query:
    # An identifier that begins with a plain prefix is already found by its first word.
    words_only = isinstance(indexed_field(schema, query.field), TextField) and not has_joint(query.prefix)
    terms: set[str] = set()
    for part in snapshot.parts:
        for term in live_terms(part, query):
            if not (words_only and has_joint(term)):
                terms.add(term)
            if len(terms) > max_terms:
                raise TooManyTermsError(max_terms, query.prefix)
    return combine(Occur.SHOULD, [TermQuery(query.field, term) for term in sorted(terms - {""})])


def live_terms(part: LiveSegment, query: PrefixQuery) -> Iterator[str]:
    """Terms that begin with the prefix, and the stems of words that do."""
    forms = part.segment.forms.get(query.field)
    for dictionary in (part.segment.postings[query.field], forms):
        if dictionary is not None:
            for ordinal, term in dictionary.starting_with(query.prefix):
                if part.live is None or part.live[dictionary.documents(ordinal)[1]].any():
                    yield term.rpartition(FORM_SEPARATOR)[2] if dictionary is forms else term
