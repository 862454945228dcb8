"""What one word, phrase or prefix of the query language means in one field. None: it analyses to nothing."""

from collections.abc import Sequence

from bethink.lexical._analyzer import IDENTIFIER_WEIGHT, Analyzer, Token, get_analyzer
from bethink.lexical._characters import MAX_FORM_LENGTH, fold, has_joint, unspaced_script
from bethink.lexical._kernel import scanning
from bethink.lexical._lexer import QueryToken, TokenKind
from bethink.lexical._query import Occur, PhraseQuery, PrefixQuery, Query, TermQuery, combine
from bethink.lexical._schema import KeywordField, TextField


def leaf_query(token: QueryToken, name: str, field: TextField | KeywordField) -> Query | None:
    if not token.text:
        return None
    if isinstance(field, KeywordField):
        return PrefixQuery(name, token.text) if token.kind is TokenKind.PREFIX else TermQuery(name, token.text)
    analyzer = get_analyzer(field.analyzer)
    if token.kind is TokenKind.PREFIX:
        return _prefix(name, analyzer, token.text)
    if token.kind is TokenKind.PHRASE:
        return _phrase(name, analyzer.marked_tokens(token.text))
    return _word(name, analyzer, token.text)


def _phrase(field: str, marked: Sequence[tuple[Token, bool]]) -> Query | None:
    by_position: dict[int, Token] = {}
    for token, primary in marked:
        # "C++" must not match "C", and in "to_be" only the whole is not a stop word.
        if primary or token.term.endswith(("++", "#")):
            by_position[token.position] = token
    tokens = list(by_position.values()) or [token for token, _ in marked if has_joint(token.term)][:1]
    if len(tokens) < 2:
        return TermQuery(field, tokens[0].term) if tokens else None
    return PhraseQuery(field, [t.term for t in tokens], [t.position - tokens[0].position for t in tokens])


def _word(field: str, analyzer: Analyzer, text: str) -> Query | None:
    terms = analyzer.terms(text)
    if len(terms) < 2:
        return TermQuery(field, terms[0]) if terms else None
    marked = analyzer.marked_tokens(text)
    extras = [token for token, primary in marked if not primary]
    words, unspaced = len(marked) - len(extras), any(map(unspaced_script, text))
    if unspaced and words > 1:  # This may be a whole sentence, whose words are neighbours like any others.
        return combine(Occur.SHOULD, [TermQuery(field, token.term) for token, _ in marked])
    # The words in their order match, however they are joined; the exact identifier scores on top.
    readings = [_phrase(field, marked)]
    if wholes := [token for token in extras if has_joint(token.term)]:
        exact = TermQuery(field, max(wholes, key=lambda token: token.end - token.start).term)
        readings = [exact] * IDENTIFIER_WEIGHT + readings if exact not in readings else readings
    elif unspaced:  # Inside a longer Chinese word, only words of two or three characters are indexed.
        pairs = [(token, True) for token in extras if len(token.term) == 2]
        readings.append(_phrase(field, pairs) if len(text) > 3 and len(pairs) > 1 else None)
    elif words == 1 and len(extras) > 1:
        readings.append(combine(Occur.MUST, [TermQuery(field, token.term) for token in extras]))
    return combine(Occur.SHOULD, filter(None, readings))


def _prefix(field: str, analyzer: Analyzer, text: str) -> Query | None:
    words = [(start, end) for start, end, _, primary in scanning.spans(text) if primary]
    whole = fold(text[words[0][0] :][:MAX_FORM_LENGTH]) if words else ""
    if not whole:
        return None
    if len(words) == 1:
        return PrefixQuery(field, whole)
    if any(map(unspaced_script, text)):
        return combine(
            Occur.SHOULD, [PrefixQuery(field, whole), *filter(None, [_phrase(field, analyzer.marked_tokens(text))])]
        )
    if has_joint(whole) and not whole.replace("-", "").isalpha():
        return PrefixQuery(field, whole)
    # Prose such as "well-kno*" has no whole term to begin.
    last_start, last_end = words[-1]
    last = fold(text[last_start:last_end])
    parts = [_phrase(field, analyzer.marked_tokens(text[:last_start])), PrefixQuery(field, last) if last else None]
    return combine(Occur.MUST, filter(None, parts))
