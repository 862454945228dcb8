"""Decide which turns a message, a call or a result becomes, and cut their texts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from bethink import policy
from bethink.config import Config
from bethink.ingest.chunker import SentenceChunker
from bethink.ingest.conversations import answers, outputs
from bethink.ingest.conversations.messages import messages_in
from bethink.ingest.conversations.recollection import OpenCall, Recollection
from bethink.ingest.conversations.steps import Repeat, Turn
from bethink.ingest.conversations.telling import may_print_secrets, prints_something_telling
from bethink.ingest.conversations.wording import call_wording, elided, error_wording
from bethink.policy import ToolCall
from bethink.policy.shell import Command, TooIntricateError, commands_in
from bethink.readers.conversations import claude_code, codex, fields, replies, reports
from bethink.readers.conversations.events import Called, Record, Reported, Returned
from bethink.readers.conversations.markup import INJECTED, inside, opening_tag, split_elements
from bethink.readers.conversations.printed import printed_in
from bethink.readers.decoding import storable
from bethink.records import passage_id
from bethink.redaction import redact
from bethink.roles import TOOL_ROLES, Role

_LONGEST_NAME = 300
_MOST_MESSAGES = 30  # of one command line, which can name one long file any number of times
_PLAN_FILE = re.compile(r"[/\\]\.(?:claude|codex|cursor|opencode)[^/\\]*[/\\]plans[/\\][^/\\]+\.md$")
_PROPOSED_PLAN = opening_tag("proposed_plan")


class TurnMaker:
    def __init__(self, config: Config, recollection: Recollection) -> None:
        self._config = config.conversations
        self._recollection = recollection
        self._chunker = SentenceChunker(config.index.chunk_tokens, config.index.overlap_tokens)

    def of_words(self, record: Record, role: Role, words: str, who: str | None) -> Iterator[Turn | Repeat]:
        # Not who spoke: a subagent that replays its parent's log files the owner's words as its brief.
        identity = _identity(record, "said", words)
        if role in TOOL_ROLES:  # from a plain log
            yield from self._as_exported(identity, role, words)
            return
        may_plan = role == "assistant" and record.conversation.harness == codex.HARNESS
        rest, plans = split_elements(words, _PROPOSED_PLAN) if may_plan else (words, [])
        pieces = self._chunker.split(redact(rest or "A plan:"))
        yield Turn(identity, role, pieces, who, is_spine=role in ("owner", "assistant", "other"))
        for plan in plans:
            yield from self.of_plan(record, inside(plan, "proposed_plan") or plan, [identity])

    def of_plan(self, record: Record, plan: str, origins: Sequence[str] = ()) -> Iterator[Turn | Repeat]:
        return self._once(record, "plan", plan, origins)

    def of_report(self, record: Record, report: Reported, origins: Sequence[str] = ()) -> Iterator[Turn | Repeat]:
        conversation, author = record.conversation, report.agent
        if author and conversation.harness == claude_code.HARNESS:
            author = claude_code.subagent_name(
                conversation.parent if conversation.is_subagent else conversation.name, author
            )
        return self._once(record, "report", report.text, origins, storable(author[:_LONGEST_NAME]))

    def of_call(self, record: Record, call: Called, opened: OpenCall) -> Iterator[Turn | Repeat]:
        """It also notes in `opened` what the call's result will need."""
        tool_call = ToolCall(call.tool, call.arguments)
        line, plan = policy.command_line_of(tool_call), _plan_in(call)
        commands = _commands(line)
        messages = list(islice(messages_in(commands), _MOST_MESSAGES))
        stored_apart = [plan] if plan else [part for message in messages for part in message.spellings]
        wording = storable(call_wording(call, stored_apart))
        whole = storable(call_wording(call)) if stored_apart else ""
        opened.identity = _identity(record, "call", call.call_id or whole or wording)
        opened.origins, opened.has_plan = [opened.identity], bool(plan)
        if starter := self._recollection.starter_of(policy.process_polled_by(tool_call)):
            opened.command, opened.origins = starter.command, [starter.identity, opened.identity]
        elif self._config.outputs and not opened.asks_bethink and prints_something_telling(line, commands):
            opened.command = outputs.shortened(elided(line, stored_apart))
        if call.tool == "close_agent":
            opened.agent = fields.name(call.arguments.get("target") or call.arguments.get("id"))[:_LONGEST_NAME]
        if replies.is_asking(call.tool):
            opened.questions = answers.remembered(replies.questions_in(call))
        # A question to bethink would be its own best hit the next time it is asked.
        if wording and not opened.asks_bethink:
            yield Turn(opened.identity, "call", [wording], on_its_own=whole)
        yield from self.of_plan(record, plan, opened.origins)
        for message in messages:
            yield from self._once(record, "commit", message.text, opened.origins)

    def of_result(self, record: Record, result: Returned, call: OpenCall) -> Iterator[Turn | Repeat]:
        is_first, call.has_returned = not call.has_returned, True  # Codex may log a result twice.
        if result.process and len(call.origins) == 1:
            self._recollection.keep_running(result.process, replace(call))
        is_claude_code = record.conversation.harness == claude_code.HARNESS
        if is_claude_code and (typed := replies.typed_in_refusal(call.tool, result)) is not None:
            yield from self._prose(record, "owner", typed, [*call.origins, _identity(record, "error", result.call_id)])
        elif result.failed and not call.asks_bethink:
            yield from self._error(record, result, call, is_first=is_first)
        elif is_first and not call.asks_bethink:
            yield from self._outcome(record, result, call)
        call.questions = {}
        if not result.process:
            call.command = ""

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
        if call.command and (pieces := self._printed(result, call)):
            yield Turn(passage_id(call.identity, "output"), "output", pieces, is_spine=False, origins=(*call.origins,))
        for report in reports.in_result(call.tool, result):
            yield from self.of_report(record, replace(report, agent=report.agent or call.agent), call.origins)
        if call.tool == "ExitPlanMode" and not call.has_plan:
            yield from self.of_plan(record, fields.text(result.details.get("plan")), call.origins)
        if replies.is_asking(call.tool):
            yield from self._answers(record, result, call)

    def _answers(self, record: Record, result: Returned, call: OpenCall) -> Iterator[Turn]:
        given = list(replies.answers_in(call.tool, result))
        if not given:
            yield from self._prose(record, "choice", replies.answers_as_worded(call.tool, result), call.origins)
        said = (each for answer in given for each in answers.attributed(answer, call.questions))
        for index, (role, text) in enumerate(said):
            yield from self._prose(record, role, text, call.origins, index)

    def _error(self, record: Record, result: Returned, call: OpenCall, *, is_first: bool) -> Iterator[Turn | Repeat]:
        if brief := storable(error_wording(call.tool, result.text)):
            identity = _identity(record, "error", result.call_id or brief)
            pieces = self._printed(result, call) if call.command else []
            yield Turn(identity, "error", pieces or [brief], origins=(*call.origins,), on_its_own=brief)
            if not is_first:
                yield Repeat(passage_id(call.identity, "output"), (identity,))

    def _printed(self, result: Returned, call: OpenCall) -> list[str]:
        return outputs.output_pieces(call.command, printed_in(call.tool, result.text), self._config.output_characters)

    def _once(
        self, record: Record, role: Role, text: str, origins: Sequence[str], author: str = ""
    ) -> Iterator[Turn | Repeat]:
        """A plan is written and then offered, a commit is tried again, and a report is handed over several times."""
        if not text.strip():
            return
        identity = _identity(record, role, text)
        first = self._recollection.first_to_say(record.conversation.name, text, identity)
        if first == identity:
            yield from (replace(turn, author=author) for turn in self._prose(record, role, text, origins))
        elif origins:
            yield Repeat(first, (*origins,))

    def _prose(self, record: Record, role: Role, text: str, origins: Sequence[str], *more: int) -> Iterator[Turn]:
        if pieces := self._chunker.split(redact(split_elements(text, INJECTED)[0])):
            yield Turn(_identity(record, role, text, *more), role, pieces, is_spine=False, origins=(*origins,))


def _identity(record: Record, what: str, *marks: object) -> str:
    return passage_id("turn", record.conversation.harness, record.key, what, *marks)


def _commands(line: str) -> list[Command]:
    try:
        return list(commands_in(line, as_prose=True))
    except TooIntricateError:
        return []


def _plan_in(call: Called) -> str:
    if call.tool == "ExitPlanMode":
        return fields.text(call.arguments.get("plan"))
    if call.tool == "update_plan":  # Without the steps' progress, so that the plan is stored once.
        steps = (fields.text(fields.table(step).get("step")) for step in fields.items(call.arguments.get("plan")))
        return "\n".join(f"- {step}" for step in steps if step)
    is_plan_file = call.tool == "Write" and _PLAN_FILE.search(fields.text(call.arguments.get("file_path"))[-1000:])
    return fields.text(call.arguments.get("content")) if is_plan_file else ""
