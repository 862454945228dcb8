"""The signals that order one pool. Those of words and meaning are standardised over its candidates."""

from __future__ import annotations

import math

import numpy as np

from bethink.recall.evidence import Evidence, Values, weighed
from bethink.recall.wording import ASKS_WHEN, IS_A_QUESTION, QUESTION_MARK, TELLS_WHEN
from bethink.store.vector_codes import Mask

# A few candidates say little about the spread of scores, so it is taken as if this many more had the usual one.
_IMAGINED_CANDIDATES = 20
_USUAL_WORD_SPREAD = 0.12
_USUAL_MEANING_SPREAD = 0.18
_FEEDBACK_THREADS = 3
_TURNS_REPLIED_TO = 40
_FULL_TURN = 300  # characters; a longer turn is no likelier to say something


def signals_of(evidence: Evidence) -> dict[str, Values]:
    pool = evidence.pool
    words = _standardised(evidence.words, pool.may_be_hit, _USUAL_WORD_SPREAD)
    meaning = _meaning(evidence, words)
    signals = {
        "words": words,
        "nearby_words": _standardised(evidence.nearby_coverage, pool.may_be_hit, _USUAL_WORD_SPREAD),
        "meaning": meaning,
        "nearby_meaning": pool.best_nearby(meaning),
        # Whoever looks words up wants the passage that has them. Whoever asks wants the answer, which may not.
        "all_words": evidence.holds_all * float(not IS_A_QUESTION.search(evidence.question.text)),
        # Squared: a ticket that is asked for must come first, but one gene in a long claim is just a rare word.
        "identifier": evidence.identifiers**2,
        "date": evidence.date,
    }
    return signals | (_of_turns(evidence, words + meaning) if pool.is_talk else _of_documents(evidence, signals))


def _standardised(values: Values, among: Mask, usual_spread: float) -> Values:
    sample = values[among]
    if not len(sample):
        return np.zeros(len(values))
    variance = np.average([sample.var(), usual_spread**2], weights=[len(sample), _IMAGINED_CANDIDATES])
    return (values - float(sample.mean())) / math.sqrt(variance)


def _meaning(evidence: Evidence, words: Values) -> Values:
    """Where the cosine cannot be trusted, the words stand in for it, so that one set of weights serves every case."""
    reliance = evidence.reliance
    trusted = evidence.pool.may_be_hit & (reliance > 0)
    return reliance * _standardised(evidence.similarity, trusted, _USUAL_MEANING_SPREAD) + (1 - reliance) * words


def _of_turns(evidence: Evidence, match: Values) -> dict[str, Values]:
    pool = evidence.pool
    closest = np.flatnonzero(match >= max(np.sort(match)[-_TURNS_REPLIED_TO:][0], 0))
    may_tell_when = np.flatnonzero(pool.may_be_hit & bool(ASKS_WHEN.search(evidence.question.text)))
    return {
        "reply": pool.beside(match * pool.says(QUESTION_MARK, closest), -1),
        "speaker": evidence.speaker,
        "length": np.log(np.clip([each.length for each in pool.outlines], 10, _FULL_TURN) / _FULL_TURN),
        "tells_when": pool.says(TELLS_WHEN, may_tell_when).astype(np.float64),
    }


def _of_documents(evidence: Evidence, signals: dict[str, Values]) -> dict[str, Values]:
    """Passages like the best of the best few files are likely on the subject too."""
    pool, reliance = evidence.pool, evidence.reliance
    trusted = pool.may_be_hit & (reliance > 0)
    match = signals["words"] + signals["nearby_words"] + signals["meaning"] + signals["nearby_meaning"]
    order = np.flatnonzero(trusted)[np.argsort(-match[trusted], kind="stable")]
    leaders = order[np.sort(np.unique(pool.threads[order], return_index=True)[1])]
    if len(leaders) < _IMAGINED_CANDIDATES:  # Among so few, the best three need have nothing in common.
        return {"like_the_best": np.zeros(len(match))}
    unrelated, related = evidence.question.cosine_scale
    likeness = weighed(pool.vectors, pool.vectors[leaders[:_FEEDBACK_THREADS]].mean(axis=0)) / (related - unrelated)
    likeness = _standardised(likeness, trusted, _USUAL_MEANING_SPREAD)
    return {"like_the_best": reliance * likeness + (1 - reliance) * signals["words"]}
