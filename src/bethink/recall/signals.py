"""The signals that order one pool. Those of words and meaning are standardised over its candidates."""

from __future__ import annotations

import math

import numpy as np

from bethink.recall.candidates import Pool, WorkPool
from bethink.recall.evidence import Evidence, Values, weighed
from bethink.recall.wording import ASKS_WHEN, IS_A_QUESTION, QUESTION_MARK, TELLS_WHEN
from bethink.store.search.vector_codes import Mask

# A few candidates say little about the spread of scores, so it is taken as if this many more had the usual one.
_IMAGINED_CANDIDATES = 20
_USUAL_WORD_SPREAD = 0.12
_USUAL_MEANING_SPREAD = 0.18
_FEEDBACK_THREADS = 3
_TURNS_REPLIED_TO = 40
_FULL_TURN = 300  # characters; a longer turn is no likelier to say something
_EPISODE_SECONDS = 3600
_EPISODE_FOR_NOW = 0.4
_HOTTEST = 50
_ROLE_SIGNALS = {
    "owner": ("owner", "choice"),
    "commit": ("commit",),
    "report": ("report",),
    "call": ("call",),
    "output": ("output", "error"),
}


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
    if not pool.is_talk:
        return signals | _of_documents(evidence, signals)
    signals |= {
        "closest_words": _standardised(evidence.nearby_closeness, pool.may_be_hit, _USUAL_WORD_SPREAD),
        "speaker": evidence.speaker,
        "length": np.log(pool.column("length", np.int64).clip(10, _FULL_TURN) / _FULL_TURN),
    }
    if isinstance(pool, WorkPool):
        return signals | _of_work(evidence, pool, signals)
    return signals | _of_chat(evidence, words + meaning)


def _standardised(values: Values, among: Mask, usual_spread: float) -> Values:
    sample = values[among]
    if not len(sample):
        return np.zeros(len(values))
    mean = float(sample.sum()) / len(sample)
    squares = float(np.square(sample - mean).sum()) + _IMAGINED_CANDIDATES * usual_spread**2
    return (values - mean) / math.sqrt(squares / (len(sample) + _IMAGINED_CANDIDATES))


def _meaning(evidence: Evidence, words: Values) -> Values:
    """Where the cosine cannot be trusted, the words stand in for it, so that one set of weights serves every case."""
    reliance = evidence.reliance
    trusted = evidence.pool.may_be_hit & (reliance > 0)
    return reliance * _standardised(evidence.similarity, trusted, _USUAL_MEANING_SPREAD) + (1 - reliance) * words


def _of_chat(evidence: Evidence, match: Values) -> dict[str, Values]:
    pool = evidence.pool
    closest = np.flatnonzero(match >= max(np.sort(match)[-_TURNS_REPLIED_TO:][0], 0))
    may_tell_when = np.flatnonzero(pool.may_be_hit & bool(ASKS_WHEN.search(evidence.question.text)))
    return {
        "reply": pool.beside(match * pool.says(QUESTION_MARK, closest), -1),
        "tells_when": pool.says(TELLS_WHEN, may_tell_when).astype(np.float64),
    }


def _of_work(evidence: Evidence, pool: WorkPool, signals: dict[str, Values]) -> dict[str, Values]:
    is_fix = evidence.troubles >= 0
    is_about_now = not evidence.question.is_about_the_past
    match = signals["closest_words"] + signals["meaning"] / 2
    heat = np.exp(np.minimum(match - match[pool.may_be_hit].max(), 0)) * pool.may_be_hit
    exchange = _standardised(
        weighed(pool.in_exchange(evidence.holds), evidence.shares), pool.may_be_hit, _USUAL_WORD_SPREAD
    )
    return {
        **{name: pool.has_role(roles).astype(np.float64) for name, roles in _ROLE_SIGNALS.items()},
        # Calls name a file again and again. They come first only if little else is asked for.
        "identifier": signals["identifier"] ** 2,
        "opening": pool.opens_turn.astype(np.float64),
        "conclusion": pool.concludes.astype(np.float64),
        "exchange": exchange * pool.concludes,
        "fix": evidence.coverage[evidence.troubles] ** 2 * is_fix,
        # Whoever pastes an error wants its fix as much as the error.
        "all_words": np.maximum(signals["all_words"], signals["all_words"][evidence.troubles] * is_fix),
        # The hour in which a subject was most discussed holds its reasons, but not always its present state.
        "episode": _heat_around(pool.times, heat) * (_EPISODE_FOR_NOW if is_about_now else 1),
        "latest": -_share_later(pool, np.sqrt(heat) * pool.is_prose) * is_about_now,
    }


def _heat_around(times: Values, heat: Values) -> Values:
    hottest = np.flatnonzero(heat >= np.sort(heat)[-_HOTTEST:][0])
    nearness = np.exp(-np.minimum(np.abs(times[:, None] - times[hottest]) / _EPISODE_SECONDS, 50))
    return np.asarray(np.log(0.01 + weighed(nearness, heat[hottest])))


def _share_later(pool: Pool, heat: Values) -> Values:
    """The share of the matching text that came after each passage. Untrusted text counts against no trusted text."""
    untrusted = pool.column("untrusted", np.bool_)
    order = np.argsort(pool.times, kind="stable")
    reached = np.searchsorted(pool.times[order], pool.times, side="right") - 1
    by_any, by_trusted = (np.cumsum(each[order]) for each in (heat, heat * ~untrusted))
    later = np.where(untrusted, by_any[-1] - by_any[reached], by_trusted[-1] - by_trusted[reached])
    return np.asarray(later / np.where(untrusted, by_any[-1], by_trusted[-1]).clip(min=1e-9))


def _of_documents(evidence: Evidence, signals: dict[str, Values]) -> dict[str, Values]:
    """Passages like the best of the best few files are likely on the subject too."""
    pool, reliance = evidence.pool, evidence.reliance
    trusted = pool.may_be_hit & (reliance > 0)
    match = signals["words"] + signals["nearby_words"] + signals["meaning"] + signals["nearby_meaning"]
    order = pool.newest_first(trusted)
    order = order[np.argsort(-match[order], kind="stable")]
    leaders = order[np.sort(np.unique(pool.threads[order], return_index=True)[1])]
    if len(leaders) < _IMAGINED_CANDIDATES:  # Among so few, the best three need have nothing in common.
        return {"like_the_best": np.zeros(len(match))}
    unrelated, related = evidence.question.cosine_scale
    likeness = weighed(pool.vectors, pool.vectors[leaders[:_FEEDBACK_THREADS]].mean(axis=0)) / (related - unrelated)
    likeness = _standardised(likeness, trusted, _USUAL_MEANING_SPREAD)
    return {"like_the_best": reliance * likeness + (1 - reliance) * signals["words"]}
