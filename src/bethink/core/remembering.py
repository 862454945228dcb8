"""Finds "remember this: …" in a prompt. The hook and the log's reader must find the same, so both ask here."""

from __future__ import annotations

import re

from bethink.core.records import passage_id
from bethink.core.typed_words import typed_part, without_marked_text

_LONGEST = 20_000  # as of any note

_POLITE = (
    r"(?:(?:ok(?:ay)?|oh|and|but|also|btw|hey|now|so|please|pls|always|(?:can|could|will) you|i want you to"
    r"|yes|no|thanks|great|good|actually|just|important|one more thing)(?:[,:]| -)? ){0,4}"
)
_FOR_LATER = r"(?: for (?:later|next time|the future|future (?:reference|sessions))| from now on| going forward)"
_MARK = r"(?:\*{0,2} ?[:：;](?:\*\*(?= ))?| [-–—]+ )"
_ASKS = re.compile(
    rf"(?:^[ \t/]*(?:[-*] )?(?:\*\*)?|(?<=[.!?] )|(?:[,;] |(?<= )(?=and ))(?={_POLITE}remember this:)){_POLITE}(?:"
    rf"(?:remember|memori[sz]e|do(?:n['’]?t| not) forget)(?: this| that| the following)?"
    rf"{_FOR_LATER}?(?:,? please)?{_MARK}"
    rf"|remember this{_FOR_LATER}?[,.\n]"
    rf"|remember{_FOR_LATER}?(?P<bare> that(?! (?:time|day|one|when)\b)|,|(?= (?:we|i|our|my) )) ?"
    rf"|(?:(?:note|save this|keep (?:this )?in mind){_FOR_LATER}|make a note(?: of this)?|for future reference)"
    rf"(?:{_MARK}|,| that )"
    r"|请?记住[:：，]"
    r")\s*(?P<words>\S.*?)(?=\n[ \t]*\n|\Z)",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_ASKS_AFTERWARDS = re.compile(
    rf"(?P<words>[^\n?]{{10,300}}?[.!]?)(?:(?<=[.!])|,| -) "
    rf"{_POLITE}remember (?:this|that){_FOR_LATER}?(?:,? please)?[.!]?",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")
_HINT = re.compile("remember|memori|forget|note|future|later|next time|in mind|记住", re.IGNORECASE)


def to_remember(prompt: str, *, among_people: bool = False) -> list[str]:
    """The words that follow each request, to the end of their paragraph. Without a colon, to that of their sentence.

    People say "remember, …" to each other all the time, so among them only the plain forms count.
    """
    if not _HINT.search(prompt):
        return []
    text = without_marked_text(prompt)
    typed = typed_part(text)
    if afterwards := _ASKS_AFTERWARDS.fullmatch(typed):
        return [afterwards["words"]]
    found = []
    for request in _ASKS.finditer(text, 0, len(typed) + 2 * _LONGEST):
        words = request["words"].strip()
        if request["bare"] is not None:
            words = "" if among_people else _SENTENCE_END.split(words)[0]
            if words.endswith("?"):  # "Remember that bug?" asks something else.
                is_polite = re.search(r"(?:can|could|will) you", text[request.start() : request.start("words")], re.I)
                words = words[:-1] if is_polite else ""
        if request.start() < len(typed) and 0 < len(words) <= _LONGEST and any(map(str.isalnum, words)):
            found.append(words)
    return list(dict.fromkeys(found))


def remembered_id(harness: str, session: str, words: str) -> str:
    """The note's id, by which the hook and the log each know that the other has been there."""
    return passage_id("remembered", harness, session, words.split())
