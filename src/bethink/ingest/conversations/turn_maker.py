"""Decide which turns a message, a call or a result becomes, and cut their texts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bethink import policy
from bethink.config import Config
from bethink.core.records import passage_id
from bethink.core.redaction import redact
from bethink.core.remembering import to_remember
from bethink.core.roles import TOOL_ROLES, Role
from bethink.core.typed_words import SCRIPTED
from bethink.harnesses.logs import ToolText
from bethink.harnesses.logs.events import Called, Enclosed, Record, Reported, Returned
from bethink.harnesses.logs.markup import INJECTED, inside, opening_tag, split_elements
from bethink.harnesses.logs.printed import printed_in
from bethink.harnesses.registry import name_in_ids, named, pool_of
from bethink.ingest.chunker import SentenceChunker
from bethink.ingest.conversations import answers, facts, outputs
from bethink.ingest.conversations.messages import messages_in
from bethink.ingest.conversations.recollection import OpenCall, Recollection
from bethink.ingest.conversations.steps import Repeat, Step, Turn
from bethink.ingest.conversations.telling import may_print_secrets, prints_something_telling
from bethink.ingest.conversations.wording import call_mark, call_wording, elided, error_wording
from bethink.policy import ToolCall
from bethink.policy.shell import Command, TooIntricateError, commands_in
from bethink.readers.decoding import storable

_LONGEST_NAME = 300
_MOST_MESSAGES = 30  # of one command line, which can name one long file any number of times


class TurnMaker:
    def __init__(self, config: Config, recollection: Recollection) -> None:
        self._config = config.conversations
        self._recollection = recollection
        self._former: dict[str, str] = {}
        self._chunker = SentenceChunker(config.index.chunk_tokens, config.index.overlap_tokens)

    def of_words(
        self, record: Record, role: Role, words: str, who: str | None, known_as: str
    ) -> Iterator[Turn | Repeat]:
        # Not who spoke: a subagent that replays its parent's log files the owner's words as its brief.
        identity = self._identity(record, "said", known_as or words)
        if role in TOOL_ROLES:  # from a plain log
            yield from self._as_exported(identity, role, words)
            return
        element = named(record.conversation.harness).logs.plan_element if role == "assistant" else ""
        rest, plans = split_elements(words, opening_tag(element)) if element else (words, [])
        pieces = self._chunker.split(text := redact(rest or "A plan:"))
        is_typed = role == "owner" and not record.is_scripted
        asked = tuple(to_remember(storable(text), among_people=bool(who))) if is_typed else ()
        known = facts.facts_of_words(record) if role == "assistant" else None
        yield Turn(
            identity,
            role,
            pieces,
            who,
            is_spine=role in ("owner", "assistant", "other"),
            tags=_tags(record, role),
            to_remember=asked,
            facts=known,
            is_revisable=record.is_revisable,
        )
        for plan in plans:
            yield from self.of_plan(record, inside(plan, element) or plan, [identity])

    def of_plan(self, record: Record, plan: str, origins: Sequence[str] = ()) -> Iterator[Turn | Repeat]:
        return self._once(record, "plan", plan, origins)

    def of_enclosed(self, record: Record, document: Enclosed, origins: Sequence[str]) -> Iterator[Turn | Repeat]:
        return self._once(record, document.role, document.text, origins)

    def of_report(self, record: Record, report: Reported, origins: Sequence[str] = ()) -> Iterator[Turn | Repeat]:
        conversation, author = record.conversation, report.agent
        session = conversation.parent if conversation.is_subagent else conversation.name
        author = author and named(conversation.harness).sessions.subagent_name(session, author)
        return self._once(record, "report", report.text, origins, storable(author[:_LONGEST_NAME]))

    def of_call(self, record: Record, call: Called, opened: OpenCall) -> Iterator[Turn | Repeat]:
        """It also notes in `opened` what the call's result will need."""
        tool_call = ToolCall(call.tool, call.arguments, harness=record.conversation.harness)
        text = _text_of(record, call.tool)
        line, plan = policy.command_line_of(tool_call), text.plan(call.arguments)
        commands = _commands(line)
        messages = list(islice(messages_in(commands), _MOST_MESSAGES))
        stored_apart = [plan] if plan else [part for message in messages for part in message.spellings]
        wording = storable(call_wording(call, stored_apart))
        whole = storable(call_wording(call)) if stored_apart else ""
        opened.identity = self._identity(record, "call", call.call_id or storable(call_mark(call)))
        opened.origins, opened.has_plan = [opened.identity], bool(plan)
        known = facts.facts_of_call(record, call, commands, opened)
        if starter := self._recollection.starter_of(policy.process_polled_by(tool_call)):
            opened.command, opened.origins = starter.command, [starter.identity, opened.identity]
            opened.is_command, opened.hides_status = starter.is_command, starter.hides_status
        elif self._config.outputs and not opened.asks_bethink and prints_something_telling(line, commands):
            opened.command = outputs.shortened(elided(line, stored_apart))
        opened.agent = text.agent(call.arguments)[:_LONGEST_NAME]
        opened.questions = answers.remembered(text.questions(call.arguments))
        # A question to bethink would be its own best hit the next time it is asked.
        if wording and not opened.asks_bethink:
            formerly = "" if call.call_id else self._identity(record, "call", whole or wording)
            yield Turn(opened.identity, "call", [wording], on_its_own=whole, formerly=formerly, facts=known)
        yield from self.of_plan(record, plan, opened.origins)
        for message in messages:
            yield from self._once(record, "commit", message.text, opened.origins)

    def of_result(self, record: Record, result: Returned, call: OpenCall) -> Iterator[Turn | Repeat]:
        is_first, call.has_returned = not call.has_returned, True  # A harness may log a result twice.
        if result.process and len(call.origins) == 1:
            self._recollection.keep_running(result.process, replace(call))
        if (typed := named(record.conversation.harness).logs.typed_in_refusal(call.tool, result)) is not None:
            yield from self._prose(
                record, "owner", typed, [*call.origins, self._identity(record, "error", result.call_id)]
            )
        elif result.failed and not call.asks_bethink:
            yield from self._error(record, result, call, is_first=is_first)
        elif is_first and not call.asks_bethink:
            yield from self._outcome(record, result, call)
        call.questions = {}
        if not result.process:
            call.command = ""

    def with_former_identities(self, steps: list[Step]) -> list[Step]:
        """For the steps of a record that has a `former_key`."""
        former, self._former = self._former, {}
        return [
            replace(step, formerly=step.formerly or former.get(step.identity, "")) if isinstance(step, Turn) else step
            for step in steps
        ]

    def _identity(self, record: Record, what: str, *marks: object) -> str:
        harness = name_in_ids(record.conversation.harness)
        identity = passage_id("turn", harness, record.key, what, *marks)
        if record.former_key:
            self._former[identity] = passage_id("turn", harness, record.former_key, what, *marks)
        return identity

    def _as_exported(self, identity: str, role: Role, text: str) -> Iterator[Turn]:
        command, printed = outputs.parted(text)
        if (
            self._config.outputs
            and (command or role == "output")
            and not may_print_secrets(command, _commands(command))
        ):
            pieces = outputs.output_pieces(outputs.shortened(command), printed, self._config.output_characters)
        else:
            pieces = [storable(error_wording("", text))] if role == "error" else []
        yield Turn(identity, role, [piece for piece in pieces if piece], is_spine=False)

    def _outcome(self, record: Record, result: Returned, call: OpenCall) -> Iterator[Turn | Repeat]:
        if call.command and (pieces := self._printed(record, result, call)):
            yield Turn(passage_id(call.identity, "output"), "output", pieces, is_spine=False, origins=(*call.origins,))
        text = _text_of(record, call.tool)
        for report in text.reports(result):
            yield from self.of_report(record, replace(report, agent=report.agent or call.agent), call.origins)
        if not call.has_plan:
            yield from self.of_plan(record, text.plan(result.details), call.origins)
        if not (given := list(text.answers(result))):
            yield from self._prose(record, "choice", text.choice(result), call.origins)
        said = (each for answer in given for each in answers.attributed(answer, call.questions))
        for index, (role, words) in enumerate(said):
            yield from self._prose(record, role, words, call.origins, index)

    def _error(self, record: Record, result: Returned, call: OpenCall, *, is_first: bool) -> Iterator[Turn | Repeat]:
        if brief := storable(error_wording(call.tool, result.text)):
            identity = self._identity(record, "error", result.call_id or brief)
            pieces = self._printed(record, result, call) if call.command else []
            yield Turn(identity, "error", pieces or [brief], origins=(*call.origins,), on_its_own=brief)
            if not is_first:
                yield Repeat(passage_id(call.identity, "output"), (identity,))

    def _printed(self, record: Record, result: Returned, call: OpenCall) -> list[str]:
        printed = printed_in(_text_of(record, call.tool).printed(result.text))
        return outputs.output_pieces(call.command, printed, self._config.output_characters)

    def _once(
        self, record: Record, role: Role, text: str, origins: Sequence[str], author: str = ""
    ) -> Iterator[Turn | Repeat]:
        """A plan is written and then offered, a commit is tried again, and a report is handed over several times."""
        if not text.strip():
            return
        identity = self._identity(record, role, text)
        first = self._recollection.first_to_say(record.conversation.name, text, identity)
        if first == identity:
            yield from (replace(turn, author=author) for turn in self._prose(record, role, text, origins))
        elif origins:
            yield Repeat(first, (*origins,))

    def _prose(self, record: Record, role: Role, text: str, origins: Sequence[str], *more: int) -> Iterator[Turn]:
        if text and (pieces := self._chunker.split(redact(split_elements(text, INJECTED)[0]))):
            yield Turn(
                self._identity(record, role, text, *more),
                role,
                pieces,
                is_spine=False,
                tags=_tags(record, role),
                origins=(*origins,),
            )


def _tags(record: Record, role: Role) -> tuple[str, ...]:
    return (SCRIPTED,) if role == "owner" and record.is_scripted else ()


def _commands(line: str) -> list[Command]:
    try:
        return list(commands_in(line, as_prose=True))
    except TooIntricateError:
        return []


def _text_of(record: Record, tool: str) -> ToolText:
    pool = pool_of(record.conversation.harness)
    return next((each.logs.tools[tool] for each in pool if tool in each.logs.tools), ToolText())
