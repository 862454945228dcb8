"""The query language, by recursive descent.

any     = all { ["OR"] all }
all     = unary { "AND" unary }
unary   = ("NOT" | "-") unary | [field ":"] primary
primary = word | phrase | prefix | "(" any ")"
"""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from bethink.core.errors import InvalidRequestError
from bethink.lexical._errors import QuerySyntaxError, SchemaError
from bethink.lexical._leaves import leaf_query
from bethink.lexical._lexer import QueryToken, TokenKind, lex
from bethink.lexical._query import BooleanClause, BooleanQuery, Occur, Query, combine
from bethink.lexical._schema import Schema, indexed_field

_ENDS = (TokenKind.RPAREN, TokenKind.EOF)
_LEAVES = (TokenKind.WORD, TokenKind.PHRASE, TokenKind.PREFIX)


class _Operand(NamedTuple):
    """What is wanted, or else what is excluded from the group around it."""

    query: Query | None = None
    excluded: tuple[Query, ...] = ()


def parse_query(text: str, schema: Schema, default_field: str | Sequence[str], *, max_depth: int = 64) -> Query:
    """Parse and analyse a query. With several default fields, a bare term matches in any of them."""
    fields = (default_field,) if isinstance(default_field, str) else tuple(default_field or ())
    if not fields:
        raise InvalidRequestError("a query needs at least one default field")
    try:
        for name in fields:
            indexed_field(schema, name)
        return _Parser(text, schema, max_depth).parse(fields)
    except SchemaError as error:
        raise QuerySyntaxError(f"the default field cannot be searched: {error}", 0, text) from None
    except RecursionError:
        raise QuerySyntaxError("the query's nesting is too deep to parse; flatten it", 0, text) from None


class _Parser:
    def __init__(self, source: str, schema: Schema, max_depth: int) -> None:
        self._source = source
        self._schema = schema
        self._max_depth = max_depth
        self._ahead = lex(source)[::-1]

    def parse(self, fields: Sequence[str]) -> Query:
        query, excluded = self._any(fields, 0)
        if self._ahead[-1].kind is TokenKind.RPAREN:
            self._fail("this ) closes nothing", self._ahead[-1])
        if query is None and not excluded:
            raise QuerySyntaxError("the query has no searchable term, only stop words or punctuation", 0, self._source)
        return query or BooleanQuery(BooleanClause(Occur.MUST_NOT, negated) for negated in excluded)

    def _fail(self, message: str, token: QueryToken) -> NoReturn:
        raise QuerySyntaxError(message, token.start, self._source) from None

    def _take(self, *kinds: TokenKind) -> QueryToken | None:
        return self._ahead.pop() if self._ahead[-1].kind in kinds else None

    def _deeper(self, depth: int, token: QueryToken) -> int:
        if depth >= self._max_depth:
            setting = "limits.query_nesting, or max_depth in the library"
            self._fail(f"the query is past the nesting limit of {self._max_depth} ({setting}); flatten it", token)
        return depth + 1

    def _any(self, fields: Sequence[str], depth: int) -> _Operand:
        operands = [self._all(fields, depth)]
        while self._ahead[-1].kind not in _ENDS:
            self._take(TokenKind.OR)
            operands.append(self._all(fields, depth))
        return _group(Occur.SHOULD, operands)

    def _all(self, fields: Sequence[str], depth: int) -> _Operand:
        operands = [self._unary(fields, depth)]
        while self._take(TokenKind.AND):
            operands.append(self._unary(fields, depth))
        return _group(Occur.MUST, operands)

    def _unary(self, fields: Sequence[str], depth: int) -> _Operand:
        if sign := self._take(TokenKind.NOT, TokenKind.MINUS):
            query, excluded = self._unary(fields, self._deeper(depth, sign))
            return _Operand(combine(Occur.SHOULD, excluded)) if excluded else _Operand(None, (query,) if query else ())
        if self._ahead[-1].kind is TokenKind.WORD and self._ahead[-2].kind is TokenKind.COLON:
            name, _ = self._ahead.pop(), self._ahead.pop()
            try:
                indexed_field(self._schema, name.text)
            except SchemaError as error:
                self._fail(str(error), name)
            fields = (name.text,)
        return self._primary(fields, depth)

    def _primary(self, fields: Sequence[str], depth: int) -> _Operand:
        if opening := self._take(TokenKind.LPAREN):
            group = self._any(fields, self._deeper(depth, opening))
            if not self._take(TokenKind.RPAREN):
                self._fail("expected ) to close the group", self._ahead[-1])
            return group
        token = self._ahead.pop()
        if token.kind not in _LEAVES:
            found = "the end of the query" if token.kind is TokenKind.EOF else repr(token.text)
            self._fail(f"expected a word, phrase or group but found {found}", token)
        leaves = [leaf for name in fields if (leaf := leaf_query(token, name, indexed_field(self._schema, name)))]
        return _Operand(combine(Occur.SHOULD, leaves) if leaves else None)


def _group(occur: Occur, operands: list[_Operand]) -> _Operand:
    if len(operands) == 1:
        return operands[0]
    clauses = []
    for query, excluded in operands:
        clauses += [BooleanClause(occur, query)] if query else [BooleanClause(Occur.MUST_NOT, q) for q in excluded]
    if all(clause.occur is Occur.MUST_NOT for clause in clauses):
        return _Operand(None, tuple(clause.query for clause in clauses))
    return _Operand(clauses[0].query if len(clauses) == 1 else BooleanQuery(clauses))
