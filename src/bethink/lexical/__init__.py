"""Exact BM25 search over immutable, checksummed segments. See docs/lexical.md."""

from bethink.core.errors import FormatVersionError
from bethink.lexical._analyzer import ANALYSIS_VERSION, Analyzer, Token, get_analyzer
from bethink.lexical._errors import (
    ClosedError,
    CloseError,
    CorruptIndexError,
    IndexExistsError,
    IndexLockedError,
    IndexNotFoundError,
    QuerySyntaxError,
    SchemaError,
    TooManyTermsError,
)
from bethink.lexical._hits import Hit, TopDocs
from bethink.lexical._index import Index
from bethink.lexical._kernel import kernel_name
from bethink.lexical._lexer import QueryToken, TokenKind, lex
from bethink.lexical._ownership import LifecycleDiagnostics
from bethink.lexical._parser import parse_query
from bethink.lexical._query import (
    BooleanClause,
    BooleanQuery,
    MatchAllQuery,
    MatchNoneQuery,
    Occur,
    PhraseQuery,
    PrefixQuery,
    Query,
    TermQuery,
)
from bethink.lexical._reader import IndexReader
from bethink.lexical._schema import KeywordField, NumberField, Schema, StoredField, TextField
from bethink.lexical._writer import IndexWriter

__all__ = [
    "ANALYSIS_VERSION",
    "Analyzer",
    "BooleanClause",
    "BooleanQuery",
    "CloseError",
    "ClosedError",
    "CorruptIndexError",
    "FormatVersionError",
    "Hit",
    "Index",
    "IndexExistsError",
    "IndexLockedError",
    "IndexNotFoundError",
    "IndexReader",
    "IndexWriter",
    "KeywordField",
    "LifecycleDiagnostics",
    "MatchAllQuery",
    "MatchNoneQuery",
    "NumberField",
    "Occur",
    "PhraseQuery",
    "PrefixQuery",
    "Query",
    "QuerySyntaxError",
    "QueryToken",
    "Schema",
    "SchemaError",
    "StoredField",
    "TermQuery",
    "TextField",
    "Token",
    "TokenKind",
    "TooManyTermsError",
    "TopDocs",
    "get_analyzer",
    "kernel_name",
    "lex",
    "parse_query",
]
