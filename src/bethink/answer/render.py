"""An answer as an agent reads it."""

from __future__ import annotations

from bethink.answer.response import Answer
from bethink.recall.render import header, one_line, quoted
from bethink.trust import Sensitivity


def render_answer(answer: Answer) -> str:
    """The text, then each cited passage's header over its quotes. No line of either can pass for a header."""
    labels = ["untrusted"] * answer.labels.untrusted + ["secret"] * (answer.labels.sensitivity is Sensitivity.SECRET)
    lines = [f"(This answer draws on {' and '.join(labels)} text.)"] if labels else []
    lines.append(quoted(answer.text))
    if answer.citations:
        lines += ["", "Sources:"]
    for citation in answer.citations:
        lines.append(f"{citation.marker} {header(citation.passage)}")
        lines += [f"“{one_line(quote)}”" for quote in citation.quotes]
    if answer.gaps:
        lines += ["", f"Gaps: {one_line(' '.join(answer.gaps))}"]
    return "\n".join(lines)
