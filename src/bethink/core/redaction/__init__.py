"""Take credentials out of text before it is stored, logged or embedded.

Secrets are known by their shape or by what introduces them, never by looking random alone: commit hashes and UUIDs
are what people search for. The time is linear in the text: RE2 runs the public rules, and ours are bounded or anchored.
"""

from __future__ import annotations

from collections.abc import Iterator

from bethink.core.redaction import assignments, places, public, shapes
from bethink.core.redaction.finders import REDACTED, Finders, Span

__all__ = ["REDACTED", "credential_spans", "redact"]

_OURS = Finders([*shapes.FINDERS, *places.FINDERS, *assignments.FINDERS])


def redact(text: str) -> str:
    """`text` with each credential replaced by `[redacted]`."""
    kept, done = [], 0
    for start, end in credential_spans(text):
        kept += [text[done:start], REDACTED]
        done = end
    return "".join([*kept, text[done:]])


def credential_spans(text: str) -> list[Span]:
    """In order, with those that overlap joined."""
    spans: list[Span] = []
    for start, end in sorted(_credentials(text)):
        if spans and start < spans[-1][1]:
            spans[-1] = (spans[-1][0], max(spans[-1][1], end))
        else:
            spans.append((start, end))
    return spans


def _credentials(text: str) -> Iterator[Span]:
    lowered = text.encode(errors="replace").lower()
    yield from _OURS.spans(text, lowered)
    yield from public.spans(text, lowered)
