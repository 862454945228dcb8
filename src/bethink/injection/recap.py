"""A prompt such as "where were we?" names no subject. It gets how the latest conversations began and ended."""

from __future__ import annotations

import re
from collections.abc import Iterable

from bethink.core.vocabulary import EVERYDAY
from bethink.recall.dates import Dates
from bethink.store.search.recent_turns import Spoken

_WE = r"(?:we|i|you)"
_ASKS_TO_RESUME = re.compile(
    rf"\b(?:where (?:were|was) (?:we|i)|where (?:did|had) {_WE} (?:stop(?:ped)?|get to|end(?:ed)?|finish(?:ed)?)"
    r"|where (?:we|i) (?:were|was|stopped)|(?:leave|left) off|(?:we|i) (?:leave|left) (?:things|it)"
    r"|(?:catch|bring) me up(?: to speed)?"
    r"|what (?:were|was) (?:we|i) (?:last |just )?(?:doing|working on|up to|discussing|talking about))\b"
    r"|[说聊做讲]到哪(?:里|儿)?"
)
# Without a time these ask about the conversation in progress, which the agent has before it.
_ASKS_WHAT_HAPPENED = re.compile(
    rf"\b(?:what (?:did|were|was|have|had) {_WE}|what {_WE} (?:did|were|was)|what happened|recap|summar(?:y|i[sz]e))\b"
    r"|[做聊说]了什么"
)
_EARLIER_SESSION = re.compile(r"\b(?:last|previous|earlier) (?:time|session|conversation|chat)\b|\brecently\b|上次")
_NO_SUBJECT = re.compile(
    r"(?:|remind|pick|resume|carry|session|conversation|chat|project|morning|progress|change|left|exactly|anyway)"
    r"(?:s|d|ed|ing)?"
)
_LONGEST_PROMPT = 300
_SHORTEST_TELLING_TURN = 25  # "ok, thanks" says nothing of the work


def asks_for_recap(prompt: str, dates: Dates) -> bool:
    if len(prompt) > _LONGEST_PROMPT:
        return False
    text = " ".join(prompt.lower().split())
    names_a_time = dates.periods or _EARLIER_SESSION.search(text)
    resumes = re.search(r"\b(?:continue|resume|pick up|carry on)\b", text)
    if not (_ASKS_TO_RESUME.search(text) or (names_a_time and (resumes or _ASKS_WHAT_HAPPENED.search(text)))):
        return False
    for pattern in (_ASKS_TO_RESUME, _ASKS_WHAT_HAPPENED, _EARLIER_SESSION):
        text = pattern.sub(" ", text)
    for word in sorted(dates.words.split(), key=len, reverse=True):
        text = text.replace(word, " ", 1)
    return all(map(_names_no_subject, re.findall(r"[一-鿿]|[^\W一-鿿]+", text.replace("我们", ""))))


def _names_no_subject(word: str) -> bool:
    return word in EVERYDAY or re.sub("(?:ed|ing)$", "", word) in EVERYDAY or bool(_NO_SUBJECT.fullmatch(word))


def landmarks(conversations: Iterable[list[Spoken]], count: int) -> list[str]:
    """The ids of each conversation's opening request and last reply, and of the latest one's last request."""
    chosen: list[str] = []
    for turns in conversations:
        asked, replied = (_telling(turns, role) for role in ("owner", "assistant"))
        wanted = list(dict.fromkeys([*asked[:1], *replied[-1:], *([] if chosen else asked[-1:])]))
        chosen += [turn.id for turn in turns if turn in wanted[: count - len(chosen)]]
        if len(chosen) == count:
            break
    return chosen


def _telling(turns: list[Spoken], role: str) -> list[Spoken]:
    spoken = [turn for turn in turns if turn.role == role]
    return [turn for turn in spoken if turn.length >= _SHORTEST_TELLING_TURN] or spoken
