"""Says what a response holds, and what its reader should not assume."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from bethink.api.render import ALSO_SEARCHED
from bethink.api.types.recall import Hit
from bethink.core.kinds import traits_of
from bethink.core.local_time import local_day
from bethink.core.wording import counted
from bethink.lexical import Analyzer
from bethink.recall.question import Question
from bethink.recall.weights import WORTH_SHOWING
from bethink.store.search.view import View

FOUND_NOWHERE, ONLY_WEAK = "Found nowhere: ", "Only weak matches: "
_MOST_WORDS_NAMED = 8


def summary(hits: Sequence[Hit]) -> str:
    if not hits:
        return "Nothing matched."
    origins = {(traits_of(hit.kind).thread or "memory", hit.provenance.session or hit.provenance.path) for hit in hits}
    places = Counter(noun for noun, _ in origins)
    parts = ["memory" if noun == "memory" else counted(count, noun) for noun, count in sorted(places.items())]
    first, last = (local_day(pick(hit.created_at for hit in hits)) for pick in (min, max))
    dated = first if first == last else f"{first} to {last}"
    return f"{counted(len(hits), 'passage')} from {' and '.join(parts)}, dated {dated}."


def unknown_words(question: Question, analyzer: Analyzer, view: View) -> Iterator[str]:
    """Names the question's words that no visible passage has. A compound counts as found if its parts are."""
    text, terms = question.text, question.terms
    unknown = {term for term in terms if term not in question.forms and not view.doc_freq(term)}
    tokens = [token for token in analyzer.tokens(text) if token.term in terms] if unknown else []
    found = [token for token in tokens if token.term not in unknown]
    known_at = {offset for token in found for offset in range(token.start, token.end)}
    spelt = [
        text[token.start : token.end]
        for token in tokens
        if token.term in unknown and known_at.isdisjoint(range(token.start, token.end))
    ]
    yield from naming_unknown([word for word in dict.fromkeys(spelt) if re.search(r"\w", word)])


def naming_unknown(words: Sequence[str]) -> Iterator[str]:
    if words:
        more = f" and {len(words) - _MOST_WORDS_NAMED} more" if len(words) > _MOST_WORDS_NAMED else ""
        yield FOUND_NOWHERE + ", ".join(f'"{word}"' for word in words[:_MOST_WORDS_NAMED]) + more + "."


def words_found_nowhere(told: Sequence[str]) -> list[str]:
    return [word for gap in told if gap.startswith(FOUND_NOWHERE) for word in re.findall('"([^"]+)"', gap)]


def are_weak(hits: Sequence[Hit]) -> bool:
    return bool(hits) and max(hit.confidence for hit in hits) < WORTH_SHOWING


def about_guesses(question: Question) -> Iterator[str]:
    if named := dict.fromkeys(f'"{each.spelt}" for "{each.word}"' for each in question.guesses):
        yield f"{ALSO_SEARCHED} {', '.join(named)}."


def about_hits(hits: Sequence[Hit], question: Question) -> Iterator[str]:
    if are_weak(hits):
        unless = ", unless a guess is right" * bool(question.guesses)
        yield f"{ONLY_WEAK}none of these is likely to answer the question{unless}."
    if stale := {hit.provenance.path for hit in hits if hit.stale and hit.kind == "document"}:
        yield f"Stale: {counted(len(stale), 'cited file')} changed or went after being read. Run `bethink sync`."


def about_vectors(view: View, *, is_remote: bool) -> Iterator[str]:
    present, missing = view.vector_counts
    if missing:
        yield (
            f"Vectors are still missing for {missing:,} of {counted(present + missing, 'passage')}, which only their "
            "words can find. `bethink sync` makes them, and fetches the model if need be."
            + " Secret passages get none, since the embedder is remote."
            * is_remote
        )
