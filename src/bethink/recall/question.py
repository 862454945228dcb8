"""What is asked, in the forms that the indexes take."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bethink.core.errors import ModelError
from bethink.core.lazy import lazy_property
from bethink.core.vocabulary import FUNCTION_WORDS
from bethink.lexical import Analyzer, BooleanClause, BooleanQuery, Occur, Query, TermQuery
from bethink.models import Embedder
from bethink.models.cosines import USUAL_SCALE, CosineScale
from bethink.models.protocols import Reading
from bethink.recall.dates import dates_in
from bethink.recall.wording import ASKS_ABOUT_THE_PAST, ASKS_FOR_NOW
from bethink.store.search.keyword_index import TEXT_FIELDS
from bethink.store.search.vector_codes import Floats, unit_length

# French, Italian and Catalan articles, prepositions and pronouns, before the word that they lean on.
_ELIDED = re.compile(
    r"\b(?:[cdjlmnst]|(?:jus|lors|puis)?qu|un|(?:a|da|de|ne|su|que)ll|quest)['’](?=[aeiouyhà-ÿœ]\w)", re.IGNORECASE
)


class Guess(NamedTuple):
    """What may have been meant by a word that no passage has."""

    word: str  # as it was asked
    asked_term: str
    term: str
    spelt: str  # as a passage writes it


@dataclass(frozen=True)
class Question:
    text: str  # plain words, which the models read
    terms: tuple[str, ...]  # analysed, each once
    query: Query  # finds the keyword candidates
    now: float  # what "last week" is counted from
    vector: Floats | None = None  # unit length; None where no vectors take part
    is_secret: bool = False  # Then no remote model may read it.
    familiarity: float = 1.0  # how much of the text is in a language that the embedder knows
    cosine_scale: CosineScale = USUAL_SCALE
    embedder: Embedder | None = None  # that made the vector
    reading: Reading | None = None  # if the embedder reads word by word
    forms: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by term, those of its word's other forms
    guesses: tuple[Guess, ...] = ()

    @lazy_property
    def is_about_the_past(self) -> bool:
        names_the_past = ASKS_ABOUT_THE_PAST.search(self.text) or dates_in(self.text, self.now).periods
        return bool(names_the_past) and not ASKS_FOR_NOW.search(self.text)

    def reworded_vector(self, text: str) -> Floats | None:
        """The vector of another wording; failing that, of this one."""
        if self.embedder is None or self.vector is None:
            return self.vector
        try:
            vector = np.asarray(self.embedder.embed_query(text), np.float32)
        except ModelError:
            return self.vector
        return unit_length(vector) if vector.shape == self.vector.shape and np.isfinite(vector).all() else self.vector


def plain_question(text: str, analyzer: Analyzer, now: float) -> Question:
    """Any of the words may match, and none is an operator. Words such as "what" count only if there are no others."""
    tokens = analyzer.tokens(text)
    telling = [token for token in tokens if not _is_function_word(text[token.start : token.end], text.isupper())]
    elided = {found.start() for found in _ELIDED.finditer(text)}
    telling = [token for token in telling if token.start not in elided]
    terms = tuple(dict.fromkeys(token.term for token in telling or tokens))
    # Whole identifiers are repeated, so that passages with only their parts do not take up all the candidates' places.
    repeats = Counter(analyzer.query_terms(text)) - Counter(token.term for token in tokens)
    return Question(text, terms, any_of([*terms, *repeats.elements()]), now)


def any_of(terms: list[str]) -> BooleanQuery:
    return BooleanQuery(BooleanClause(Occur.SHOULD, TermQuery(name, term)) for name in TEXT_FIELDS for term in terms)


def also_matching(query: Query, terms: Iterable[str]) -> Query:
    """The query counts twice, so that passages with its own terms keep their places among the candidates."""
    if not (more := any_of(list(dict.fromkeys(terms))).clauses):
        return query
    own = query.clauses if isinstance(query, BooleanQuery) else (BooleanClause(Occur.SHOULD, query),)
    return BooleanQuery((*own, *own, *more))


def _is_function_word(word: str, shouted: bool) -> bool:
    is_acronym = len(word) > 1 and word.isupper() and not shouted  # WHO, US
    return word.lower() in FUNCTION_WORDS and not is_acronym
