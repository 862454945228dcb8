"""Take credentials out of text before it is stored, logged or embedded.

Secrets are known by their shape or by what introduces them, never by looking random alone: commit hashes and UUIDs
are what people search for. The time is linear in the text: RE2 runs the public rules, and ours are bounded or anchored.
"""

from __future__ import annotations

from collections.abc import Iterator

from bethink.core.redaction import assignments, places, public, shapes
from bethink.core.redaction.finders import REDACTED, Finders, Span

__all__ = ["REDACTED", "redact"]

_OURS = Finders([*shapes.FINDERS, *places.FINDERS, *assignments.FINDERS])


def redact(text: str) -> str:
    """`text` with each credential replaced by `[redacted]`."""
    kept, done = [], 0
    for start, end in sorted(_credentials(text)):
        if start >= done:
            kept += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*kept, text[done:]])


def _credentials(text: str) -> Iterator[Span]:
    lowered = text.encode(errors="replace").lower()
    yield from _OURS.spans(text, lowered)
    yield from public.spans(text, lowered)
