"""Which words of a prompt the owner typed, as far as its text can tell."""

from __future__ import annotations

import re

# The tag of a turn that its log marks as sent by a program.
SCRIPTED = "scripted"

_LONGEST_TYPED = 2000
_LONGEST_LEAD_IN = 300

# Each runs to the end of the prompt if it is never closed.
_SET_APART = re.compile(
    r"<pasted[_-]\w+(?P<id>[^<>]{0,200})>.*?(?:</pasted[_-]\w+(?P=id)>|\Z)"
    r"|<(?P<tag>[a-z][\w-]{2,40})(?:\s[^<>]{0,200})?>(?=\n).*?(?:</(?P=tag)\b[^<>]{0,200}>|\Z)"
    r"|(?P<fence>`{3,}+|~{3,}+|\"{3}).*?(?:(?P=fence)|\Z)"
    r"|^[ \t]*>[^\n]*|\[Pasted [^\]\n]{0,60}\]",
    re.DOTALL | re.MULTILINE,
)
_PRINTED = re.compile(
    r"^[ \t]*(?:[❯➜$%•⏺] |\[[\w:. -]{2,40}\]|(?:error|fatal|warning|traceback)\b[:( ]|diff --git|@@ |//|/\*)"
    r"|^\w+(?:error|exception): |^[ \t]+at \S+ \("
    r"|\b\d\d:\d\d:\d\d\b|\b(?:high|medium|low)(?: severity|:)|^[ \t]*(?:from|subject): ",
    re.IGNORECASE | re.MULTILINE,
)
# What a model's or a reviewer's prose has. In a short prompt it is only emphasis.
_TYPESET = re.compile(r"^#{1,6} |^---+$|\*\*\w|—|\.\w{1,4}:\d+|^\|.*\|$|\w\n {2,}[a-z]", re.MULTILINE)
_INTRODUCES = re.compile(
    r"\b(?:comments?|feedback|reviews?|reviewer|findings?|says?|said|wrote|writes|reads|replied|messages?|e-?mail"
    r"|issue|ticket|output|logs?|errors?|got|pasted?|summari[sz]e|translate|proofread|(?:look at|check|read) this)\b"
    r"[^:\n.]{0,40}:(?=\s)",
    re.IGNORECASE,
)


def without_marked_text(prompt: str) -> str:
    """A paragraph of "…" stands for each pasted block, fence and quoted line."""
    return _SET_APART.sub("\n\n…\n\n", prompt).strip()


def typed_part(prompt: str) -> str:
    """Most harnesses mark no paste. So of a prompt that shows signs of one, only the opening words count."""
    text = without_marked_text(prompt)
    if introduction := _INTRODUCES.search(text, 0, _LONGEST_TYPED):
        text = text[: introduction.end()]
    if not looks_pasted(text):
        return text
    lead_in = re.split(r"\n|(?<=:) ", text, maxsplit=1)[0]
    is_plain = len(lead_in) <= _LONGEST_LEAD_IN and not (_PRINTED.search(lead_in) or _TYPESET.search(lead_in))
    return lead_in if is_plain else ""


def looks_pasted(text: str) -> bool:
    if len(text) > _LONGEST_TYPED or _PRINTED.search(text):
        return True
    return len(text) > _LONGEST_LEAD_IN and bool(_TYPESET.search(text))
