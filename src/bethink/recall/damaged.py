"""One damaged passage must not fail every search that comes near it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from bethink.api.types.recall import Recall
from bethink.core.wording import counted
from bethink.store.tables.passages import DamagedPassagesError

_MOST_LEFT_OUT = 20


def past_damage(search: Callable[[tuple[int, ...]], Recall]) -> Recall:
    """`search` takes the rows that it is to leave out."""
    damaged = frozenset[int]()
    while True:
        try:
            found = search(tuple(sorted(damaged)))
        except DamagedPassagesError as error:
            if error.rows <= damaged or len(damaged) >= _MOST_LEFT_OUT:
                raise
            damaged |= error.rows
            continue
        gap = f"Left out: {counted(len(damaged), 'damaged passage')}. Run `bethink doctor --repair`."
        return replace(found, gaps=(gap, *found.gaps)) if damaged else found
