"""One session's messages, which are the same in Hermes' database and in its exports."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from bethink.harnesses.hermes.copies import Message, copies_among
from bethink.harnesses.hermes.home import speaker_on
from bethink.harnesses.hermes.prompts import events_of_prompt, parted_summary
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import (
    Briefed,
    Called,
    ContextAdded,
    Conversation,
    Event,
    Record,
    Reported,
    Returned,
    Said,
)
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import INJECTED, opening_tag, split_elements

_PARTS = "\0json:"
_KEPT_OF_ARGUMENT = 100
_THINKING = opening_tag("think thinking reasoning REASONING_SCRATCHPAD")
_SENDER = re.compile(r"\[([^\]\n]{1,100})\] ")
_FROM_OUTSIDE = re.compile(r'<untrusted_tool_result(?: source="([\w.-]+)")?')
_UNSEEN_SUBAGENT = ContextAdded(
    outside="took a report from a subagent whose own log is missing", sources=("tool:delegate_task",)
)


@dataclass
class HermesSession:
    row: Json  # of the table `sessions`
    owners: list[str]
    shows_subagents: bool  # whether the log also has what they read
    unread: Counter[str]

    def __post_init__(self) -> None:
        row = self.row
        config = fields.arguments(row.get("model_config"))
        source = "subagent" if config.get("_delegate_from") else fields.text(row.get("source"))
        parent, title = fields.name(row.get("parent_session_id")), fields.text(row.get("title"))
        self.conversation = Conversation("hermes", fields.name(row.get("id")), parent, source == "subagent", title)
        is_shared = row.get("chat_type") not in (None, "", "dm")
        self._speaker = speaker_on(source, fields.name(row.get("user_id")), [] if is_shared else self.owners)

    @property
    def branched_from(self) -> str:
        return "" if self.conversation.is_subagent else self.conversation.parent

    def records(self, messages: Sequence[Json], parents: Sequence[Message] = ()) -> Iterator[Record]:
        """Rows are written anew with other ids and times, so a message is known by what it says, and how often."""
        marked, started = marks_of(messages), fields.moment(self.row.get("started_at"))
        copies = copies_among(marked, [each for each in parents if not started or (each.time or 0) <= started])
        cwd, branch = fields.text(self.row.get("cwd")), fields.text(self.row.get("git_branch"))
        said: Counter[str] = Counter()
        epoch, time = 0, started
        for at, (message, its) in enumerate(zip(messages, marked, strict=True)):
            epoch += its.has_summary
            if at in copies:
                continue
            summary, text = _parted(message)
            events = [*([ContextAdded(summary)] if summary else []), *self._events(message, text)]
            said[its.mark] += 1
            key, time = f"{self.conversation.name} {its.mark} {said[its.mark]}", its.time or time
            ref = fields.name(message.get("id")) or None
            yield Record(self.conversation, events, key, time, ref, cwd, epoch, branch=branch)

    def _events(self, message: Json, text: str) -> list[Event]:
        role = message.get("role")
        if role == "user":
            injected = split_elements(fields.text(message.get("api_content")), INJECTED)[1]
            events = [*self._prompt(message, text), *map(ContextAdded, injected)]
            return self._with_unseen(events, any(isinstance(each, Reported) for each in events))
        if role == "assistant":
            words = split_elements(text, _THINKING)[0]
            return [*([Said("assistant", words)] if words not in ("", "(empty)", "[SILENT]") else []), *_calls(message)]
        if role == "tool":
            result = _result(message, text)
            return self._with_unseen([result], result.tool == "delegate_task" and "results" in result.details)
        if role not in ("system", "developer", "session_meta"):
            fields.count_unknown(self.unread, "role", role)
        return []

    def _with_unseen(self, events: list[Event], has_report: bool) -> list[Event]:
        return [_UNSEEN_SUBAGENT, *events] if has_report and not self.shows_subagents else events

    def _prompt(self, message: Json, text: str) -> Iterator[Event]:
        speaker = "other" if _is_set(message.get("observed")) else self._speaker
        if self.conversation.is_subagent:
            yield Briefed()
        for event in events_of_prompt(text):
            if not isinstance(event, Said):
                yield event
            elif message.get("display_kind"):  # Newer versions mark their own notices.
                yield ContextAdded(event.text)
            elif speaker == "other":
                named = _SENDER.match(event.text)
                who = named[1] if named else fields.name(self.row.get("display_name") or self.row.get("user_id"))
                yield Said("other", event.text[named.end() if named else 0 :], who or None)
            elif speaker == "harness" and not self.conversation.is_subagent:
                yield ContextAdded(event.text)
            else:
                yield replace(event, role="assistant") if self.conversation.is_subagent else event


def _parted(message: Json) -> tuple[str, str]:
    content = message.get("content")
    if isinstance(content, bytes):
        content = content.decode(errors="replace")
    if isinstance(content, str) and content.startswith(_PARTS):
        content = _json(content[len(_PARTS) :])
    text = fields.name(content) or fields.text_in(content)
    return ("", text) if message.get("role") == "tool" else parted_summary(text)


def marks_of(messages: Sequence[Json]) -> list[Message]:
    """Where no row is marked as compacted, a compaction and an undo both only make rows inactive."""
    marked = list(map(_marked, messages))
    can_tell = any(each.get("compacted") is not None for each in messages)
    if any(each.is_compacted for each in marked) or (can_tell and not any(each.has_summary for each in marked)):
        return marked
    return [each._replace(is_compacted=each.is_undone, is_undone=False) for each in marked]


def _marked(message: Json) -> Message:
    """A compaction shortens old results and long arguments, so those do not count."""
    summary, text = _parted(message)
    role, calls = fields.text(message.get("role")), list(map(_outline, _calls(message)))
    words = (fields.name(message.get("tool_call_id")) or text) if role == "tool" else text.strip()
    mark = "" if summary and not (words or calls) else fields.digest(role, words, *calls)
    is_compacted, is_active = _is_set(message.get("compacted")), message.get("active") not in (0, "0")
    time = fields.moment(message.get("timestamp"))
    return Message(mark, time, bool(summary), is_compacted, not (is_active or is_compacted))


def _outline(call: Called) -> str:
    """Some models number their calls anew in each turn, so an id is not enough."""
    starts = (fields.text(call.arguments[key])[:_KEPT_OF_ARGUMENT] for key in sorted(call.arguments))
    return fields.digest(call.call_id, call.tool, *starts)


def _is_set(flag: object) -> bool:
    return bool(flag) and flag != "0"


def _calls(message: Json) -> Iterator[Called]:
    listed = message.get("tool_calls")
    for call in map(fields.table, fields.items(_json(listed) if isinstance(listed, str | bytes) else listed)):
        function = fields.table(call.get("function")) or call
        call_id = fields.name(call.get("id") or call.get("call_id"))
        tool, arguments = fields.text(function.get("name")), fields.arguments(function.get("arguments"))
        goals = [fields.text(fields.table(task).get("goal")) for task in fields.items(arguments.get("tasks"))]
        yield Called(tool, arguments, call_id, f"{tool}: {' · '.join(goals)}" if any(goals) else "")


def _result(message: Json, text: str) -> Returned:
    """Hermes' own tools answer in JSON, after which it may add a remark."""
    tool, details = fields.text(message.get("tool_name")), fields.table(_json(text))
    if not tool and (wrapped := _FROM_OUTSIDE.match(text)):
        tool = wrapped[1] or "untrusted_tool"
    failed = bool(details.get("error") or details.get("exit_code")) or details.get("success") is False
    if "output" in details or failed:
        text = "\n".join(filter(None, map(fields.text, (details.get("output"), details.get("error"))))) or (
            text if failed else ""
        )
    process = fields.name(details.get("session_id")) if "pid" in details or details.get("status") == "running" else ""
    return Returned(fields.name(message.get("tool_call_id")), text, failed, tool, process, details)


def _json(source: str | bytes) -> object:
    try:
        text = source.decode(errors="replace") if isinstance(source, bytes) else source
        return json.JSONDecoder(strict=False).raw_decode(text.lstrip())[0]
    except (ValueError, RecursionError):
        return None
