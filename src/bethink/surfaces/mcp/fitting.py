"""Keeps a result within what a client shows its model. Claude Code's limit is 25,000 tokens."""

from __future__ import annotations

import bisect
import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from bethink.api.listing import Listing
from bethink.api.types.recall import Recall, Shown
from bethink.recall.gaps import summary

MOST_BYTES = 48_000  # of the text, and of the JSON: ids and Chinese take about two bytes a token

_TOO_LONG = "left out, since the result would be too long"
_CUT = "Cut at 48,000 bytes: the rest would make the result too long."


class Reply(NamedTuple):
    text: str
    data: dict[str, Any]


def fitted(result: Any, worded: Callable[[Any], Reply], compact: bool) -> Reply:
    """The least important parts go first. If that is not enough, the reply is cut."""

    def is_too_long(reply: Reply) -> bool:
        return max(_size(reply.text), 0 if compact else _size(reply.data)) > MOST_BYTES

    def keeping(count: int) -> Reply:
        if isinstance(result, Recall):
            return worded(_best_hits(result, count))
        if isinstance(result, Shown):
            nearest = replace(result, before=result.before[-count:][:count], after=result.after[:count])
            return _telling(worded(nearest), f"Passages more than {count} away are {_TOO_LONG}.")
        reply = worded(Listing(result[:count], gaps=getattr(result, "gaps", ())))
        return _telling(reply, f"Cut at {count:,}: the other {len(result) - count:,} are {_TOO_LONG}.", truncated=True)

    reply = worded(result)
    if is_too_long(reply) and (counts := _counts(result)):
        fitting = bisect.bisect_left(counts, True, key=lambda count: is_too_long(keeping(count)))
        reply = keeping(counts[max(fitting - 1, 0)])
    if _size(reply.text) > MOST_BYTES:
        start = reply.text.encode(errors="replace")[: MOST_BYTES - 100].decode(errors="ignore")
        reply = Reply(f"{start}…\n({_CUT})", reply.data)
    longest = 16_000
    while not compact and _size(reply.data) > MOST_BYTES and longest >= 250:
        gaps = dict.fromkeys([*reply.data.get("gaps", ()), _CUT])
        reply = Reply(reply.text, _clipped(reply.data, longest) | {"gaps": list(gaps)})
        longest //= 2
    return reply


def _counts(result: object) -> range:
    """How many of its parts a shorter result may keep."""
    if isinstance(result, Recall):
        return range(1, len(result.primary))
    if isinstance(result, Shown):
        return range(max(len(result.before), len(result.after)))
    return range(1, len(result) if isinstance(result, list) else 0)


def _best_hits(found: Recall, count: int) -> Recall:
    best = found.primary[:count]
    ids = {hit.id for hit in best}
    gap = f"The weakest {len(found.primary) - count} of {len(found.primary)} hits are {_TOO_LONG}: narrow the search."
    results = (*best, *(hit for hit in found.results if hit.supports in ids))
    return replace(found, results=results, summary=summary(best), gaps=(*found.gaps, gap))


def _telling(reply: Reply, gap: str, **more: object) -> Reply:
    return Reply(f"{reply.text}\n({gap})", reply.data | more | {"gaps": [*reply.data.get("gaps", ()), gap]})


def _clipped(value: Any, longest: int) -> Any:
    """With shorter strings and lists. Every key stays, and so do the labels."""
    if isinstance(value, dict):
        return {key: _clipped(each, longest) for key, each in value.items()}
    if isinstance(value, list):
        return [_clipped(each, longest) for each in value[: longest // 50]]
    return f"{value[:longest]}…" if isinstance(value, str) and len(value) > longest else value


def _size(value: object) -> int:
    return len((value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)).encode(errors="replace"))
