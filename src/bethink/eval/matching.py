"""Whether a text gives an answer. Letter case, spacing and Markdown's `*` and backticks make no difference."""

from __future__ import annotations

from collections.abc import Iterable

_WITHOUT_MARKUP = str.maketrans("", "", "*`")


def normalized(text: str) -> str:
    return " ".join(text.translate(_WITHOUT_MARKUP).casefold().split())


def first_offset(wordings: Iterable[str], text: str) -> int | None:
    """Where the earliest of them begins in the normalized text."""
    searched = normalized(text)
    offsets = [searched.find(normalized(wording)) for wording in wordings]
    return min((offset for offset in offsets if offset != -1), default=None)


def gives(answers: Iterable[str], text: str) -> bool:
    return first_offset(answers, text) is not None


def leads_with(answers: Iterable[str], stale: Iterable[str], text: str) -> bool:
    """Whether it gives an answer, and no stale one before that."""
    present, past = first_offset(answers, text), first_offset(stale, text)
    return present is not None and not (past is not None and past < present)
