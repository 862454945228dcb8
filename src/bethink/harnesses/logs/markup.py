"""Part a speaker's words from the elements that a harness wraps around them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from bethink.harnesses.logs.events import Briefed, ContextAdded, Event, Said

# What bethink adds to a prompt stands in an element of this name.
INJECTION_TAG = "bethink-memory"
_HARNESS_TAGS = rf"""{INJECTION_TAG} system-reminder ide_[a-z_]+ local-command-[a-z]+ command-[a-z]+ bash-[a-z]+
    task-notification teammate-message user-prompt-submit-hook session-start-hook user-memory-input
    environment_context user_instructions turn_aborted subagent_notification user_shell_command hook_prompt
    recommended_plugins in-app-browser-context relevant-memories active_memory_plugin"""


def opening_tag(names: str) -> re.Pattern[str]:
    return re.compile(rf"<({'|'.join(names.split())})(?:\s[^<>]{{0,2000}})?>")


INJECTED = opening_tag(INJECTION_TAG)
_HARNESS = opening_tag(_HARNESS_TAGS)
_THINKING = opening_tag("think thinking")
# Harnesses keep adding elements. Their names have a hyphen or an underscore, which those of HTML lack.
_WHOLLY_AN_ELEMENT = re.compile(r"<([a-z]+[_-][a-z_-]+)[\s>].*</\1>", re.DOTALL)
_MOST_NAMES = 50  # Each may cost a pass over the rest of the text.


def split_elements(text: str, opening: re.Pattern[str]) -> tuple[str, list[str]]:
    """The text outside the elements that `opening` starts, and those elements."""
    if "<" not in text:
        return text.strip(), []
    outside, elements, done = [], [], 0
    for start, end in _spans(text, opening):
        outside.append(text[done:start].strip())
        elements.append(text[start:end])
        done = end
    return "\n".join(filter(None, [*outside, text[done:].strip()])), elements


def _spans(text: str, opening: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    at, never_closed, names = 0, set(), set()
    while found := opening.search(text, at):
        closing, at = f"</{found[1]}>", found.end()
        names.add(found[1])
        if len(names) > _MOST_NAMES:
            yield found.start(), len(text)
            return
        first = -1 if closing in never_closed else text.find(closing, at)
        if first >= 0:
            # Quoted text may hold the closing tag, so an element ends at the last one before its name opens again.
            reopened = text.find(f"<{found[1]}", first)
            at = text.rfind(closing, first, len(text) if reopened < 0 else reopened) + len(closing)
        elif found.start() == 0 or (text[found.start() - 1] == "\n" and text.startswith("\n", at)):
            at = len(text)  # an element that was cut short, not a mention of its name
        else:
            never_closed.add(closing)
            continue
        yield found.start(), at


def without_harness_text(text: str) -> str:
    return split_elements(text, _HARNESS)[0]


def without_thinking(reply: str) -> str:
    return split_elements(reply, _THINKING)[0]


def prompt_events(prompt: str) -> list[Event]:
    """What a harness filed under "user": the owner's words, after whatever was added to them."""
    words, elements = split_elements(prompt.strip(), _HARNESS)
    if _WHOLLY_AN_ELEMENT.fullmatch(words):
        words, elements = "", [*elements, words]
    return [*map(ContextAdded, elements), *([Said("owner", words)] if words else [])]


def as_brief(prompt: Iterable[Event]) -> list[Event]:
    """A subagent's "user" is the agent that started it."""
    return [Briefed(), *(Said("assistant", each.text) if isinstance(each, Said) else each for each in prompt)]


def inside(text: str, name: str) -> str:
    """What stands between the first opening tag of a name and the last closing one."""
    return text.partition(f"<{name}>")[2].rpartition(f"</{name}>")[0].strip()
