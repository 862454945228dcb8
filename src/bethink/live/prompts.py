"""Not every prompt is the owner's. This reads one by the rules that its log will be read by."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from bethink.config import TrustConfig
from bethink.live.events import Event
from bethink.policy import Effects, ToolCall, effects_of, effects_of_prompt, resolved
from bethink.readers.conversations import claude_code, codex
from bethink.readers.conversations.events import Called, Said, Shown


class Prompt(NamedTuple):
    words: str  # the owner's own, to find memories for
    effects: list[Effects]  # what the session reads with it


def read_prompt(event: Event, config: TrustConfig) -> Prompt:
    effects, words = [effects_of_prompt(event.prompt, event.folder)], []
    if event.speaker == "other":
        effects.append(Effects("read another person's words"))
    for part in (codex if event.harness == codex.HARNESS else claude_code).submitted(event.prompt):
        if isinstance(part, Said):
            words.append(part.text)
        elif isinstance(part, Shown):
            effects.append(Effects(part.outside, [resolved(path, event.folder) for path in part.paths]))
        elif isinstance(part, Called):  # The owner's own command, whose output the session is shown.
            effects.append(replace(effects_of(ToolCall(part.tool, part.arguments, event.folder), config), writes=[]))
    is_the_owners = event.speaker == "owner" and not (event.agent or event.is_subagent)
    return Prompt("\n".join(words) if is_the_owners else "", [each for each in effects if each.outside or each.reads])
