"""Not every prompt is the owner's. This reads one by the rules that its log will be read by."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from bethink.config import TrustConfig
from bethink.harnesses.logs.events import Called, ContextAdded, Said
from bethink.harnesses.registry import USUAL, named
from bethink.live.events import Event
from bethink.policy import Effects, effects_of, effects_of_prompt, resolved


class Prompt(NamedTuple):
    words: str  # the owner's own, to find memories for
    effects: list[Effects]  # what the session reads with it


def read_prompt(event: Event, config: TrustConfig) -> Prompt:
    effects, words = [effects_of_prompt(event.prompt, event.folder)], []
    logs = named(event.harness).logs
    speaker = "other" if logs.is_from_outside(event.prompt, event.session or "") else event.speaker
    if speaker == "other":
        effects.append(Effects("read another person's words"))
    submitted = logs.submitted or USUAL.logs.submitted
    for part in submitted(event.prompt) if submitted else ():
        if isinstance(part, Said):
            words.append(part.text)
        elif isinstance(part, ContextAdded):
            paths = [resolved(path, event.folder) for path in part.paths]
            effects.append(Effects(part.outside, paths, sources=list(part.sources)))
        elif isinstance(part, Called):  # The owner's own command, whose output the session is shown.
            call = replace(event.call, name=part.tool, arguments=part.arguments)
            effects.append(replace(effects_of(call, config), writes=[], writes_under=[]))
    is_the_owners = speaker == "owner" and not (event.agent or event.is_subagent)
    return Prompt("\n".join(words) if is_the_owners else "", [each for each in effects if each.outside or each.reads])
