"""Workspaces made from judged sets, and what the ranker sees in them."""

import json
import random
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bethink import Engine
from bethink.config import RecallConfig
from bethink.core.trust import Sensitivity
from bethink.eval.sets import Corpus, JudgedQuestion
from bethink.lexical import get_analyzer
from bethink.recall.confidence import grounds_of
from bethink.recall.question import plain_question
from bethink.recall.ranking import gather
from bethink.recall.signals import signals_of
from bethink.recall.subject import subject_of
from bethink.store.tables import sources

PROMPTS = Path(__file__).with_name("unrelated_prompts.txt").read_text(encoding="utf-8").splitlines()  # model-written
NOW = 1_800_000_000  # later than every set, and the same in every run


class Sample(NamedTuple):
    """One question's candidates."""

    question: JudgedQuestion
    ids: np.ndarray  # of their documents or turns
    signals: dict
    grounds: dict

    @property
    def relevant(self):
        return np.isin(self.ids, list(self.question.grades))


class Workspace:
    def __init__(self, folder, corpus, embedder):
        self._corpus = corpus
        self._embedder = embedder
        self._engine = Engine.open(folder, embedder=embedder)
        self._engine.add(corpus.path)

    def samples(self, questions, *, vectors=True):
        """A sample for each question, or None if nothing was found."""
        indexes, _ = self._engine._search_parts()
        with indexes.view(Sensitivity.SECRET) as view:
            found = view.passages(np.flatnonzero(view.visible).tolist())
            files = sources.by_ids(view.db, list({passage.source_id for passage in found.values()}))
            ids = {
                row: p.ref or self._corpus.ids_by_file[Path(files[p.source_id].path).name] for row, p in found.items()
            }
            return [self._sample(view, ids, question, vectors) for question in questions]

    def _sample(self, view, ids, judged, vectors):
        question = question_of(judged.text, self._embedder if vectors else None)
        for evidence in gather(question, subject_of(question, view), view, RecallConfig())[1]:
            kept = evidence.pool.may_be_hit
            tables = signals_of(evidence), grounds_of(evidence, np.zeros(len(kept)))
            names = np.array([ids[row] for row in evidence.pool.rows[kept].tolist()])
            return Sample(judged, names, *({name: each[kept] for name, each in table.items()} for table in tables))
        return None


@cache
def question_of(text, embedder):
    question = plain_question(text, get_analyzer("english"), NOW)
    if embedder is None:
        return question
    reading, scale = embedder.read_query(text), embedder.cosine_scale()
    return replace(question, vector=reading.vector, reading=reading, cosine_scale=scale, embedder=embedder)


def turns_of(judged):
    return [json.loads(line) for line in (judged.folder / "sessions.jsonl").read_text(encoding="utf-8").splitlines()]


def small_corpus(judged, size, folder, generator: random.Random):
    """A few notes, each a turn or a document that answers a question, and the questions that they answer."""
    if judged.is_conversation:
        texts = {turn["id"]: f"{turn['speaker']}: {turn['text']}" for turn in turns_of(judged)}
    else:
        texts = dict(judged.documents())
    answerable = [question for question in judged.questions if question.grades.keys() <= texts.keys()]
    asked = generator.sample([q for q in answerable if len(q.grades) == 1 or not judged.is_conversation], size)
    ids = {f"{number}.md": generator.choice(sorted(question.grades)) for number, question in enumerate(asked)}
    folder.mkdir(parents=True, exist_ok=True)
    for name, item in ids.items():
        (folder / name).write_text(texts[item], encoding="utf-8")
    return Corpus(folder, ids), asked
