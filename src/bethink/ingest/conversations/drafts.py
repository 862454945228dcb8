"""Apply the policy, redaction and chunker to a log's records. This needs no catalog, so it holds no lock."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from bethink import policy
from bethink.config import Config
from bethink.core.projects import project_of
from bethink.core.records import Location
from bethink.core.redaction import redact
from bethink.core.trust import UNLABELLED, Labels
from bethink.harnesses.logs.events import (
    Briefed,
    Called,
    ContextAdded,
    Conversation,
    Enclosed,
    Event,
    Planned,
    Record,
    Reported,
    Returned,
    Said,
    Unshown,
)
from bethink.harnesses.logs.markup import INJECTED, split_elements
from bethink.ingest.conversations.clones import OtherLogs, repositories_in
from bethink.ingest.conversations.facts import ending_of
from bethink.ingest.conversations.logged_writes import Finished, Reads, Writes
from bethink.ingest.conversations.projects import matches_folder
from bethink.ingest.conversations.recalled import recalled_in
from bethink.ingest.conversations.recollection import OpenCall, Recollection
from bethink.ingest.conversations.steps import Step, Turn
from bethink.ingest.conversations.turn_maker import TurnMaker
from bethink.policy import UNTRUSTED, Effects, LabelChange, ToolCall
from bethink.readers.decoding import storable

_LONGEST_NAME = 300
_LONGEST_PATH = 4096


@dataclass(slots=True)
class Draft:
    """What one record adds to its session, in order. Nothing in it is unredacted."""

    conversation: Conversation
    steps: list[Step]
    time: float
    ref: str | None
    folder: str
    project: str | None
    epoch: int
    labels: Labels
    location: Location
    repository: str = ""  # that the log says its folder is a clone of

    @property
    def turns(self) -> list[Turn]:
        return [step for step in self.steps if isinstance(step, Turn)]

    @property
    def size(self) -> int:
        return 1 + sum(len(turn.pieces) for turn in self.turns)


class Drafter:
    """With `labels_only`, every record gets a draft with no turns, and `recollection` gets none of its words."""

    def __init__(
        self,
        config: Config,
        places: Mapping[str, Labels],
        recollection: Recollection,
        undated: float,
        *,
        labels_only: bool = False,
        others: OtherLogs | None = None,
    ) -> None:
        self._recollection = recollection
        self._turns = None if labels_only else TurnMaker(config, recollection)
        self._undated = undated
        self._config = config
        self._places = places
        self._others = others
        self._place_of = lru_cache(1024)(self._find_place)
        self._cleaned = lru_cache(64)(_cleaned)

    def draft(self, record: Record) -> Draft | None:
        steps: list[Step] = [LabelChange(record.labels, "its log says so")] if record.labels != UNLABELLED else []
        folder, project, excluded = self._place_of(record.cwd)
        # What the session read in an excluded project still labels what it says elsewhere.
        turns = None if excluded or record.is_warm_up else self._turns
        for event in _by_place(record.events) if record.is_revisable else record.events:
            steps += (
                _enclosed(record, event, turns, steps)
                if isinstance(event, Enclosed)
                else self._steps(record, event, turns)
            )
        if turns and record.former_key:
            steps = turns.with_former_identities(steps)
        conversation = self._cleaned(record.conversation)
        if excluded:
            conversation, folder = replace(conversation, title=""), ""
        if self._turns and not steps and not conversation.title:
            return None
        time = self._undated if record.time is None else record.time
        ref = record.ref and storable(record.ref[:_LONGEST_NAME])
        place = record.location, record.repository
        return Draft(conversation, steps, time, ref, folder, project, record.epoch, record.labels, *place)

    def _find_place(self, cwd: str) -> tuple[str, str | None, bool]:
        folder = storable(cwd[:_LONGEST_PATH])
        if "://" in folder:  # a project that is named by its repository's address
            folder = redact(folder)
        project, patterns = project_of(folder), self._config.conversations.exclude_projects
        return folder, project, matches_folder(folder, patterns) or matches_folder(project or "", patterns)

    def _steps(self, record: Record, event: Event, turns: TurnMaker | None) -> Iterator[Step]:
        match event:
            case Said():
                yield from self._said(record, event, turns)
            case Called():
                yield from self._called(record, event, turns)
            case Returned():
                yield from self._returned(record, event, turns)
            case Planned() if turns:
                yield from turns.of_plan(record, event.text)
            case Reported() if turns:
                yield from turns.of_report(record, event)
            case ContextAdded():
                yield from recalled_in(event.text)
                paths = [policy.resolved(path, record.cwd) for path in event.paths]
                yield from self._rises(Effects(event.outside, paths, sources=list(event.sources)))
            case Briefed() | Unshown():
                yield event

    def _said(self, record: Record, said: Said, turns: TurnMaker | None) -> Iterator[Step]:
        words, injected = split_elements(said.text, INJECTED)
        yield from recalled_in("\n".join(injected))
        if words and turns:
            known_as = split_elements(said.known_as, INJECTED)[0]
            yield from turns.of_words(record, said.role, words, said.who and _short(said.who), known_as)
        if said.role == "other":
            yield LabelChange(UNTRUSTED, "read another person's words")
        elif said.role == "owner" and "@" in words:
            yield from self._rises(policy.effects_of_prompt(words, record.cwd))

    def _called(self, record: Record, call: Called, turns: TurnMaker | None) -> Iterator[Step]:
        repositories = partial(self._repositories_of, record)
        tool_call = ToolCall(call.tool, call.arguments, record.cwd, record.conversation.harness, repositories)
        self._recollection.add_remotes(policy.remotes_added_by(tool_call))
        effects = policy.effects_of(tool_call, self._config.trust)
        opened = OpenCall(call.tool[:100], effects.asks_bethink, effects.may_return_hits)
        self._recollection.open(call.call_id, opened)
        if turns and call.indexed:
            yield from turns.of_call(record, call, opened)
        if effects.outside and call.call_id and policy.is_listing(tool_call) and self._config.trust.policy != "strict":
            opened.listed_sources, effects.outside = effects.sources, ""
        yield from self._rises(effects)
        if call.indexed and (effects.writes or effects.writes_under):
            opened.writes_unnamed_files = bool(effects.writes_under)
            yield Writes(_call_id(call.call_id), tuple(effects.writes), tuple(effects.writes_under))

    def _repositories_of(self, record: Record, folder: str) -> list[str]:
        found = repositories_in(folder, record, self._others)
        return found and found + self._recollection.remotes

    def _returned(self, record: Record, result: Returned, turns: TurnMaker | None) -> Iterator[Step]:
        call = self._recollection.call(result.call_id) or OpenCall("")
        if result.tool and not call.tool:  # The log lacks the call, so the tool is judged by its name alone.
            effects = policy.effects_of(ToolCall(result.tool, harness=record.conversation.harness), self._config.trust)
            call = OpenCall(result.tool[:100], effects.asks_bethink)
            yield from self._rises(effects)
        if call.listed_sources and not policy.lists_nothing(result.text):
            yield from self._rises(Effects(f"called {call.tool}", sources=call.listed_sources))
        if call.writes_unnamed_files and not result.process:
            yield Finished(_call_id(result.call_id))
        if call.may_return_hits:
            yield from recalled_in(result.text)
        if turns:
            yield from turns.of_result(record, result, call)
            yield from filter(None, [ending_of(result, call)])

    def _rises(self, effects: Effects) -> Iterator[Step]:
        yield from (rise._replace(cause=_short(rise.cause)) for rise in policy.rises_from(effects, self._places))
        if self._turns and (effects.reads or effects.searches):
            yield Reads(effects.reads, effects.searches)


def _by_place(events: list[Event]) -> Iterator[Event]:
    """Words that can change are known by where they stand in their record."""
    before: Counter[str] = Counter()
    for event in events:
        if isinstance(event, Said):
            before[event.role] += 1
            event = replace(event, known_as=f"{event.role} {before[event.role]}")
        yield event


def _enclosed(record: Record, document: Enclosed, turns: TurnMaker | None, before: list[Step]) -> list[Step]:
    origins = [step.identity for step in before if isinstance(step, Turn) and step.is_spine][-1:]
    steps: list[Step] = [*turns.of_enclosed(record, document, origins)] if turns else []
    return [*steps, LabelChange(UNTRUSTED, "read an attachment")] if document.role == "attachment" else steps


def _call_id(given: str) -> str:
    return storable(given[:_LONGEST_NAME])


def _cleaned(conversation: Conversation) -> Conversation:
    name, parent = (storable(text[:_LONGEST_NAME]) for text in (conversation.name, conversation.parent))
    return replace(conversation, name=name, parent=parent, title=_short(conversation.title))


def _short(text: str) -> str:
    return storable(" ".join(redact(text).split(maxsplit=_LONGEST_NAME))[:_LONGEST_NAME])
