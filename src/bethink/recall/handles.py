"""Names withheld hits, so that an agent can choose to open one. Nothing in a handle comes from untrusted text."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.api.types.recall import Handle
from bethink.core.records import Passage, to_datetime
from bethink.core.trust import Labels
from bethink.store.search.view import View

MOST_HANDLES = 3
_LONGEST_REQUEST = 90
_SHORTEST_TELLING_REQUEST = 25  # "yes, do it" says nothing of the work
_REQUESTS_TRIED = 3


def handles_for(view: View, withheld: Sequence[Passage]) -> tuple[Handle, ...]:
    return tuple(Handle(each.id, to_datetime(each.created_at), _request_before(view, each)) for each in withheld)


def _request_before(view: View, passage: Passage) -> str | None:
    """The owner's words that led to a turn, if they carry no label that handing them over would raise."""
    if passage.kind != "turn":
        return None
    requests = [each for each in view.requests_before(passage, _REQUESTS_TRIED) if each.labels | Labels() == Labels()]
    texts = [" ".join(each.text.split()) for each in requests]
    text = next((each for each in texts if len(each) >= _SHORTEST_TELLING_REQUEST), next(iter(texts), None))
    return text if text is None or len(text) <= _LONGEST_REQUEST else text[: _LONGEST_REQUEST - 1].rstrip() + "…"
