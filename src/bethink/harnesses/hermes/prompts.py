"""Hermes files its own notices, summaries and attachments under "user", with no mark but their wording."""

from __future__ import annotations

import re

from bethink.core.addresses import source_at
from bethink.harnesses.logs.events import ContextAdded, Event, Reported
from bethink.harnesses.logs.markup import prompt_events

_SUMMARY = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]")
_SUMMARY_END = re.compile(r"--- END OF CONTEXT SUMMARY[^\n]*")
_PRIOR = re.compile(r"\A\[PRIOR CONTEXT[^\n]*\n(.*?)\s*\[END OF PRIOR CONTEXT[^\n]*", re.DOTALL)
_NOTICE = re.compile(
    r"\[(?:IMPORTANT:|SYSTEM:|System:|Continuing toward|Your active task list|Background process|Session was just)"
    r"|You've reached the maximum number of tool-calling|You just executed tool calls but|Continue from the compressed"
    r"|Review the conversation above and "
    r"|\[[A-Z][A-Z -]{5,60}(?:—|:)[^\n]{0,300}\](?:\n|\Z)"  # the form of its other headings
)
# These stand before the words that were typed.
_PREFACE = re.compile(
    r"\[(?:System note:|Note: model|Voice (?:input|channel)|USER INITIATED|Triggering message|The user attached"
    r"|User attached|Replying to your)"
)
_QUOTING = re.compile(
    r"\[(?:Replying to:|Observed \w+ group|Recent \w+ messages|Thread context|The user sent|User sent|Content of )"
)
_SKILL = "[IMPORTANT: The user has invoked the "
_AFTER_SKILL = "The user has provided the following instruction alongside the skill invocation: "
_ATTACHED = re.compile(r"\n\n--- (?:Context Warnings|Attached Context) ---\n")
_REFERENCE = re.compile(r"""(?<![\w/])@(file|folder|url):(?:[`"']([^`"'\n]+)[`"']|(\S+))""")
_TASK = re.compile(r"^--- (?:\S+ TASK \d+/\d+:.*|RESULT) ---$", re.MULTILINE)
_TRANSCRIPT_LINE = re.compile(r"^Full live transcript .*", re.MULTILINE)


def parted_summary(text: str) -> tuple[str, str]:
    """A compaction's summary, if any, and the message that it was put into."""
    if prior := _PRIOR.match(text):
        return text[prior.end() :] or text, prior[1]
    if not text.lstrip().startswith(_SUMMARY):
        return "", text
    ends = [found.end() for found in _SUMMARY_END.finditer(text)] or [len(text)]
    return text[: ends[-1]], text[ends[-1] :].strip()


def events_of_prompt(text: str) -> list[Event]:
    text = text.strip()
    if text.startswith("[ASYNC DELEGATION"):
        reports = _TASK.split(text)[1:] or [text.partition("\n\n")[2]]
        return [ContextAdded(text), *(Reported(_TRANSCRIPT_LINE.sub("", each).strip()) for each in reports)]
    if text.startswith(_SKILL):
        skill, found, words = text.rpartition(_AFTER_SKILL)
        return (
            [ContextAdded(skill), *_typed(words.partition("\n\n[Runtime note:")[0])] if found else [ContextAdded(text)]
        )
    if _QUOTING.match(text):
        # Quoted text can hold a closing bracket, so only what follows the last one is typed. A document has no end.
        quoted, _, words = (text, "", "") if "[Content of " in text else _after_brackets(text)
        return [ContextAdded(quoted, outside="received quoted messages or an attachment"), *_typed(words)]
    if _PREFACE.match(text):
        preface, _, words = _after_brackets(text)
        outside = "received quoted messages or an attachment" if _QUOTING.search(preface) else ""
        return [ContextAdded(preface, outside=outside), *_typed("" if "[Content of " in preface else words)]
    if _NOTICE.match(text) or parted_summary(text)[0]:
        return [ContextAdded(text)]
    return _typed(text)


def _after_brackets(text: str) -> tuple[str, str, str]:
    parts = (text.rpartition(end) for end in ("]\n", "] ", "]"))
    return next((each for each in parts if each[1]), (text, "", ""))


def _typed(text: str) -> list[Event]:
    words, *attached = _ATTACHED.split(text, maxsplit=1)
    named = [(kind, quoted or bare.rstrip(",.;!?")) for kind, quoted, bare in _REFERENCE.findall(words)]
    if not (named or attached):
        return prompt_events(words)
    paths = tuple(re.sub(r":\d+(?:-\d+)?$", "", value) for kind, value in named if kind != "url")
    sources = tuple(source_at(value) for kind, value in named if kind == "url")
    added = ContextAdded("".join(attached), paths, "was given a web page" if sources else "", sources)
    return [*prompt_events(words), added]
