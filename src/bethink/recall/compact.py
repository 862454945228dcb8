"""A search's text for a tool that sends nothing beside it."""

from __future__ import annotations

import json

from bethink.recall.render import one_line, render_hits, render_recall
from bethink.recall.response import Recall


def render_compact(found: Recall) -> str:
    """The hits, those that support them, their ids and the gaps. Signals come only where `explain` asked for them."""
    lines = [render_recall(found)]
    if not found.results:
        return lines[0]
    primary = len(found.primary)
    if len(found.results) > primary:
        lines += ["Supplementary hits:", render_hits(found.results[primary:], first=primary + 1)]
    numbers = {hit.id: number for number, hit in enumerate(found.results, 1)}
    ids = (
        f"{numbers[hit.id]} {hit.id}" + (f" (supports {numbers[hit.supports]})" if hit.supports else "")
        for hit in found.results
    )
    lines.append(f"Hit ids: {', '.join(ids)}")
    lines += (
        f"{numbers[hit.id]}: id {hit.id}, signals {one_line(json.dumps(hit.explain))}"
        for hit in found.results
        if hit.explain
    )
    if found.gaps:
        lines.append(f"Gaps: {one_line(' '.join(found.gaps))}")
    return "\n".join(lines)
