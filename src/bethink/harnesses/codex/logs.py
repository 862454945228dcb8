"""Codex's rollouts: bare items (the first versions), events beside items, and completed items (the newest)."""

from __future__ import annotations

import re

from bethink.core.addresses import repository_at
from bethink.harnesses.codex.results import TOOLS, in_subagent_notifications
from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.events import (
    Called,
    ContextAdded,
    Conversation,
    Event,
    LineFormat,
    Planned,
    Record,
    Returned,
    Said,
)
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief, prompt_events

HARNESS = "codex"

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_BOOKKEEPING = ("world_state", "token_usage_record")
_SILENT_ITEMS = ("reasoning", "ghost_snapshot", "compaction", "compaction_summary", "tool_search_output")
_SILENT_COMPLETIONS = ("Reasoning", "ContextCompaction", "SubAgentActivity", "CollabAgentToolCall", "ImageView")
_NOTICES = ("# AGENTS.md instructions", "Another language model started to solve", "Warning: apply_patch was requested")
# The editor extension and the desktop application put their context before the owner's words.
_EDITOR_CONTEXT = re.compile(r"\s*# .*^## My request(?: for Codex)?:[ \t]*$", re.DOTALL | re.MULTILINE)
_MENTIONED_FILE = re.compile(r"^## [^\n]*?: (.+)$", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
# The command comes first, and may hold anything.
_HEADING_END = re.compile(
    r"^Wall time: .*\n(?:(?:Process|Original token|Total output) .*\n){0,3}Output:\n", re.MULTILINE
)
_FAILURES = (
    "apply_patch verification failed",
    "failed to ",
    "exec_command failed",
    "execution error",
    "tool call error",
)
_SWITCHED = re.compile(r"^Switched to (?:a new )?branch '(\S+)'$", re.MULTILINE)
_MOST_REMEMBERED = 32


class Codex(LineFormat):
    """A fork replays its parent's records with new times, and messages have no ids.

    So a turn is known by all that came before it: its key is a hash chain that starts at the oldest ancestor's id.
    """

    @staticmethod
    def recognises(line: Json) -> bool:
        return (line.get("type") in _ENVELOPES and "payload" in line) or _is_bare_header(line)

    def parse(self, line: Json) -> Record | None:
        state, payload = self._state, fields.table(line.get("payload"))
        events = [event for event in self._events(line, payload) if not self._is_echo(event, payload)]
        session = state.get("session") or self._file_stem
        is_named = payload.get("type") == "thread_name_updated" and payload.get("thread_id") in (None, session)
        title = fields.text(payload.get("thread_name")) if is_named else ""
        if not events and not title:
            return None
        key = state.get("chain") or session
        for event in events:
            if isinstance(event, Said | Called):
                link = event.text if isinstance(event, Said) else event.call_id or event.tool
                state.update(chain=fields.digest(state.get("chain") or session, link), begun=True)
        conversation = Conversation(HARNESS, session, state.get("parent", ""), state.get("is_subagent", False), title)
        time = fields.moment(line.get("timestamp")) or state.get("started")
        item = fields.table(payload.get("item")) or payload or line
        ref = fields.name(item.get("call_id")) or fields.name(item.get("id")) or None
        cwd = state.get("cwd", "")
        repository = state.get("repository", "") if cwd == state.get("first_cwd") else ""
        epoch, branch = state.get("epoch", 0), self._branch_after(events)
        record = Record(conversation, events, key, time, ref, cwd, epoch, repository=repository, branch=branch)
        record.is_scripted = state.get("is_scripted", False)
        return record

    def _branch_after(self, events: list[Event]) -> str:
        """Codex notes the branch only at the start. After that, git's own words tell of it."""
        for event in events:
            if isinstance(event, Returned) and (switched := _SWITCHED.search(event.text, 0, 2000)):
                self._state["branch"] = switched[1]
        return str(self._state.get("branch", ""))

    def _events(self, line: Json, payload: Json) -> list[Event]:
        kind = line.get("type")
        if kind == "response_item":
            return self._item_events(payload)
        if kind == "event_msg":
            return self._message_events(payload)
        if kind == "session_meta" or _is_bare_header(line):
            self._begin(payload or line, is_bare=kind is None)
        elif kind == "turn_context":
            self._state["cwd"] = fields.text(payload.get("cwd")) or self._state.get("cwd", "")
        elif kind == "compacted":
            self._state["epoch"] = self._state.get("epoch", 0) + 1
        elif self._state.get("is_bare"):
            return [] if "record_type" in line else self._item_events(line)
        elif kind not in _BOOKKEEPING:
            fields.count_unknown(self._unread, "record", kind)
        return []

    def _begin(self, meta: Json, *, is_bare: bool) -> None:
        session, forked_from = fields.name(meta.get("id")), fields.name(meta.get("forked_from_id"))
        if not self._state.get("begun"):
            self._state["chain"] = forked_from or session
        if "session" in self._state:  # an ancestor's header, replayed
            return
        source = fields.table(meta.get("source"))
        spawn = fields.table(fields.table(source.get("subagent")).get("thread_spawn"))
        spawner = fields.name(spawn.get("parent_thread_id")) or fields.name(meta.get("parent_thread_id"))
        self._state.update(
            session=session,
            parent=spawner or forked_from,
            is_subagent=bool(spawner) or "subagent" in source,
            is_bare=is_bare,
            is_scripted=meta.get("source") in ("exec", "mcp") or meta.get("originator") == "codex_exec",
            cwd=fields.text(meta.get("cwd")),
            first_cwd=fields.text(meta.get("cwd")),
            repository=repository_at(fields.text(fields.table(meta.get("git")).get("repository_url"))),
            branch=fields.text(fields.table(meta.get("git")).get("branch")),
            started=fields.moment(meta.get("timestamp")),
        )

    def _is_echo(self, event: Event, payload: Json) -> bool:
        """Messages, calls and results can each be written twice: for the model, and for the screen."""
        if isinstance(event, Said):
            said, form = fields.digest(event.role, event.text.strip()), fields.text(payload.get("type"))
            is_echo = said == self._state.get("said") and form not in self._state["forms"]
            self._state.update(said=said, forms=[*self._state["forms"], form] if is_echo else [form])
            return is_echo
        if isinstance(event, Called | Returned) and event.call_id:
            if isinstance(event, Returned) and not event.failed:
                return False
            seen, mark = self._state.setdefault("seen", []), f"{type(event).__name__} {event.call_id}"
            if mark in seen:
                return True
            seen[:] = [*seen[-_MOST_REMEMBERED:], mark]
        return False

    def _message_events(self, message: Json) -> list[Event]:
        kind = message.get("type")
        if kind == "user_message":
            return self._prompt(fields.text(message.get("message")))
        if kind == "agent_message":
            return [Said("assistant", fields.text(message.get("message")))]
        if kind == "item_completed":
            return self._completion_events(fields.table(message.get("item")))
        if kind == "web_search_end":
            return [Called("web_search", fields.table(message.get("action")), indexed=False)]
        return []  # progress for the screen

    def _completion_events(self, item: Json) -> list[Event]:
        kind, call_id = item.get("type"), fields.name(item.get("id"))
        if kind == "UserMessage":
            return self._prompt(fields.text_in(item.get("content")))
        if kind == "AgentMessage":
            return [Said("assistant", fields.text_in(item.get("content")) or fields.text(item.get("text")))]
        if kind == "Plan":
            return [Planned(fields.text(item.get("text")))]
        failed = item.get("status") in ("failed", "declined") or item.get("exit_code") not in (None, 0)
        if kind == "CommandExecution":
            output = fields.text(item.get("aggregated_output")) or fields.text(item.get("stderr"))
            command = {"command": item.get("command"), "cwd": fields.text(item.get("cwd")).removeprefix("file://")}
            return [Called("shell", command, call_id), Returned(call_id, output, failed)]
        if kind == "McpToolCall":
            tool = f"mcp__{fields.text(item.get('server'))}__{fields.text(item.get('tool'))}"
            output = fields.text_in(fields.table(item.get("result")).get("content"))
            return [Called(tool, fields.arguments(item.get("arguments")), call_id), Returned(call_id, output, failed)]
        if kind == "FileChange":
            paths = list(fields.table(item.get("changes")))
            called = Called("apply_patch", {"path": ", ".join(paths), "paths": paths}, call_id)
            return [called, Returned(call_id, "", failed=True)] if failed else [called]
        if kind in ("WebSearch", "Extension", "DynamicToolCall"):
            tool = fields.text(item.get("kind")) or fields.text(item.get("tool")) or "web_search"
            return [Called(tool, {"query": item.get("query")}, call_id)]
        if kind not in _SILENT_COMPLETIONS:
            fields.count_unknown(self._unread, "item", kind)
        return []

    def _item_events(self, item: Json) -> list[Event]:
        kind = fields.text(item.get("type"))
        call_id = fields.name(item.get("call_id")) or fields.name(item.get("id"))
        if kind == "message":
            return self._model_message(item)
        if kind.endswith("_call"):
            given = item.get("arguments") or item.get("input") or item.get("action")
            return [Called(_tool_name(item), fields.arguments(given), call_id)]
        if kind.endswith("_call_output"):
            return [_result(call_id, item.get("output"))]
        if kind not in _SILENT_ITEMS:
            fields.count_unknown(self._unread, "item", kind)
        return []

    def _model_message(self, item: Json) -> list[Event]:
        text = fields.text_in(item.get("content"))
        if item.get("role") == "assistant":
            return [Said("assistant", text)]
        if not self._state.get("is_bare"):  # The owner's words come as events; these mix in injected context.
            return [ContextAdded(text), *in_subagent_notifications(text)]
        if folder := re.search(r"<cwd>([^<]+)</cwd>", text):
            self._state["cwd"] = folder[1]
        return self._prompt(text) if item.get("role") == "user" else [ContextAdded(text)]

    def _prompt(self, text: str) -> list[Event]:
        events = submitted(text)
        if self._state.get("is_subagent") and not text.startswith(_NOTICES):
            return as_brief(events)
        return events


def submitted(text: str) -> list[Event]:
    """What a prompt holds: the owner's words, and what Codex or an editor added."""
    if text.startswith(_NOTICES):
        return [ContextAdded(text)]
    events: list[Event] = []
    if context := _EDITOR_CONTEXT.match(text):
        events.append(ContextAdded(context[0], tuple(_MENTIONED_FILE.findall(context[0]))))
        text = text[context.end() :]
    return events + prompt_events(text)


def _is_bare_header(line: Json) -> bool:
    return "type" not in line and all(key in line for key in ("id", "timestamp", "instructions"))


def _tool_name(item: Json) -> str:
    name = fields.text(item.get("name")) or item["type"].removesuffix("_call")
    namespace = fields.text(item.get("namespace"))
    is_harness = not namespace or namespace.startswith(("functions", "multi_agent", "collaboration"))
    return name if is_harness else f"{namespace.rstrip('_')}__{name}"


def _result(call_id: str, output: object) -> Returned:
    text = fields.text_in(output) or fields.text(fields.table(output).get("content"))
    wrapper = fields.embedded_json(text)
    if "output" in wrapper:
        code = fields.table(wrapper.get("metadata")).get("exit_code")
        return Returned(call_id, fields.text(wrapper["output"]), code not in (None, 0))
    timed = _HEADING_END.search(text)
    heading, divider, printed = (
        (text[: timed.end()], "\n", text[timed.end() :]) if timed else text.partition("Output:\n")
    )
    if divider and (exited := _EXIT_CODE.search(heading)):
        return Returned(call_id, printed, exited[1] != "0")
    if (
        timed
        and text.startswith(("Command: ", "Chunk ID: ", "Wall time: "))
        and (running := _STILL_RUNNING.search(heading))
    ):
        return Returned(call_id, printed, process=running[1])
    return Returned(call_id, text, text.startswith(_FAILURES))


logs = Logs(Codex, tools=TOOLS, submitted=submitted, plan_element="proposed_plan")
