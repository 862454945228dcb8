"""Finds bethink's own hits in a log, so that what a session was given can be traced to its sources."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from bethink import policy
from bethink.core.trust import UNLABELLED, Labels
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables.sessions import StoredLabelChange

_CAUSE = "was given labelled text by bethink"
_MOST_IDS = 1000
_ID = "([0-9a-f]{16})"
# After a header, in a tool's list or in JSON. The id in a handle is in none of these places.
_HIT_ID = re.compile(
    rf'id(?:(?<=· id)|(?<=00[bB]7 id)|(?<=\d: id)) {_ID}|id\\*": ?\\*"{_ID}\\*",[\s\\n]{{0,99}}"content'
)
_ID_LIST = re.compile(r"Hit ids: ((?:\d+ [0-9a-f]{16}(?: \(supports \d+\))?(?:, )?)+)")
_TAINTED_HEADER = re.compile(r"\[(\d{1,4})\] memory-tainted ")
_TAINTED_JSON = re.compile(r'"untrusted\\*": ?true')
# An answer may draw on passages that it does not name.
_ANSWER = re.compile(r'\(This answer draws on |"citations\\*":')


class Recalled(NamedTuple):
    labels: Labels
    ids: tuple[str, ...]
    untrusted_hits: int | None  # how many it shows at the least, or None if that cannot be told


def recalled_in(text: str) -> Iterator[Recalled]:
    labels = policy.labels_in_recalled_text(text)
    ids = [first or second for first, second in _HIT_ID.findall(text)]
    ids += [each for listed in _ID_LIST.findall(text) for each in re.findall(_ID, listed)]
    count: int | None = 0
    if labels.untrusted:
        # In JSON the response as a whole is marked too.
        shown = max(1, len(set(_TAINTED_HEADER.findall(text))), len(_TAINTED_JSON.findall(text)) - 1)
        count = None if _ANSWER.search(text) or len(ids) > _MOST_IDS else shown
    if ids or labels != UNLABELLED:
        yield Recalled(labels, tuple(dict.fromkeys(ids))[:_MOST_IDS], count)


def rises_by(db: Transaction, recalled: Recalled) -> list[StoredLabelChange]:
    """Unless every untrusted hit can be found, the source is also unknown."""
    found = tracing.of_passages(db, recalled.ids, _CAUSE)
    with_sources = sum(map(bool, found.values()))
    is_traced = len(found) == len(recalled.ids) and (recalled.untrusted_hits or with_sources + 1) <= with_sources
    labels = Labels(recalled.labels.sensitivity, recalled.labels.untrusted and not is_traced)
    return [StoredLabelChange(0, labels, _CAUSE), *(rise for rises in found.values() for rise in rises)]
