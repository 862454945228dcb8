"""Cursor's agent transcripts. They have no ids, folder or tools' results, and some versions omit the calls."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property

from bethink.harnesses.cursor.places import folder_named
from bethink.harnesses.cursor.turns import call_of, events_of_prompt, key_of, reply_in
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, LineFormat, Record, Said, Unshown
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief

_UNSHOWN = Unshown("its transcript does not show what it read", "tool:cursor-transcript")
_STEP_SECONDS = 0.01
_STAMP = re.compile(r"<timestamp>([^<]{1,80})</timestamp>")
_IN_PROSE = re.compile(
    r"([A-Z][a-z]{2})[a-z]* (\d\d?), (\d{4}),? (?:at )?(\d\d?):(\d\d)\s?([AP]M)? \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)"
)
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


class Transcript(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        is_bare = not line.keys() & {"type", "session", "sessionId"}
        content = fields.table(line.get("message")).get("content")
        return is_bare and line.get("role") in ("user", "assistant") and isinstance(content, list | str)

    def parse(self, line: Json) -> None:
        if line.get("type") != "turn_ended" and line.get("role") != "system":
            fields.count_unknown(self._unread, "record", line.get("type") or line.get("role"))

    def records(self, line: Json) -> list[Record]:
        content = fields.table(line.get("message")).get("content")
        if line.get("role") == "user":
            text = fields.text_in(content)
            self._state["time"] = max(_time_in(text) or 0, self._state.get("time") or 0) or None
            return [self._record(event) for event in self._prompt(text)]
        if line.get("role") == "assistant":
            return [self._record(event, _UNSHOWN) for event in self._reply(content)]
        return super().records(line)

    def _prompt(self, text: str) -> list[Event]:
        events = events_of_prompt(text)
        if self._conversation.is_subagent:
            return as_brief(events)
        if "<user_query>" in text:
            self._state["marks_words"] = True
        elif self._state.get("marks_words"):  # Once Cursor is seen to mark the owner's words, bare text is its own.
            return [ContextAdded(each.text) if isinstance(each, Said) else each for each in events]
        return events

    def _reply(self, content: object) -> Iterator[Event]:
        for block in fields.blocks(content):
            kind = block.get("type")
            if kind == "text":
                yield from reply_in(fields.text(block.get("text")))
            elif kind == "tool_use":
                yield call_of(fields.text(block.get("name")), fields.arguments(block.get("input")))
            elif kind not in ("thinking", "redacted_thinking", "image"):
                fields.count_unknown(self._unread, "block", kind)

    def _record(self, event: Event, *before: Event) -> Record:
        key = key_of(self._conversation.name, event, self._state.setdefault("counts", {}))
        event = replace(event, call_id=key) if isinstance(event, Called) else event
        if time := self._state.get("time"):  # Only prompts have a time, to the minute. Labels need the order.
            self._state["time"] = time + _STEP_SECONDS
        return Record(self._conversation, [*before, event], key, time, cwd=self._folder)

    @cached_property
    def _conversation(self) -> Conversation:
        folder = self._path.parent
        parent = folder.parent.name if folder.name == "subagents" else ""
        return Conversation("cursor", self._file_stem, parent, bool(parent))

    @cached_property
    def _folder(self) -> str:
        slug = next((each.parent.name for each in self._path.parents if each.name == "agent-transcripts"), "")
        self._state["cwd"] = self._state.get("cwd") or (folder_named(slug) if any(map(str.isalnum, slug)) else "")
        return str(self._state["cwd"])


def _time_in(prompt: str) -> float | None:
    """As in "Monday, Aug 24, 2026, 3:01 PM (UTC-5)"."""
    stamp = found[1] if (found := _STAMP.search(prompt)) else ""
    if not (parts := _IN_PROSE.search(stamp)):
        return fields.moment(stamp)
    month, day, year, hour, minute, half, sign, hours_ahead, minutes_ahead = parts.groups("")
    hours = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
    ahead = (int(hours_ahead or 0) * 3600 + int(minutes_ahead or 0) * 60) * (-1 if sign == "-" else 1)
    try:
        local = datetime(int(year), _MONTHS.index(month) + 1, int(day), hours, int(minute), tzinfo=UTC)
    except ValueError:
        return None
    return fields.moment(local.timestamp() - ahead)
