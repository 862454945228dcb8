"""The one path from a question to an answer."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from bethink.answer import markers, prompt, reasoning
from bethink.answer.citations import citations
from bethink.answer.quoting import Quoter
from bethink.answer.sufficiency import holds_the_fact
from bethink.api.types.answer import Answer, AnswerEvent, AnswerFinished, AnswerStarted, AnswerText
from bethink.api.types.recall import Hit, Recall
from bethink.config import Config
from bethink.core.errors import ModelError
from bethink.core.records import embedded_text
from bethink.core.trust import Labels
from bethink.core.wording import counted
from bethink.lexical import get_analyzer
from bethink.models import Reranker, is_remote
from bethink.models.llm import LLM
from bethink.models.llm.protocol import CUT_OFF
from bethink.recall.other_forms import reading_as_asked
from bethink.recall.request import MOST_HITS, Request
from bethink.recall.weights import WORTH_SHOWING

# Bound to its caller: it applies the clearance, logs the recall and raises the session's label.
Recalling = Callable[[Request], Recall]

_DO_NOT_KNOW = "I don't know: nothing that I can recall answers this."
_WIDER_PAST_SECRETS = 4


class Answerer:
    """It writes nothing, so no answer comes back as memory."""

    def __init__(self, config: Config, llm: LLM | None, reranker: Reranker) -> None:
        self._config = config.answer
        self._limits = config.limits
        self._analyzer = get_analyzer(config.index.analyzer)
        self._llm = llm
        self._reranker = reranker

    def stream(
        self, question: str, options: Mapping[str, Any], recall: Recalling, asker: Labels
    ) -> Iterator[AnswerEvent]:
        """`asker` labels the question itself. Recalling and fitting are done, or have failed, when this returns."""
        given = {name: value for name, value in options.items() if value is not None}
        defaults = {"limit": self._config.passages, "rerank": True}
        request = Request.parse(question, defaults | given | {"expand": True}, self._limits)
        found = recall(request)
        if is_remote(self._reranker) and (asker.is_secret or any(hit.labels.is_secret for hit in found.primary)):
            request = replace(request, rerank=False)  # for the choice of quotations
        if self._llm is None:
            return self._quoted(request, found, "No language model is set")
        if not _confident(found.primary):
            return _not_known(found)
        hits, gaps = found.primary, _gaps(found)
        if is_remote(self._llm):
            if asker.is_secret:
                return self._quoted(request, found, "This session is secret and the model is not on this machine")
            if secrets := sum(hit.labels.is_secret for hit in hits):
                hits = _best_without_secrets(request, recall)
                gaps += (f"Left out, as the model is not on this machine: {counted(secrets, 'secret passage')}.",)
            if not _confident(hits):
                return self._quoted(request, found, "The passages are secret and the model is not on this machine")
        sent = prompt.fitting(request.query, hits, self._llm, self._config)
        if not _confident(sent):
            return self._quoted(request, found, "The best passage does not fit in the model's context")
        if dropped := len(hits) - len(sent):
            gaps += (f"Left out, to fit the model's context: {counted(dropped, 'passage')}.",)
        return self._written(self._llm, request.query, tuple(sent), gaps)

    def _quoted(self, request: Request, found: Recall, reason: str) -> Iterator[AnswerEvent]:
        analyzer = reading_as_asked(self._analyzer, found._other_forms)
        quoter = Quoter(request.query, analyzer, self._reranker if request.rerank else None)
        hits = found.primary
        scores = quoter.scores([embedded_text("", hit.who, hit.content) for hit in hits]) if hits else None
        if not holds_the_fact(request.query, hits, scores, found._rarity, analyzer):
            return _not_known(found)
        text, cited = quoter.answer(f"{reason}, so this quotes the best sentences:", hits)
        passages = tuple(citation.passage for citation in cited)
        return _at_once(Answer(request.query, "quotes", text, cited, passages, _gaps(found)))

    def _written(self, llm: LLM, question: str, sent: tuple[Hit, ...], gaps: tuple[str, ...]) -> Iterator[AnswerEvent]:
        yield AnswerStarted("model", sent)
        config, text = self._config, ""
        reply = llm.generate(
            prompt.messages(question, sent, config),
            max_tokens=config.max_new_tokens,
            temperature=config.temperature,
            top_p=config.top_p,
            seed=config.seed,
        )
        for piece in markers.checked(reasoning.streamed_answer(reply, config.model), len(sent)):
            text += piece
            yield AnswerText(piece)
        text = reasoning.after_reasoning(text)  # That of an unknown model shows for what it is only at its end.
        if not text.removesuffix(CUT_OFF):
            raise ModelError("the model gave no answer: if it reasons before it answers, raise answer.max_new_tokens")
        cited = citations(text, question, sent, self._analyzer)
        if not cited:
            gaps += ("The model cited no passage, so nothing vouches for its answer.",)
        yield AnswerFinished(Answer(question, "model", text, cited, sent, gaps))


def _at_once(answer: Answer) -> Iterator[AnswerEvent]:
    yield AnswerStarted(answer.method, answer.passages)
    yield AnswerText(answer.text)
    yield AnswerFinished(answer)


def _not_known(found: Recall) -> Iterator[AnswerEvent]:
    return _at_once(Answer(found.query, "none", _DO_NOT_KNOW, gaps=_gaps(found)))


def _confident(hits: Sequence[Hit]) -> list[Hit]:
    return [hit for hit in hits if hit.confidence >= WORTH_SHOWING]


def _best_without_secrets(request: Request, recall: Recalling) -> list[Hit]:
    wider = recall(replace(request, limit=min(MOST_HITS, request.limit * _WIDER_PAST_SECRETS)))
    return [hit for hit in wider.primary if not hit.labels.is_secret][: request.limit]


def _gaps(found: Recall) -> tuple[str, ...]:
    if not found.withheld:
        return found.gaps
    left_out = counted(found.withheld, "untrusted passage")
    return (*found.gaps, f"Left out: {left_out}. include_untrusted uses them, and makes this session untrusted.")
