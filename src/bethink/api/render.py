"""The text that agents read. Every surface shows this, and no text within it can pass for a header."""

from __future__ import annotations

import json
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from bethink.core.kinds import traits_of
from bethink.core.roles import ROLES
from bethink.core.trust import Labels
from bethink.core.wording import NO_SUCH

if TYPE_CHECKING:
    from bethink.api.types.answer import Answer
    from bethink.api.types.notes import Note
    from bethink.api.types.recall import Handle, Hit, Recall

_LINE_BREAK = re.compile("\r\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_OUR_TAG = re.compile(r"<(?=\s*/?\s*bethink-memory)", re.IGNORECASE)
_HEADER_SEPARATORS = "·•∙⋅‧・⸱꞉᛫"
_HEADER_LIKE = re.compile(
    rf"^(?>.*?\[\s*+\d++\s*+\]).*(?:[{_HEADER_SEPARATORS}]|memory|identity)"
    rf"|(?:memory|identity)\S{{0,40}}\s*+[{_HEADER_SEPARATORS}]",
    re.IGNORECASE,
)
ALSO_SEARCHED = "Also searched, as a guess:"
_OUR_LINES = re.compile(
    r"\W*(?:Supplementary hits|Hit ids|Gaps:|no matches for|\d+ untrusted hits? left|\d+: id "
    r"|from another project: |history: (?:superseded|retired)|marked (?:wrong|abandoned) by the owner|Cut at \d"
    r"|imported from \S+\)|withheld: id |may be outdated: see |changed since: |(?:memory|user)\.md \(\d)",
    re.IGNORECASE,
)


def render_recall(found: Recall) -> str:
    """The primary hits, each under its header. What was withheld is told after the first, where no cut loses it."""
    first, *rest = _rendered(found.primary, 1) or [f'(no matches for "{one_line(found.query)}")']
    return "\n".join([first, *_withheld_lines(found), *rest])


def render_with_guesses(found: Recall) -> str:
    """Where no other gap is told, a guess at a word still is."""
    guesses = [f"Gaps: {one_line(gap)}" for gap in found.gaps if gap.startswith(ALSO_SEARCHED)]
    return "\n".join([render_recall(found), *guesses])


def _withheld_lines(found: Recall) -> list[str]:
    if not found.withheld:
        return []
    count = "1 untrusted hit" if found.withheld == 1 else f"{found.withheld} untrusted hits"
    note = f"({count} left out. include_untrusted, or opening one by its id, makes this session untrusted.)"
    return [note, *map(handle_line, found.handles)]


def handle_line(handle: Handle) -> str:
    request = f', after the owner said "{one_line(handle.request)}"' if handle.request else ""
    return f"(withheld: id {handle.id}, {handle.created_at.date()}{request})"


def render_for_tool(found: Recall) -> str:
    """What a search tool returns: the hits, those that support them, the ids to follow up with, and the gaps."""
    lines = [render_recall(found)]
    number_of = {hit.id: number for number, hit in enumerate(found.results, 1)}
    if extra := [hit for hit in found.results if hit.supplementary]:
        lines += ["", "Supplementary hits:", render_hits(extra, first=len(found.primary) + 1)]
    if found.results:
        lines += ["", "Hit ids:"]
    for hit in found.results:
        supports = f", supports {number_of[hit.supports]}" if hit.supports else ""
        facts = f"id {hit.id}, score {hit.score:.2f}, source {hit.source}, type {_name(hit.type)}{supports}"
        lines.append(f"{number_of[hit.id]}: {facts}")
    if gaps := _gaps_to_tell(found):
        lines += ["", gaps]
    return "\n".join(lines)


def _gaps_to_tell(found: Recall) -> str:
    """With no hit, only a filter that names nothing is worth a line."""
    gaps = [gap for gap in found.gaps if found.results or gap.startswith(NO_SUCH)]
    return f"Gaps: {one_line(' '.join(gaps))}" if gaps else ""


def render_compact(found: Recall) -> str:
    """For a tool that sends nothing beside its text. Signals come only where `explain` asked for them."""
    lines = [render_recall(found)]
    if not found.results:
        return "\n".join(filter(None, [*lines, _gaps_to_tell(found)]))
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


def render_answer(answer: Answer) -> str:
    """The text, then each cited passage's header over its quotes. No line of either can pass for a header."""
    labels = warnings(answer.labels)
    lines = [f"(This answer draws on {' and '.join(labels)} text.)"] if labels else []
    lines.append(quoted(answer.text))
    if answer.citations:
        lines += ["", "Sources:"]
    for citation in answer.citations:
        lines.append(f"{citation.marker} {header(citation.passage)}")
        lines += [f"({each})" for each in caveats(citation.passage, {})]
        lines += [f"“{one_line(quote)}”" for quote in citation.quotes]
    if answer.gaps:
        lines += ["", f"Gaps: {one_line(' '.join(answer.gaps))}"]
    return "\n".join(lines)


def warnings(labels: Labels) -> list[str]:
    return ["untrusted"] * labels.untrusted + ["secret"] * labels.is_secret


def render_entries(file: str, entries: Sequence[str], characters: int, limit: int) -> str:
    """An identity file, or nothing if it has no entry."""
    heading = f"{file} ({characters:,} of {limit:,} characters):"
    return "\n".join([heading, *(f"- {listed(entry)}" for entry in entries)]) if entries else ""


def render_notes(notes: Sequence[Note]) -> str:
    return "\n".join(map(note_line, notes)) or "(no notes)"


def note_line(note: Note, most_characters: int | None = None) -> str:
    """All on one line, so that no text can pass for another note."""
    facts = [f"id {note.id}", f"{note.created_at.date()}", *warnings(note.labels), *["pinned"] * note.pinned]
    facts += [f"only in {_name(note.only_in)}"] if note.only_in else []
    if note.status != "current":
        facts.append(note.status + (f" by {note.superseded_by}" if note.superseded_by else ""))
    text = one_line(note.text)
    is_cut = most_characters is not None and len(text) > most_characters
    return f"- {', '.join(facts)}: {text[:most_characters]}{'…' * is_cut}"


def listed(entry: str) -> str:
    """An entry as it stands after its bullet."""
    return quoted(entry).replace("\n", "\n  ")


def render_hits(hits: Sequence[Hit], first: int = 1) -> str:
    return "\n".join(_rendered(hits, first))


def _rendered(hits: Sequence[Hit], first: int) -> list[str]:
    names = {hit.id: f"hit {number}" for number, hit in enumerate(hits, first)}
    return [
        "\n".join([f"[{number}] {header(hit)}", *(f"({each})" for each in caveats(hit, names)), body(hit)])
        + (f"\n(may be outdated: see {names.get(later, f'id {later}')})" if (later := hit.outdated_by) else "")
        + (f"\n({changed_since(hit)})" if hit.changed_since else "")
        for number, hit in enumerate(hits, first)
    ]


def caveats(hit: Hit, names: Mapping[str, str]) -> list[str]:
    """Whose it is, and why it no longer holds. `names` has what the other hits are called, by their ids."""
    told = [f"from another project: {_name(hit.other_project)}"] if hit.other_project else []
    told += [f"imported from {_name(elsewhere)}"] if (elsewhere := hit.provenance.imported_from) else []
    if hit.status in ("wrong", "abandoned"):
        told.append(f"marked {hit.status} by the owner" + (f": {one_line(hit.reason)}" if hit.reason else ""))
    elif hit.status:
        later = hit.superseded_by
        told.append(f"history: {hit.status}" + (f" by {names.get(later, f'id {later}')}" if later else ""))
    return told


def changed_since(hit: Hit) -> str:
    files = (f"{os.path.basename(each.path)} on {each.changed_at.date()}" for each in hit.changed_since)
    return f"changed since: {', '.join(files)}"


def header(hit: Hit) -> str:
    return f"{hit.trust} · {origin(hit)} · {hit.labels.sensitivity}"


def origin(hit: Hit) -> str:
    where = hit.provenance
    session = _word(where.short_session or where.session or "")
    place = f", page {where.page}" if where.page else f", paragraph {where.paragraph}" if where.paragraph else ""
    part = f", {_name(where.part)}" if where.part else ""
    shared = f"shared space {_name(where.space)}, " if where.space else ""
    return shared + traits_of(hit.kind).wording.format(
        day=hit.created_at.date(),
        moment=f"{hit.created_at.date()} {hit.created_at:%H:%M} UTC",
        file=_name(where.path or ""),
        place=(f":{where.lines[0]}-{where.lines[1]}" if where.lines else place) + part,
        session=session,
        author="_owner" if session.lower() == "owner" else session or "owner",
        said=ROLES[where.role or "other"].wording or f"{_speaker(hit.who)} said",
    )


def body(hit: Hit) -> str:
    cut_after = hit.content_start + len(hit.content) < hit.content_length
    return quoted(("…" if hit.content_start else "") + hit.content + ("…" if cut_after else ""))


def quoted(text: str) -> str:
    """Text for the lines under a header. A line that resembles one of ours is marked as quoted, and defused."""
    lines = _LINE_BREAK.split(_OUR_TAG.sub("‹", _CONTROL.sub("\ufffd", text)))
    return "\n".join(f"> {_defused(line)}" if _resembles_ours(line) else line for line in lines)


def one_line(text: str) -> str:
    """Text for a place within a line of ours."""
    line = " ".join(_OUR_TAG.sub("‹", _CONTROL.sub("\ufffd", _LINE_BREAK.sub(" ", text))).split())
    return _defused(line) if _resembles_ours(line) else line


def _resembles_ours(line: str) -> bool:
    if not line.isascii():
        line = "".join(char for char in unicodedata.normalize("NFKC", line) if unicodedata.category(char) != "Cf")
    return bool(_HEADER_LIKE.search(line) or _OUR_LINES.match(line))


def _defused(text: str) -> str:
    return text.translate(
        str.maketrans(f"[]［］{_HEADER_SEPARATORS}\u0387", "()()" + "-" * (len(_HEADER_SEPARATORS) + 1))
    )


def _name(text: str) -> str:
    """A path or a type within a header: it cannot end its field."""
    return re.sub(f"[{_HEADER_SEPARATORS}\u0387]", "-", one_line(text))


def _word(text: str) -> str:
    """A session id within a header: it cannot bring a time or a speaker of its own."""
    return re.sub(r"[^\w.:/@+=-]", "_", text)[:120]


def _speaker(name: str | None) -> str:
    """Another person's name, which cannot be made to read as the owner or the assistant."""
    words = re.sub(r"[^\w .'@-]", "_", one_line(unicodedata.normalize("NFKC", name or "")))[:60] or "someone"
    return f'someone named "{words.replace(" ", "_")}"' if re.search("(?i)owner|assistant|said", words) else words
