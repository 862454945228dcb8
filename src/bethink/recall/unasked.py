"""Which hits are worth giving to a prompt that did not ask for them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from bethink.core.records import Passage
from bethink.core.roles import TOOL_ROLES
from bethink.core.vocabulary import CHORE_WORDS
from bethink.lexical import Analyzer
from bethink.recall.confidence import chance, grounds_of, worth_injecting
from bethink.recall.evidence import Evidence
from bethink.recall.excerpt import sentence_spans
from bethink.recall.other_forms import reading_as_asked
from bethink.recall.question import Question
from bethink.recall.ranking import Ranked
from bethink.recall.subject import Subject, everyday_terms
from bethink.recall.wording import ASKS_FOR_A_FACT, IS_A_QUESTION, LOOKS_BACK, QUESTION_MARK
from bethink.store.search.view import View

_MOST_NEW_IN_A_REPEAT = 0.25
_USUAL_TERMS = 6  # No passage holds much of a prompt that has more, so less confidence is asked of work.
_LONG_HISTORY = 2000  # passages. In a shorter one, resemblance means more.
_FEWEST_TERMS_IN_A_CONCLUSION = 3  # "Done." tells nothing
_READ_FOR_NEED = 5  # hits
# The root of the rarity that a prompt must share with one passage of past work, and what lowers that bar.
_BAR, _IF_ASKING, _IF_FOR_A_FACT, _IF_LOOKING_BACK, _IF_ALL_NEW, _IF_NO_HISTORY = 2.0, 0.6, 0.55, 0.5, 0.75, 0.3
_A_REQUEST = re.compile(r"[?？]|\b(?:can|could|would) (?:you|we)\b", re.IGNORECASE)
_A_QUESTION_AGAIN = re.compile(r"[?？]|^\W*(?:please )?(?:find out|check|tell me|look up|explain|wh\w+|how)\b", re.I)
_A_CHOICE = re.compile(r"\b(?:because|rather than|instead|so that|since)\b", re.IGNORECASE)
_NARRATION = re.compile(r"(?:now |next,? |first,? )?(?:let me|let['’]s|I['’]ll|I will|I(?:['’]m| am) \w+ing)\b", re.I)


def may_be_given(evidence: Evidence) -> bool:
    """Whether any of a pool would reach its bar if it ranked first. If not, the pool need not be ranked."""
    pool, reliance = evidence.pool, evidence.reliance
    lead = chance(grounds_of(evidence, np.zeros(len(reliance))), reliance) / worth_injecting(reliance)
    return bool(
        (lead[pool.may_be_hit] >= (_share_asked_of_work(evidence.question) if pool.sort == "work" else 1)).any()
    )


def _share_asked_of_work(question: Question) -> float:
    return min(max(_USUAL_TERMS / (len(question.terms) or 1), 0.5), 1)


def worth_giving(question: Question, subject: Subject, view: View, ranked: Sequence[Ranked]) -> list[Ranked]:
    """`view` leaves out the rows that the session has before it already."""
    has_vector = view.has_vector(np.array([each.row for each in ranked], np.int64))
    bars = worth_injecting(has_vector * float(question.familiarity if question.vector is not None else 0))
    # Once a hit of past work has reached its bar, others of the same work need only half.
    is_work = np.array([each.sort == "work" for each in ranked], np.bool_)
    lead = np.array([each.confidence for each in ranked]) / bars
    if (lead[is_work] >= _share_asked_of_work(question)).any():
        lead[is_work] *= 2
    sure = [each for each, its_lead in zip(ranked, lead, strict=True) if its_lead >= 1]
    found = view.passages([each.row for each in sure])
    analyzer, rarity = subject.analyzer, subject.telling if sure else {}
    if not ASKS_FOR_A_FACT.search(question.text):
        chores = set(analyzer.terms(CHORE_WORDS))
        if rarity and chores >= rarity.keys():  # "Commit and push" needs nothing that was said before.
            sure = [each for each in sure if each.sort == "writing"]
        rarity = {term: value for term, value in rarity.items() if term not in chores}
    kept = [each for each in sure if _tells_something(found[each.row], each, question, analyzer)]
    work = [each for each in kept if each.sort == "work"][:_READ_FOR_NEED]
    best = [row for each in work for row in (each.row, each.matched_row)]
    if work and not _needs_past_work(question, subject, view, rarity, best):
        return [each for each in kept if each.sort != "work"]
    return kept


def _tells_something(passage: Passage, ranked: Ranked, question: Question, analyzer: Analyzer) -> bool:
    """A conclusion or a decision does. A request does not, nor word of what the assistant is about to do."""
    if passage.role in TOOL_ROLES:
        return False
    is_work, asked = ranked.sort == "work", set(question.terms)
    sentences = [passage.text[start:end].strip() for start, end in sentence_spans(passage.text)]
    if is_work and passage.role == "owner":
        sentences = [each for each in sentences if not _A_REQUEST.search(each)]
    elif is_work and passage.role == "assistant":
        sentences = [each for each in sentences if not _NARRATION.match(each) or _A_CHOICE.search(each)]
    terms = set(reading_as_asked(analyzer, question.forms).terms(" ".join(sentences))) - everyday_terms(analyzer)
    if terms.isdisjoint(asked):
        return not is_work or (passage.role != "owner" and len(terms) >= _FEWEST_TERMS_IN_A_CONCLUSION)
    # A statement that answers a question may differ from it by one word.
    may_answer = IS_A_QUESTION.search(question.text) and not _A_QUESTION_AGAIN.search(passage.text)
    return passage.role != "owner" or len(terms - asked) > (0 if may_answer else _MOST_NEW_IN_A_REPEAT * len(terms))


def _needs_past_work(
    question: Question, subject: Subject, view: View, rarity: Mapping[str, float], best: list[int]
) -> bool:
    """In a project every prompt resembles some earlier work, so resemblance is no reason to interrupt."""
    if not rarity:
        return False
    terms, weights = list(rarity), np.array(list(rarity.values()))

    def held(rows: Sequence[int]) -> np.ndarray:
        documents = view.documents(np.array(rows, np.int64))
        holds = view.keyword.frequencies("body", terms, documents) > 0
        for term in question.forms.keys() & terms:
            holds[terms.index(term)] |= view.keyword.frequencies("body", question.forms[term], documents).any(axis=0)
        return holds

    own = np.array([row for row in view.filter.without if row < len(view.visible) and view.visible[row]], np.int64)
    is_known = held(own[view.is_embedded(own)].tolist()).any(axis=1)
    bar = _BAR - _IF_ALL_NEW * weights[~is_known].sum() / weights.sum()
    bar -= _IF_ASKING * bool(QUESTION_MARK.search(question.text))
    bar -= _IF_FOR_A_FACT * bool(ASKS_FOR_A_FACT.search(question.text))
    bar -= _IF_LOOKING_BACK * bool(LOOKS_BACK.search(question.text) or subject.periods)
    bar -= _IF_NO_HISTORY * max(0, 1 - view.keyword.doc_count / _LONG_HISTORY)
    return bool(math.sqrt((weights @ held(best)).max()) >= bar)
