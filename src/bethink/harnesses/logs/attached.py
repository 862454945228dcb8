"""Files that a harness pastes into a prompt. They are not the owner's words, and the session has read them."""

from __future__ import annotations

import re

from bethink.harnesses.logs.events import ContextAdded, Event
from bethink.harnesses.logs.markup import prompt_events

_PASTED = re.compile(r'<file name="([^\n]{1,4096}?)">|<skill name="[^"\n]{0,200}" location="([^\n]{1,4096}?)">')


def prompt_with_files(prompt: str) -> list[Event]:
    """A file can hold any tag. So all from the first one's start to the last one's end counts as pasted."""
    if not (first := _PASTED.search(prompt)):
        return prompt_events(prompt)
    ends = (at + len(tag) for tag in ("</file>", "</skill>") if (at := prompt.rfind(tag, first.start())) >= 0)
    end = max(ends, default=len(prompt))
    pasted = prompt[first.start() : end]
    paths = tuple(file or skill for file, skill in _PASTED.findall(pasted))
    return [ContextAdded(pasted, paths), *prompt_events(f"{prompt[: first.start()].rstrip()}\n{prompt[end:].lstrip()}")]
