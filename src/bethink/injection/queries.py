"""What to search for. A long prompt is mostly pasted text, and a short one may leave its subject unsaid."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bethink.core.vocabulary import CHORE_WORDS, EVERYDAY_WORDS
from bethink.readers.decoding import storable
from bethink.recall.wording import ASKS_FOR_A_FACT, LOOKS_BACK, QUESTION_MARK

_LONGEST_TAKEN_WHOLE = 500
_LONGEST_SEARCHED = 1000
_LONGEST_PART = 300
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|(?<=[。？！])(?=.)")
_LONGEST_CONTEXT = 200
_MOST_OWN_WORDS = 2
_NO_SUBJECT = frozenset(f"{EVERYDAY_WORDS} {CHORE_WORDS}".split())
_POINTS_AT_SOMETHING = re.compile(r"\b(?:it|this|that|these|those|them|there|again|before|last time)\b", re.IGNORECASE)
_IN_THE_PAST = re.compile(r"\b(?:did|was|were|had|have we|why)\b", re.IGNORECASE)


def queries_for(prompt: str, limit: int) -> list[str]:
    """The prompt. Of a long one, also its opening and its close: a request stands before or after what was pasted."""
    prompt = storable(prompt).strip()
    if len(prompt) <= min(limit, _LONGEST_TAKEN_WHOLE):
        return [prompt] if prompt else []
    length = min(limit, _LONGEST_PART)
    first, last = prompt.partition("\n")[0], prompt.rpartition("\n")[2]
    if len(first) > length:
        first = _SENTENCE_END.split(first[:length])[0]
    if len(last) > length:
        last = _SENTENCE_END.split(last[-length:])[-1]
    return list(dict.fromkeys([prompt[: min(limit, _LONGEST_SEARCHED)], first.strip(), last.strip()]))


def leans_on_context(prompt: str) -> bool:
    """Whether it asks about the past of something that it does not name, as "how did we fix that before?" does."""
    asks = QUESTION_MARK.search(prompt) or ASKS_FOR_A_FACT.search(prompt) or "last time" in prompt.lower()
    leans = asks and _POINTS_AT_SOMETHING.search(prompt) and (_IN_THE_PAST.search(prompt) or LOOKS_BACK.search(prompt))
    return bool(leans) and len(_subject_words(prompt)) <= _MOST_OWN_WORDS


def with_context(prompt: str, recent: Sequence[str]) -> str | None:
    """The prompt after the latest of the session's turns that names a subject."""
    subject = next((text for text in recent if text != prompt and len(_subject_words(text)) >= 2), None)
    return subject and f"{subject[:_LONGEST_CONTEXT]}\n{prompt}"


def _subject_words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower())) - _NO_SUBJECT
