"""A list that says what it leaves out."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice
from typing import TypeVar

from bethink.api.types.briefing import Briefing, FileHistory
from bethink.core.errors import InvalidRequestError

T = TypeVar("T")


class Listing(list[T]):
    def __init__(self, items: Iterable[T] = (), truncated: bool = False, gaps: Iterable[str] = ()) -> None:
        super().__init__(items)
        self.truncated = truncated  # whether a higher limit would give more
        self.gaps = tuple(gaps)


def first(items: Iterable[T], limit: int | None, gaps: Iterable[str] = ()) -> Listing[T]:
    if limit is None:
        return Listing(items, gaps=gaps)
    if type(limit) is not int or limit < 1:
        raise InvalidRequestError(f"limit must be a whole number of at least 1, not {limit!r:.80}")
    taken = list(islice(items, min(limit, 2**31) + 1))
    return Listing(taken[:limit], len(taken) > limit, gaps)


def notices(result: object) -> list[str]:
    """The lines that follow a result."""
    if isinstance(result, Briefing | FileHistory):
        return list(result.gaps)
    if not isinstance(result, Listing):
        return []
    return [
        *result.gaps,
        *[f"(Cut at {len(result):,}: there are more. Raise the limit to see them.)"] * result.truncated,
    ]
