"""What Cursor's transcripts and its editor's database have in common. One session may be in both."""

from __future__ import annotations

import re

from bethink.harnesses.cursor.tools import usual_form
from bethink.harnesses.logs import Values, fields
from bethink.harnesses.logs.events import Called, ContextAdded, Event, Said
from bethink.harnesses.logs.markup import opening_tag, prompt_events, split_elements, without_thinking

_QUERY = opening_tag("user_query")
_ADDED = opening_tag(r"timestamp [a-z]+(?:_[a-z]+)+")
_PATH = re.compile(r'\bpath="([^"\n]+)"')
_FROM_THE_WEB = re.compile(r"<(?:external_links|web_results|additional_docs)\b")
_TELLING = ("command", "url", "query", "pattern", "path")


def key_of(session: str, event: Event, counts: dict[str, int]) -> str:
    """A transcript has no ids, so a turn is known by what it says, and by how often that was said before."""
    if isinstance(event, Called):
        subject = next(filter(None, (fields.text(event.arguments.get(key)) for key in _TELLING)), "")
        mark = fields.digest(event.tool.replace("Write", "StrReplace"), subject)
    else:
        mark = fields.digest(f"{event.role} {event.text}" if isinstance(event, Said) else "")
    counts[mark] = counts.get(mark, 0) + 1
    return f"{session} {mark} {counts[mark]}"


def call_of(tool: str, arguments: Values) -> Called:
    return Called(*usual_form(tool, arguments))


def reply_in(text: str) -> list[Event]:
    words = without_thinking(text.replace("[REDACTED]", ""))
    return [Said("assistant", words)] if words else []


def events_of_prompt(text: str) -> list[Event]:
    """Cursor puts the typed words last, after what it attaches, which may itself hold a `user_query`."""
    text = text.strip()
    if text.endswith("</user_query>") and "<user_query>" in text:
        added, _, words = text.removesuffix("</user_query>").rpartition("<user_query>")
    else:
        words, elements = split_elements(text, _ADDED)
        queries = [each for each in elements if _QUERY.match(each)]
        added = "\n".join(each for each in elements if each not in queries)
        if queries:
            added, words = f"{added}\n{words}", queries[-1].partition(">")[2].removesuffix("</user_query>")
    outside = "was given a web page" if _FROM_THE_WEB.search(added) else ""
    return [*prompt_events(words), *([ContextAdded(added, tuple(_PATH.findall(added)), outside)] if added else [])]
