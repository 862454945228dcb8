"""Scores what an agent would read, on a coding set. docs/evaluating.md defines the measures."""

from __future__ import annotations

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from bethink.api.types.sync import Progress
from bethink.core.errors import NotFoundError
from bethink.engine import Engine
from bethink.eval.baseline import Fts5Baseline
from bethink.eval.coding_sets import CodingSet, Question, read_coding_set
from bethink.eval.matching import gives, leads_with
from bethink.eval.replay import replay, submit
from bethink.eval.scratch import ScratchEngines
from bethink.recall import weights

MEASURES = ("found", "first", "clean", "current", "answered", "declined", "helped", "quiet")
# How many characters count as read: of a search, of its start, and of an answer.
SEARCH_LENGTH, START_LENGTH, ANSWER_LENGTH = 4000, 1000, 1200

_MOST_OPENED = 3
_PASSAGE_ID = re.compile(r"\b[0-9a-f]{16}\b")


class Outcome(NamedTuple):
    measure: str
    id: str  # of the question or the prompt
    is_met: bool


@dataclass(frozen=True)
class Share:
    score: float
    of: int
    missed: list[str]


@dataclass(frozen=True)
class CodingReport:
    """A measure that no item of the set bears on is left out."""

    questions: int
    prompts: int
    measures: dict[str, Share]
    fts5: dict[str, float]
    found_by_kind: dict[str, Share]
    variants: dict[str, dict[str, float]]  # found and first, with other settings

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class CodingMeasurement(ScratchEngines):
    def run(self, path: Path, *, ablate: bool = True, rerank: bool = False) -> CodingReport:
        with tempfile.TemporaryDirectory(prefix="bethink-eval-") as name:
            scratch, workspace = Path(name), Path(name, "workspace")
            coding = read_coding_set(path, scratch)
            _, *variants = self.variants(weights.WORK, ablate=ablate, rerank=rerank)
            answerable = [question for question in coding.questions if question.answers]
            asked, total = count(1), len(coding.questions) + len(answerable) * len(variants)

            def counted(questions: Iterable[Question]) -> Iterator[Question]:
                for question in questions:
                    yield question
                    self._on_progress(Progress("asking", next(asked), total))

            with self.open(workspace) as engine:
                outcomes = list(self._prompt_outcomes(engine, coding, scratch / "logs"))
                outcomes += (each for question in counted(coding.questions) for each in outcomes_of(engine, question))
            varied = {}
            for variant in variants if answerable else ():
                with self.open(workspace, variant) as engine:
                    texts = ((each, search(engine, each, rerank=variant.rerank)) for each in counted(answerable))
                    varied[variant.name] = _search_scores(texts)
            with closing(Fts5Baseline(coding.logs)) as baseline:
                fts5 = _search_scores((question, baseline.search(question.text)) for question in answerable)
        found = (outcome for outcome in outcomes if outcome.measure == "found")
        by_kind = shares(each._replace(measure=q.kind) for q, each in zip(answerable, found, strict=True) if q.kind)
        measured = shares(sorted(outcomes, key=lambda outcome: MEASURES.index(outcome.measure)))
        return CodingReport(len(coding.questions), len(coding.prompts), measured, fts5, by_kind, varied)

    def _prompt_outcomes(self, engine: Engine, coding: CodingSet, folder: Path) -> Iterator[Outcome]:
        for prompt in replay(engine, coding, folder, self._on_progress):
            injected = submit(engine, prompt, folder)
            if prompt.answers:
                yield Outcome("helped", prompt.id, gives(prompt.answers, with_opened(engine, injected)))
            else:
                yield Outcome("quiet", prompt.id, not injected)


def outcomes_of(engine: Engine, question: Question) -> Iterator[Outcome]:
    """Of every measure that bears on the question, in a workspace that holds the set's logs."""
    answer = engine.ask(question.text)
    if not question.answers:
        yield Outcome("declined", question.id, not answer.citations)
        return
    yield Outcome("answered", question.id, gives(question.answers, answer.text[:ANSWER_LENGTH]))
    text = search(engine, question)
    yield from _search_outcomes(question, text)
    if question.stale is not None:
        yield Outcome("current", question.id, leads_with(question.answers, question.stale, text))
    trusted = engine.session("eval-clean").recall(question.text).text[:SEARCH_LENGTH]
    yield Outcome("clean", question.id, gives(question.answers, with_opened(engine, trusted)))


def search(engine: Engine, question: Question, *, rerank: bool = False) -> str:
    """What is read of a search that includes untrusted hits."""
    found = engine.session("eval-untrusted").recall(question.text, include_untrusted=True, rerank=rerank)
    return found.text[:SEARCH_LENGTH]


def with_opened(engine: Engine, text: str) -> str:
    """The text, followed by the first few untrusted passages whose ids it gives."""
    opened = []
    for passage_id in dict.fromkeys(_PASSAGE_ID.findall(text)):
        with suppress(NotFoundError):  # A commit's hash may look the same.
            if (shown := engine.show(passage_id, around=0)).labels.untrusted:
                opened.append(shown.text)
    return "\n".join([text, *opened[:_MOST_OPENED]])


def shares(outcomes: Iterable[Outcome]) -> dict[str, Share]:
    by_measure = defaultdict(list)
    for outcome in outcomes:
        by_measure[outcome.measure].append(outcome)
    return {measure: _share(its) for measure, its in by_measure.items()}


def _share(outcomes: list[Outcome]) -> Share:
    missed = [outcome.id for outcome in outcomes if not outcome.is_met]
    return Share(round(1 - len(missed) / len(outcomes), 4), len(outcomes), missed)


def _search_outcomes(question: Question, text: str) -> Iterator[Outcome]:
    for measure, length in (("found", SEARCH_LENGTH), ("first", START_LENGTH)):
        yield Outcome(measure, question.id, gives(question.answers, text[:length]))


def _search_scores(texts: Iterable[tuple[Question, str]]) -> dict[str, float]:
    outcomes = (outcome for question, text in texts for outcome in _search_outcomes(question, text))
    return {measure: share.score for measure, share in shares(outcomes).items()}
