"""Apply the policy, redaction and chunker to a log's records. This needs no catalog, so it holds no lock."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from bethink import policy
from bethink.config import Config
from bethink.ingest.chunker import SentenceChunker
from bethink.ingest.conversations.projects import matches_folder, project_of
from bethink.ingest.conversations.wording import call_wording, error_wording
from bethink.policy import UNTRUSTED, Effects, Rise, ToolCall
from bethink.readers.conversations.events import Briefed, Called, Conversation, Event, Record, Returned, Said, Shown
from bethink.readers.conversations.markup import INJECTED, split_elements
from bethink.readers.decoding import storable
from bethink.records import Location
from bethink.redaction import redact
from bethink.roles import Role
from bethink.store.passages import passage_id
from bethink.trust import UNLABELLED, Labels

_CALLS_REMEMBERED = 100
_LONGEST_NAME = 300
_LONGEST_PATH = 4096

# By call id: the tool's name, whether it asks bethink, and whether its result may hold recalled text.
OpenCalls = dict[str, tuple[str, bool, bool]]


@dataclass(frozen=True, slots=True)
class Turn:
    identity: str  # the same in every log that repeats it
    role: Role
    pieces: list[str]
    who: str | None = None


Step = Turn | Rise | Briefed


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

    @property
    def size(self) -> int:
        return 1 + sum(len(step.pieces) for step in self.steps if isinstance(step, Turn))


class Drafter:
    def __init__(self, config: Config, places: Mapping[str, Labels], calls: OpenCalls, undated: float) -> None:
        self.calls = calls
        self._undated = undated
        self._config = config
        self._places = places
        self._chunker = SentenceChunker(config.index.chunk_tokens, config.index.overlap_tokens)
        self._place_of = lru_cache(1024)(self._find_place)
        self._cleaned = lru_cache(64)(_cleaned)

    def draft(self, record: Record) -> Draft | None:
        steps: list[Step] = [Rise(record.labels, "its log says so")] if record.labels != UNLABELLED else []
        steps += [step for event in record.events for step in self._steps(record, event)]
        conversation = self._cleaned(record.conversation)
        folder, project, excluded = self._place_of(record.cwd)
        if excluded:  # What the session read there still labels what it says elsewhere.
            steps = [step for step in steps if not isinstance(step, Turn)]
            conversation, folder = replace(conversation, title=""), ""
        if not steps and not conversation.title:
            return None
        time = self._undated if record.time is None else record.time
        ref = record.ref and storable(record.ref[:_LONGEST_NAME])
        return Draft(conversation, steps, time, ref, folder, project, record.epoch, record.labels, record.location)

    def _find_place(self, cwd: str) -> tuple[str, str | None, bool]:
        folder = storable(cwd[:_LONGEST_PATH])
        if "://" in folder:  # a project that is named by its repository's address
            folder = redact(folder)
        project, patterns = project_of(folder), self._config.conversations.exclude_projects
        return folder, project, matches_folder(folder, patterns) or matches_folder(project or "", patterns)

    def _steps(self, record: Record, event: Event) -> Iterator[Step]:
        match event:
            case Said():
                yield from self._said(record, event)
            case Called():
                yield from self._called(record, event)
            case Returned():
                yield from self._returned(record, event)
            case Shown():
                yield from _recalled(event.text)
                paths = [policy.resolved(path, record.cwd) for path in event.paths]
                yield from self._rises(Effects(event.outside, paths))
            case Briefed():
                yield event

    def _said(self, record: Record, said: Said) -> Iterator[Step]:
        words, injected = split_elements(said.text, INJECTED)
        yield from _recalled("\n".join(injected))
        who = said.who and _short(said.who)
        if words:
            yield _turn(record, said.role, words, self._chunker.split(redact(words)), who)
        if said.role == "other":
            yield Rise(UNTRUSTED, "read another person's words")
        elif said.role == "owner" and self._places:
            yield from self._rises(policy.effects_of_prompt(words, record.cwd))

    def _called(self, record: Record, call: Called) -> Iterator[Step]:
        effects = policy.effects_of(ToolCall(call.tool, call.arguments, record.cwd), self._config.trust)
        if call.call_id:
            self.calls[call.call_id[:_LONGEST_NAME]] = (call.tool[:100], effects.asks_bethink, effects.may_return_hits)
            if len(self.calls) > _CALLS_REMEMBERED:
                del self.calls[next(iter(self.calls))]
        # A question to bethink would be its own best hit the next time it is asked.
        if call.indexed and not effects.asks_bethink and (wording := storable(call_wording(call))):
            yield _turn(record, "call", call.call_id or wording, [wording])
        yield from self._rises(effects)

    def _returned(self, record: Record, result: Returned) -> Iterator[Step]:
        tool, asks_bethink, may_return_hits = self.calls.get(result.call_id[:_LONGEST_NAME], ("", False, True))
        if result.tool and not tool:  # The log lacks the call, so the tool is judged by its name alone.
            effects = policy.effects_of(ToolCall(result.tool), self._config.trust)
            tool, asks_bethink = result.tool[:100], effects.asks_bethink
            yield from self._rises(effects)
        if may_return_hits:
            yield from _recalled(result.text)
        if result.failed and not asks_bethink and (wording := storable(error_wording(tool, result.text))):
            yield _turn(record, "error", result.call_id or wording, [wording])

    def _rises(self, effects: Effects) -> Iterator[Rise]:
        return (Rise(labels, _short(cause)) for labels, cause in policy.rises_from(effects, self._places))


def _turn(record: Record, role: Role, mark: str, pieces: list[str], who: str | None = None) -> Turn:
    # Not who spoke: a subagent that replays its parent's log files the owner's words as its brief.
    what = role if role in ("call", "error") else "said"
    return Turn(passage_id("turn", record.conversation.harness, record.key, what, mark), role, pieces, who)


def _recalled(text: str) -> Iterator[Rise]:
    if (labels := policy.labels_in_recalled_text(text)) != UNLABELLED:
        yield Rise(labels, "was given labelled text by bethink")


def _cleaned(conversation: Conversation) -> Conversation:
    name, parent = (storable(text[:_LONGEST_NAME]) for text in (conversation.name, conversation.parent))
    return replace(conversation, name=name, parent=parent, title=_short(conversation.title))


def _short(text: str) -> str:
    return storable(" ".join(redact(text).split(maxsplit=_LONGEST_NAME))[:_LONGEST_NAME])
