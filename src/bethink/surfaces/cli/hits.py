"""Hits as a person reads them in a terminal."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

from bethink.api.render import caveats, changed_since, origin, warnings
from bethink.api.types.recall import Hit, Provenance, Recall, Shown
from bethink.core.mail import is_mail
from bethink.surfaces.cli.terminal import BOLD, DIM, MATCH, PLACE, WARNING, file_link, safe, safe_line, styled, warn

_INDENT = "    "


def recall_lines(found: Recall) -> Iterator[str]:
    number_of = {hit.id: number for number, hit in enumerate(found.results, 1)}
    for hit in found.results:
        if hit.supports and number_of[hit.id] == len(found.primary) + 1:
            yield styled("Supplementary", BOLD) + "\n"
        how = f"score {hit.score:.2f} · confidence {hit.confidence:.2f} · {hit.source}"
        if hit.supports:
            how = f"{hit.source} for {number_of[hit.supports]}"
        yield from _hit_lines(f"{number_of[hit.id]}.", hit, how)
    yield found.summary
    for gap in found.gaps:
        warn(gap)


def shown_lines(shown: Shown) -> Iterator[str]:
    for hit in shown.hits:
        yield from _hit_lines("▶" if hit is shown.hit else "·", hit, hit.type)


def place(where: Provenance) -> str:
    """`path:line`, which editors and terminals open, with the last line after it."""
    path = where.path or ""
    text = _shortened(path)
    if where.lines:
        first, last = where.lines
        text += f":{first}" + (f"-{last}" if last > first else "")
    text = file_link(styled(safe_line(text), PLACE), path)
    text = f"shared space {safe_line(where.space)}, {text}" if where.space else text
    if where.part:
        return f"{text}, {safe_line(where.part)}"
    if where.page:
        return f"{text}, page {where.page}"
    return f"{text}, paragraph {where.paragraph}" if where.paragraph else text


def title(hit: Hit) -> str:
    """Where a hit is from, and what a reader should be warned of."""
    where = hit.provenance
    heading = where.heading if where.heading and where.heading not in (where.part or "") else ""
    sent = str(hit.created_at.astimezone().date()) if is_mail(where.path or "") else ""
    parts = [place(where), sent, safe_line(heading)] if hit.kind == "document" else [styled(origin(hit), PLACE)]
    doubts = (
        ["stale"] * hit.stale + ["may be outdated"] * bool(hit.outdated_by) + list(map(safe_line, caveats(hit, {})))
    )
    doubts += [changed_since(hit)] * bool(hit.changed_since)
    parts += [styled(word, WARNING) for word in warnings(hit.labels) + doubts]
    return " · ".join(filter(None, parts))


def _hit_lines(mark: str, hit: Hit, how: str) -> Iterator[str]:
    yield f"{styled(mark, BOLD)} {title(hit)}"
    lines = [*_highlighted(hit).split("\n"), *(f"also at {place(other)}" for other in hit.provenance.also)]
    lines += (
        styled(line, DIM) for line in (f"{hit.id} · {hit.created_at.date()} · {how}", *_signals(hit.explain or {}))
    )
    yield from (_INDENT + line if line else "" for line in [*lines, ""])


def _highlighted(hit: Hit) -> str:
    text, parts, done = safe(hit.content), [], 0
    for start, end in hit.highlights:
        parts += [text[done:start], styled(text[start:end], MATCH)]
        done = end
    cut_after = hit.content_start + len(text) < hit.content_length
    joined = ("…" if hit.content_start else "") + "".join(parts) + text[done:] + ("…" if cut_after else "")
    return re.sub(r"\n\s*\n", "\n", joined) if hit.truncated else joined


def _signals(explain: dict[str, Any]) -> Iterator[str]:
    def described(values: dict[str, Any]) -> str:
        shown = {name: f"{value:.3f}" if isinstance(value, float) else value for name, value in values.items()}
        return safe_line(", ".join(f"{name} {value}" for name, value in shown.items() if value is not None))

    if plain := {name: value for name, value in explain.items() if not isinstance(value, dict)}:
        yield described(plain)
    yield from (f"{name}: {described(value)}" for name, value in explain.items() if isinstance(value, dict))


def _shortened(path: str) -> str:
    try:
        return path.removeprefix(os.path.join(os.getcwd(), "")) if os.getcwd() != os.sep else path
    except OSError:
        return path
