"""Measures how each passage of a pool bears on the question, on scales that do not depend on the other passages."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bethink.core.lazy import lazy_property
from bethink.core.vocabulary import EVERYDAY
from bethink.recall.candidates import Pool, WorkPool
from bethink.recall.dates import DAY
from bethink.recall.question import Question
from bethink.recall.subject import Subject
from bethink.recall.wording import ASKS_WHAT_WAS_SAID
from bethink.store.search.vector_codes import Mask
from bethink.store.tables import word_codes

Values = NDArray[np.floating]

_K1, _B = 1.2, 0.75
# What a word counts for with each step away. A subject is more often named before a passage than after it.
_FADE_BEFORE, _FADE_AFTER = 0.8, 0.6
_OTHER_SPEAKER = 0.6  # "What did Ann tell Bo" is mostly about Ann.
_ROLES_ASKED_FOR = {"owner": ("owner", "choice"), "assistant": ("assistant",)}
_SAME_WORD = 0.5  # about the closeness of one word in two different sentences
_OTHER_FORM = 0.5  # of one use of the word itself. Many uses come near to one.
_GUESS = 0.4
_QUOTED_SHARE = 0.5
_LEAST_SIMILARITY = 0.35
_WORD = re.compile(r"(\w+)(?:['’]s\b)?")
_AMBIGUOUS_NAMES = EVERYDAY  # Will, May


class Evidence:
    def __init__(self, question: Question, subject: Subject, pool: Pool) -> None:
        self.question = question
        self.subject = subject
        self.pool = pool
        self.frequencies = pool.frequencies.astype(np.float64)
        for place, term in enumerate(subject.terms):
            if term in question.forms:
                uses = pool.view.frequencies(question.forms[term], pool.rows).sum(axis=1)
                self.frequencies[:, place] += 2 * _OTHER_FORM * uses / (uses + 1)
        self.holds: Mask = self.frequencies > 0

    @lazy_property
    def term_weights(self) -> Values:
        """In a conversation, a speaker's name or a date is matched by who spoke and when, and is no topic."""
        subject = self.subject
        elsewhere = subject.in_date | subject.among(" ".join(self._named_speakers))
        return subject.rarity * ~elsewhere if self.pool.is_talk and not elsewhere.all() else subject.rarity

    @lazy_property
    def shares(self) -> Values:
        """Each term's share of the question."""
        return self.term_weights / (self.term_weights.sum() or 1)

    @lazy_property
    def words(self) -> Values:
        """BM25 over title and text together, where 1 is each term once in a passage of the pool's usual length."""
        counts, lengths = self.frequencies + _GUESS * self._guessed, self.pool.lengths
        damping = _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1))
        return weighed(counts * (_K1 + 1) / (counts + damping[:, None]), self.shares)

    @lazy_property
    def _guessed(self) -> Mask:
        """For each term, whether the passage has what it may have meant. That orders hits, but gives no confidence.

        If the question has telling words that are found as they are, it counts only together with one of those.
        """
        question, subject, pool = self.question, self.subject, self.pool
        guessed = np.zeros_like(self.holds)
        if not question.guesses:
            return guessed
        for guess in question.guesses:
            if guess.asked_term in subject.terms:
                guessed[:, subject.terms.index(guess.asked_term)] |= (
                    pool.view.frequencies([guess.term], pool.rows)[:, 0] > 0
                )
        is_found = np.array(
            [term in question.forms or pool.view.doc_freq(term) > 0 for term in subject.terms], np.bool_
        )
        if (exact := is_found & ~subject.everyday).any():
            guessed &= self.holds[:, exact].any(axis=1, keepdims=True)
        return guessed

    @lazy_property
    def holds_all(self) -> Mask:
        """Whether a passage has every term of the topic. Everyday words count only if there are no others."""
        topic = self.term_weights > 0
        telling = topic & ~self.subject.everyday
        return np.asarray(self.holds[:, telling if telling.any() else topic].all(axis=1))

    @lazy_property
    def holds_nearby(self) -> Values:
        """For each term, 1 in a passage that holds it, and less with each step from one. A fix is one step away."""
        nearby, fixes = self._faded(self.holds), np.flatnonzero(self.troubles >= 0)
        nearby[fixes] = np.maximum(nearby[fixes], self.holds[self.troubles[fixes]] * _FADE_BEFORE)
        return nearby

    @lazy_property
    def troubles(self) -> NDArray[np.intp]:
        """For a conclusion or a commit, the place of what it dealt with, if the question quotes that. Otherwise -1.

        That is a request, an error or an output earlier in its exchange.
        """
        pool = self.pool
        places = np.full(len(pool.rows), -1)
        if isinstance(pool, WorkPool):
            quoted = pool.has_role(("owner", "error", "output")) & (self.coverage >= _QUOTED_SHARE)
            latest = np.maximum.accumulate(np.where(quoted, np.arange(len(quoted)), -1))
            follows = (pool.exchanges[latest] == pool.exchanges) & (pool.concludes | pool.has_role(["commit"]))
            places[follows] = latest[follows]
        return places

    @lazy_property
    def coverage(self) -> Values:
        return weighed(self.holds, self.shares)

    @lazy_property
    def nearby_coverage(self) -> Values:
        return weighed(self.holds_nearby, self.shares)

    @lazy_property
    def closeness(self) -> Values:
        """For each term, the squared cosine of the passage's closest word. Without codes, whether it has the term."""
        question, pool = self.question, self.pool
        if not (pool.is_talk and question.reading and question.embedder):
            return self.holds.astype(np.float64)
        analyzer, terms = self.subject.analyzer, self.subject.terms
        word_of = {term: at for at, word in enumerate(question.reading.words) for term in analyzer.terms(word)}
        read = [place for place, term in enumerate(terms) if term in word_of and self.shares[place]]
        codes = pool.view.word_codes(pool.rows, question.embedder.fingerprint) if read else []
        if not any(codes):
            return self.holds.astype(np.float64)
        cosines = word_codes.best_cosines(codes, question.reading.states[[word_of[terms[place]] for place in read]])
        reliance = (self.reliance * np.array([bool(each) for each in codes]))[:, None]
        closeness = self.holds * _SAME_WORD
        closeness[:, read] = reliance * cosines.clip(min=0) ** 2 + (1 - reliance) * closeness[:, read]
        return closeness

    @lazy_property
    def nearby_closeness(self) -> Values:
        return weighed(self._faded(self.closeness), self.shares)

    def _faded(self, table: NDArray[Any]) -> Values:
        steps = range(-self.pool.radius, self.pool.radius + 1)
        fades = {step: (_FADE_BEFORE if step < 0 else _FADE_AFTER) ** abs(step) for step in steps}
        return self.pool.best_faded(table, fades)

    @lazy_property
    def identifiers(self) -> Values:
        """The share of the question that is identifiers which the passage spells exactly so."""
        shares = np.zeros(len(self.shares))
        for place, spanned in self.subject.identifiers.items():
            shares[place] = self.shares[spanned].sum() if self.shares[place] else 0
        return weighed(self.holds, shares).clip(max=1)

    @lazy_property
    def reliance(self) -> Values:
        """How far each passage's cosine can be trusted: not without a vector, nor in a language new to the model."""
        if self.question.vector is None:
            return np.zeros(len(self.pool.rows))
        return self.pool.view.has_vector(self.pool.rows) * float(self.question.familiarity)

    @lazy_property
    def cosines(self) -> Values:
        """A speaker's name would bring every greeting with that name close, so the question is read without it."""
        question = self.question
        names = {part for who in self._named_speakers for part in re.findall(r"\w+", who.casefold())}
        nameless = _WORD.sub(lambda word: "" if word[1].casefold() in names else word[0], question.text)
        is_other = nameless != question.text and _WORD.search(nameless)
        vector = question.reworded_vector(nameless) if is_other else question.vector
        return np.zeros(len(self.pool.rows)) if vector is None else weighed(self.pool.vectors, vector)

    @lazy_property
    def similarity(self) -> Values:
        """The cosine on a scale that is the same for all models: 0 for unrelated texts, 1 for a typical answer."""
        unrelated, related = self.question.cosine_scale
        return (self.cosines - unrelated) / (related - unrelated) * (self.reliance > 0)

    @lazy_property
    def nearby_similarity(self) -> Values:
        return self.pool.best_nearby(self.similarity)

    @property
    def is_related(self) -> Mask:
        """Whether anything ties a passage to the question. Some vectors are nearest even to gibberish."""
        is_talk = self.pool.is_talk
        alike = (self.nearby_similarity if is_talk else self.similarity) * self.reliance >= _LEAST_SIMILARITY
        shares_a_word = (self.holds_nearby if is_talk else self.holds).any(axis=1)
        return np.asarray(alike | shares_a_word | (self.date == 1))

    @lazy_property
    def speaker(self) -> Values:
        """Whether the question asks about the one who spoke."""
        named = {who: _OTHER_SPEAKER if place else 1.0 for place, who in enumerate(self._named_speakers)}
        if named:
            return np.array([named.get(each.who or "", 0) for each in self.pool.outlines], np.float64)
        if asked := ASKS_WHAT_WAS_SAID.search(self.question.text):
            return self.pool.has_role(_ROLES_ASKED_FOR[asked.lastgroup or ""]).astype(np.float64)
        return np.zeros(len(self.pool.rows))

    @lazy_property
    def date(self) -> Values:
        """1 within a time that the question names. It fades slowly after that, as people tell of things later."""
        times = self.pool.times
        fit = np.zeros(len(times))
        for start, end in self.subject.periods:
            days_off = np.maximum(start - times, 0) / DAY / 2 + np.maximum(times - end, 0) / DAY / 7
            fit = np.maximum(fit, np.where((start <= times) & (times < end), 1, 0.8 * np.exp(-days_off)))
        return fit

    @lazy_property
    def _named_speakers(self) -> list[str]:
        """In the order in which the question names them, by any part of their name."""
        places: dict[str, int] = {}
        for place, word in enumerate(re.findall(r"\w+", self.question.text)):
            if word.lower() not in _AMBIGUOUS_NAMES or (place and word.istitle() and len(word) > 2):
                places.setdefault(word.casefold(), place)
        first = {}
        for who in {each.who for each in self.pool.outlines if each.who and each.kind == "turn"}:
            if found := [places[part] for part in re.findall(r"\w+", who.casefold()) if part in places]:
                first[who] = min(found)
            elif not who.isascii() and who in self.question.text:  # Chinese has no spaces around a name.
                first[who] = len(places)
        return sorted(first, key=lambda who: (first[who], who))


def weighed(table: NDArray[Any], weights: Values) -> Values:
    """Unlike BLAS, einsum gives equal rows equal sums wherever they stand, and starts no threads."""
    return np.asarray(np.einsum("ij,j->i", table, weights), np.float64)
