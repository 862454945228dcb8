"""The one path from a request to a response."""

from __future__ import annotations

import logging
import math
import re
import time
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from bethink.api.types.recall import Hit, Method, Recall, Shown
from bethink.config import Config
from bethink.core import turns
from bethink.core.errors import InvalidRequestError, ModelError, NotFoundError
from bethink.core.projects import Project
from bethink.core.trust import OWNER, Audience, Labels, Sensitivity
from bethink.lexical import get_analyzer
from bethink.models import Embedder, Reranker, is_remote
from bethink.recall import gaps
from bethink.recall.citing import Citer
from bethink.recall.damaged import past_damage
from bethink.recall.graph import Graph
from bethink.recall.handles import MOST_HANDLES, handles_for
from bethink.recall.other_forms import with_other_forms
from bethink.recall.precedence import Found, in_order_of_precedence
from bethink.recall.question import Question, plain_question
from bethink.recall.ranking import Ranked, rank
from bethink.recall.request import MOST_HITS, Request
from bethink.recall.selection import Chosen, Selector
from bethink.recall.spelling import with_guesses
from bethink.recall.subject import Subject, subject_of
from bethink.recall.supplement import neighbours, supplements
from bethink.recall.syntax import syntax_question
from bethink.recall.unasked import may_be_given, worth_giving
from bethink.recall.weights import WORTH_SHOWING
from bethink.store.search.filters import Filter, with_projects
from bethink.store.search.indexes import Indexes
from bethink.store.search.known_names import about_unknown_names
from bethink.store.search.vector_codes import unit_length
from bethink.store.search.view import View
from bethink.store.tables import collections, passages

log = logging.getLogger(__name__)

_MOST_LINES_OF_WORK = 3  # Conclusions are long, and one that is cut short tells little.
_CANDIDATES_FOR_A_LINE = 8  # Ranking time grows with them, and a confident hit is seldom far down both searches.
_SEARCHES_PAST_COPIES = 10
_LEAST_BY_MEANING = 0.005  # A lower confidence is shown as 0%.


@dataclass
class _Notes:
    """What the steps of one recall have to tell its caller."""

    gaps: list[str] = field(default_factory=list)
    timings: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.timings[step] = round(self.timings.get(step, 0) + (time.perf_counter() - start) * 1000, 2)


class Recaller:
    def __init__(
        self,
        indexes: Indexes,
        config: Config,
        embedder: Embedder | None,
        reranker: Reranker,
        *,
        machine: str,
        chunker: str,
    ) -> None:
        self._indexes = indexes
        self._config = config
        self._embedder = embedder
        self._reranker = reranker
        self._machine = machine
        self._chunker = chunker
        self._analyzer = get_analyzer(config.index.analyzer)

    def recall(
        self, request: Request, audience: Audience = OWNER, asker: Labels = Labels(), *, keyword_only: bool = False
    ) -> Recall:
        """`asker` labels the question itself. A damaged passage is left out, and `gaps` says so."""

        def without(damaged: tuple[int, ...]) -> Recall:
            wanted = replace(request.filter, without=(*request.filter.without, *damaged))
            return self._recall(replace(request, filter=wanted), audience, asker, keyword_only)

        return past_damage(without)

    def _recall(self, request: Request, audience: Audience, asker: Labels, keyword_only: bool) -> Recall:
        notes = _Notes()
        with notes.timed("total"), self._indexes.view(audience.clearance) as view:
            if audience.is_owner:  # An agent is not told which collections exist.
                _check_collections(view, request.filter)
            question = _asked_by(asker, self._question(request, view))
            request = replace(request, filter=with_projects(view.db, request.filter))
            view = view.narrowed(request.filter, question.query if request.syntax else None)
            if not request.syntax:
                readable = view if audience.reads_untrusted else view.narrowed(replace(view.filter, trusted_only=True))
                question = with_guesses(question, readable, self._analyzer)
            if self._embedder and not keyword_only:
                with notes.timed("embed"):
                    question = self._with_vector(self._embedder, question, view, notes)
            with notes.timed("rank"):
                subject = subject_of(question, view)
                ranked, primary = self._best(request, question, subject, view, notes)
                untrusted = [each.passage for each in primary if each.passage.labels.untrusted]
                withheld = [
                    each for each in untrusted if not (audience.reads_untrusted or each.id in request.own_notes)
                ]
                if not (audience.reads_untrusted or request.filter.trusted_only):
                    trusted = replace(request.filter, trusted_only=True, but_ids=request.own_notes)
                    view = view.narrowed(trusted, view.constraint)
                if withheld:
                    ranked, primary = self._best(request, question, subject, view, notes)
            with notes.timed("cite"):
                hits = self._hits(request, question, view, ranked, primary, notes)
                handles = handles_for(view, withheld[:MOST_HANDLES])
                notes.gaps[:0] = () if hits else about_unknown_names(view.db, request.filter, audience)
        method: Method = "keyword" if question.vector is None else "hybrid"
        summary, told = gaps.summary(hits[: len(primary)]), tuple(dict.fromkeys(notes.gaps))
        found = Recall(
            request.query, method, hits, summary, told, len(withheld), notes.timings, handles, subject.telling
        )
        return replace(found, _other_forms=question.forms)

    def confident(
        self, query: str, clearance: Sensitivity, asker: Labels = Labels()
    ) -> Callable[[Filter, int, Container[str]], Recall]:
        """A search for hits that are worth showing unasked. It can be run with several filters, and embeds once.

        It takes a filter, a limit and the ids to pass over. Those are still ranked, or lesser hits would look better.
        Untrusted hits are never given, but the best may get a handle.
        """
        asked: list[Question] = []

        def search(wanted: Filter, limit: int, passed_over: Container[str]) -> Recall:
            with self._indexes.view(clearance) as view:
                view = view.narrowed(wanted)
                if not view.eligible.any():
                    return Recall(query, "keyword", (), "")
                if not asked:
                    plain = _asked_by(asker, self._plain_question(query, view))
                    asked.append(self._with_vector(self._embedder, plain, view, _Notes()) if self._embedder else plain)
                question, subject = asked[0], subject_of(asked[0], view)
                config = replace(self._config.recall, candidates=_CANDIDATES_FOR_A_LINE * limit)
                ranked = worth_giving(question, subject, view, rank(question, subject, view, config, only=may_be_given))
                found = view.passages([each.row for each in ranked])
                ranked = [each for each in ranked if found[each.row].id not in passed_over]
                withheld = [found[each.row] for each in ranked[:limit] if found[each.row].labels.untrusted]
                limit = min(limit, _MOST_LINES_OF_WORK) if ranked and ranked[0].sort == "work" else limit
                handles = [each for each in handles_for(view, withheld) if each.request]
                ranked = [each for each in ranked if not found[each.row].labels.untrusted]
                chosen = Selector(view, question, subject).choose(ranked, limit)
                citer = Citer(view, self._machine, self._analyzer, _term_weights(view, question))
                hits = citer.hits(chosen, whole=False, explain=False)
            method: Method = "keyword" if question.vector is None else "hybrid"
            return Recall(query, method, tuple(hits), gaps.summary(hits), handles=tuple(handles[:1]))

        def sound_search(wanted: Filter, limit: int, passed_over: Container[str]) -> Recall:
            return past_damage(
                lambda damaged: search(replace(wanted, without=(*wanted.without, *damaged)), limit, passed_over)
            )

        return sound_search

    def show(self, passage_id: str, around: int, audience: Audience = OWNER, home: Project = Project()) -> Shown:
        """A passage named by its id is shown even if untrusted. Untrusted neighbours come only with it."""
        if type(around) is not int or not 0 <= around <= MOST_HITS:
            raise InvalidRequestError(f"around must be a whole number from 0 to {MOST_HITS}, not {around!r}")
        with self._indexes.view(audience.clearance) as view:
            is_id = isinstance(passage_id, str) and re.fullmatch("[0-9a-f]{16}", passage_id)
            found = view.passages(list(passages.rows_by_id(view.db, [passage_id] if is_id else []).values()))
            if not found:
                raise NotFoundError(f"no passage has the id {passage_id!r:.80}: recall again for current ids")
            (passage,) = found.values()
            view = view.narrowed(Filter(trusted_only=not (audience.reads_untrusted or passage.labels.untrusted)))
            offsets = dict(neighbours(view, passage, around))
            found |= view.passages(list(offsets))
            chosen = [Chosen(Ranked(row, 0.0, 0.0, "context"), each) for row, each in found.items()]
            hit, *others = Citer(view, self._machine, self._analyzer, {}, home).hits(chosen, whole=True, explain=False)
        others = [replace(other, supports=hit.id) for other in others]
        before = sum(offset < 0 for offset in offsets.values())
        return Shown(hit, tuple(others[:before]), tuple(others[before:]))

    def _question(self, request: Request, view: View) -> Question:
        if request.syntax:
            schema, depth = self._indexes.keyword.schema, self._config.limits.query_nesting
            return syntax_question(request.query, schema, view.keyword, self._analyzer, depth, time.time())
        return self._plain_question(request.query, view)

    def _plain_question(self, text: str, view: View) -> Question:
        return with_other_forms(plain_question(text, self._analyzer, time.time()), view, self._analyzer)

    def _with_vector(self, embedder: Embedder, question: Question, view: View, notes: _Notes) -> Question:
        if question.is_secret and is_remote(embedder):
            notes.gaps.append("Searched by keyword alone: this session is secret, and the embedder is remote.")
            return question
        notes.gaps += gaps.about_vectors(view, is_remote=is_remote(embedder))
        if not view.vector_counts[0] or not re.search(r"[^\W_]", question.text):
            return question
        try:
            with turns.aside():
                reading = getattr(embedder, "read_query", lambda _: None)(question.text)
                vector = np.asarray(reading.vector if reading else embedder.embed_query(question.text), np.float32)
            if vector.shape != (view.dimensions,) or not np.isfinite(vector).all():
                raise ModelError("the embedder no longer makes vectors like the stored ones: set embedder.revision")
            familiarity = getattr(embedder, "familiarity", lambda _: 1.0)(question.text)
            scale = getattr(embedder, "cosine_scale", lambda: question.cosine_scale)()
        except ModelError as error:
            log.warning("recalling by keyword alone: %s", error)
            notes.gaps.append(f"Searched by keyword alone: {error}.")
            return question
        question = replace(question, vector=unit_length(vector), embedder=embedder, reading=reading)
        return replace(question, familiarity=familiarity, cosine_scale=scale)

    def _best(
        self, request: Request, question: Question, subject: Subject, view: View, notes: _Notes
    ) -> tuple[list[Ranked], list[Chosen]]:
        """All that was ranked, and the primary hits among it."""
        return in_order_of_precedence(
            partial(self._most_alike, request, question, subject, notes), view, request.home, request.limit
        )

    def _most_alike(self, request: Request, question: Question, subject: Subject, notes: _Notes, view: View) -> Found:
        config = self._config.recall
        config = replace(config, candidates=max(config.candidates, request.limit))
        for _ in range(_SEARCHES_PAST_COPIES):
            try:
                ranked = rank(question, subject, view, config, self._reranker if request.rerank else None)
            except ModelError as error:
                notes.gaps.append(f"Not reranked: {error}.")
                ranked = rank(question, subject, view, config)
            good_enough = [each for each in ranked if _scores_enough(each, request)]
            primary = Selector(view, question, subject).choose(_related(good_enough), request.limit)
            if len(primary) == request.limit or len(good_enough) < config.candidates:
                break
            # Copies of a few texts took the candidates' places.
            copies = passages.copies_of(view.db, [each.passage.row for each in primary])
            copies += [copy.row for each in primary for copy in each.copies if copy.kind != "document"]
            without = (*view.filter.without, *copies)
            view = view.narrowed(replace(view.filter, without=without), view.constraint)
        return ranked, primary

    def _hits(
        self,
        request: Request,
        question: Question,
        view: View,
        ranked: list[Ranked],
        chosen: list[Chosen],
        notes: _Notes,
    ) -> tuple[Hit, ...]:
        citer = Citer(view, self._machine, self._analyzer, _term_weights(view, question), request.home)
        how = {"whole": request.expand, "explain": request.explain}
        hits, primary = citer.hits(chosen, **how), {each.passage.row: each.passage for each in chosen}
        notes.gaps[:0] = [
            *gaps.unknown_words(question, self._analyzer, view),
            *gaps.about_guesses(question),
            *gaps.about_hits(hits, question),
        ]
        if any(
            each.kind in ("document", "text") and not each.was_cut_by(self._chunker) for each in citer.sources.values()
        ):
            notes.gaps.append("Some passages were cut with other chunk settings. `bethink sync` cuts them again.")
        graph = Graph(view, self._analyzer, question, citer.sources)
        folded = {copy.row for each in chosen for copy in each.copies}
        extra = supplements(view, graph, [*ranked, *(each.ranked for each in chosen)], primary, expand=request.expand)
        extra = [each for each in extra if each.is_neighbour or each.ranked.row not in folded]
        extra = [e for e in extra if _scores_enough(e.ranked, request) or (request.expand and e.is_neighbour)]
        found = view.passages([each.ranked.row for each in extra])
        extra_hits = citer.hits([Chosen(each.ranked, found[each.ranked.row]) for each in extra], **how)
        for hit, each in zip(extra_hits, extra, strict=True):
            explain = hit.explain and hit.explain | {"tie": each.reason}
            hits.append(replace(hit, supports=primary[each.supports].id, explain=explain))
        return tuple(hits)


def _asked_by(asker: Labels, question: Question) -> Question:
    return replace(question, is_secret=True) if asker.is_secret else question


def _check_collections(view: View, wanted: Filter) -> None:
    names = [each.name for each in collections.every(view.db)] if wanted.collection else []
    if unknown := set(wanted.collection) - set(names):
        raise NotFoundError(f"no collection is named {min(unknown)!r}: there is {', '.join(names) or 'none yet'}")


def _scores_enough(ranked: Ranked, request: Request) -> bool:
    return request.min_score is None or round(ranked.score, 4) >= request.min_score


def _related(ranked: list[Ranked]) -> list[Ranked]:
    """Some vector is always the nearest, however far it is. Where nothing is sure, even that is a lead."""
    if all(each.confidence < WORTH_SHOWING for each in ranked):
        return ranked
    return [each for each in ranked if each.source != "vector" or each.confidence >= _LEAST_BY_MEANING]


def _term_weights(view: View, question: Question) -> dict[str, float]:
    terms = [*question.terms, *chain(*question.forms.values()), *(each.term for each in question.guesses)]
    return {term: math.log(1 + view.keyword.doc_count / (1 + view.doc_freq_in("body", term))) for term in terms}
