"""Claude Code's session logs, those of its subagents included."""

from __future__ import annotations

import re
from dataclasses import replace

from bethink.harnesses.claude_code.results import TOOLS, in_task_notifications, typed_in_refusal
from bethink.harnesses.claude_code.sessions import sessions
from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.calls import tool_result, tool_use
from bethink.harnesses.logs.events import (
    Called,
    ContextAdded,
    Conversation,
    Event,
    LineFormat,
    Record,
    Returned,
    Said,
)
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief, prompt_events

HARNESS = "claude-code"

_BOOKKEEPING = re.compile(
    r"system|progress|summary|queue-operation|file-history-[a-z]+|(?:custom|ai)-title|last-prompt|tag|pr-link"
    r"|(?:permission-)?mode|agent-(?:name|color|setting)|worktree-state|attribution-snapshot|content-replacement"
    r"|api-request(?:-[a-z]+)?|atis-latch|tools-used|call-started|cost-state|bridge-session"
)
_SILENT_BLOCKS = ("thinking", "redacted_thinking", "image", "document", "tool_reference")
# Notices that older versions file under "user" with no flag.
_NOTICES = (
    "[Request interrupted by user",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Base directory for this skill:",
    "Stop hook feedback:",
    "Unknown slash command:",
    "[Image: source: ",
    "<task-notification>",
    "<bash-stdout>",
)
_WORDED_BY_THE_HARNESS = ("system", "suggestion_accepted")
_PROGRAM_ENTRIES = ("sdk", "mcp", "claude-code-github-action")
_OUTSIDE_ORIGINS = ("channel", "peer")
_OUTSIDE_MESSAGE = re.compile(r"\s*<(?:channel|teammate-message|cross-session-message)[\s>]")
_SLASH_COMMAND = re.compile(
    r"(?><command-message>[^<]*</command-message>\s*)?<command-name>([^<]*)</command-name>"
    r"(?>.{0,500}?<command-args>)(.*)</command-args>",
    re.S,
)
_IN_BACKGROUND = re.compile(r"Command running in background with ID: ([\w-]+)")
_BEFORE_EXIT_CODES = ("0.", "1.", "2.0.")  # Later versions start a failed command's result with "Exit code".
_OWN_COMMAND = re.compile(r"<bash-input>(.*)</bash-input>", re.S)
_IDE_SELECTION = re.compile(r"<ide_selection>The user selected the lines \d+ to \d+ from ([^<\n]+):\n")


class ClaudeCode(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        kind = fields.text(line.get("type"))
        if kind in ("user", "assistant"):
            return "sessionId" in line and "message" in line
        return bool(_BOOKKEEPING.fullmatch(kind)) and any(key in line for key in ("sessionId", "leafUuid", "snapshot"))

    def parse(self, line: Json) -> Record | None:
        self._note_compaction(line)
        events = self._events(line)
        title = fields.text(line.get("customTitle")) or fields.text(line.get("aiTitle"))
        if not events and not title:
            return None
        ref, time = fields.name(line.get("uuid")), fields.moment(line.get("timestamp"))
        conversation = self._conversation(line, title)
        cwd = self._state["cwd"] = fields.text(line.get("cwd")) or self._state.get("cwd", "")
        key = ref if len(ref) >= 32 else f"{ref} {time}"  # Only a real UUID is unique by itself.
        branch = fields.text(line.get("gitBranch")).removesuffix("HEAD")  # which stands for none
        record = Record(conversation, events, key, time, ref or None, cwd, self._state.get("epoch", 0), branch=branch)
        record.is_scripted, record.is_warm_up = _is_scripted(line), self._is_warm_up(line, conversation)
        return record

    def _is_warm_up(self, line: Json, conversation: Conversation) -> bool:
        """Such a subagent is given that one word, and whatever it answers is thrown away."""
        if conversation.is_subagent and line.get("type") == "user" and not line.get("parentUuid"):
            prompt = fields.text_in(fields.table(line.get("message")).get("content"))
            if prompt.strip() == "Warmup":
                self._state["warm_up"] = conversation.name
            elif prompt and self._state.get("warm_up") == conversation.name:
                del self._state["warm_up"]
        return conversation.name == self._state.get("warm_up")

    def _note_compaction(self, line: Json) -> None:
        """A boundary and the summary after it are one compaction. Either can be missing."""
        boundary, summary = line.get("subtype") == "compact_boundary", bool(line.get("isCompactSummary"))
        if boundary or (summary and not self._state.get("awaits_summary")):
            self._state["epoch"] = self._state.get("epoch", 0) + 1
        if boundary or summary:
            self._state["awaits_summary"] = boundary

    def _conversation(self, line: Json, title: str) -> Conversation:
        previous = self._state.get("session", "")
        session = fields.name(line.get("sessionId")) or previous or self._file_stem
        if line.get("isSidechain"):
            agent = fields.name(line.get("agentId")) or "sidechain"
            return Conversation(HARNESS, sessions.subagent_name(session, agent), session, is_subagent=True)
        self._state["session"] = session
        # A resumed log starts with copies of the old session's records, under the old id or marked as forked.
        parent = fields.name(fields.table(line.get("forkedFrom")).get("sessionId")) or previous
        return Conversation(HARNESS, session, "" if parent == session else parent, title=title)

    def _events(self, line: Json) -> list[Event]:
        kind, message = line.get("type"), fields.table(line.get("message"))
        if kind in ("user", "assistant") and not isinstance(message.get("content"), str | list):
            self._unread["message without content"] += 1
        elif kind == "user":
            return self._user_events(line, message["content"])
        elif kind == "assistant":
            made_up = line.get("isApiErrorMessage") or message.get("model") == "<synthetic>"
            return [] if made_up else self._assistant_events(message["content"])
        elif kind == "attachment":
            return self._attachment_events(line, fields.table(line.get("attachment")))
        elif kind == "progress":
            return _subagent_calls(fields.table(line.get("data")))
        elif not _BOOKKEEPING.fullmatch(fields.text(kind)):
            fields.count_unknown(self._unread, "record", kind)
        return []

    def _assistant_events(self, content: object) -> list[Event]:
        events: list[Event] = []
        for block in fields.blocks(content):
            kind = fields.text(block.get("type"))
            if kind == "text":
                events.append(Said("assistant", fields.text(block.get("text"))))
            elif kind.endswith("tool_use"):
                events.append(tool_use(block))
            elif kind not in _SILENT_BLOCKS and not kind.endswith("tool_result"):
                fields.count_unknown(self._unread, "block", kind)
        return events

    def _user_events(self, line: Json, content: object) -> list[Event]:
        blocks = fields.blocks(content)
        # Text beside a tool's result is the harness's remark on that result.
        by_harness = "toolUseResult" in line or any(block.get("type") == "tool_result" for block in blocks)
        events: list[Event] = []
        for block in blocks:
            kind, text = block.get("type"), fields.text(block.get("text"))
            if kind == "tool_result":
                events.append(_noted(tool_result(block), line))
            elif kind == "text":
                events += [ContextAdded(text)] if by_harness else _prompt(line, text)
            elif kind not in _SILENT_BLOCKS:
                fields.count_unknown(self._unread, "block", kind)
        return events

    def _attachment_events(self, line: Json, attachment: Json) -> list[Event]:
        kind = fields.text(attachment.get("type"))
        if kind == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            return self._user_events({**line, **attachment}, attachment.get("prompt"))
        if kind == "queued_command" and attachment["commandMode"] == "task-notification":
            text = fields.text_in(attachment.get("prompt"))
            return [ContextAdded(text), *in_task_notifications(text)]
        if kind.startswith("hook_"):
            return [ContextAdded(fields.text_in(attachment.get("content")))]
        if kind == "mcp_resource":
            server = fields.name(attachment.get("server")).lower()
            return [ContextAdded(outside="read a resource of an MCP server", sources=(server and f"mcp:{server}",))]
        paths = tuple(path for key in ("filename", "path") if (path := fields.text(attachment.get(key))))
        return [ContextAdded(paths=paths)] if paths else []


def _noted(result: Returned, line: Json) -> Returned:
    details = fields.table(line.get("toolUseResult"))
    started = _IN_BACKGROUND.match(result.text)
    process = fields.name(details.get("backgroundTaskId")) or (started[1] if started else "")
    is_early = fields.text(line.get("version")).startswith(_BEFORE_EXIT_CODES)
    return replace(result, process=process, details=details, may_be_forged=is_early)


def _subagent_calls(progress: Json) -> list[Event]:
    """The parent's log echoes a subagent's calls, which matters when the subagent's own log is not at hand."""
    content = fields.table(fields.table(progress.get("message")).get("message")).get("content")
    return [tool_use(block, indexed=False) for block in fields.blocks(content) if block.get("type") == "tool_use"]


def _origin(line: Json) -> object:
    origin = line.get("origin")
    return origin.get("kind") if isinstance(origin, dict) else origin


def _is_scripted(line: Json) -> bool:
    """The editor extension and the desktop application pass a person's words through the SDK too."""
    line = {**line, **fields.table(line.get("attachment"))}
    source, entry = fields.text(line.get("promptSource")), fields.text(line.get("entrypoint"))
    if source in _WORDED_BY_THE_HARNESS:
        return True
    if _origin(line) == "human" or source == "typed":
        return False
    return entry.startswith(_PROGRAM_ENTRIES) or (source == "sdk" and entry in ("", "cli"))


def _prompt(line: Json, text: str) -> list[Event]:
    origin = _origin(line)
    if origin in _OUTSIDE_ORIGINS or _OUTSIDE_MESSAGE.match(text):
        return [ContextAdded(text, outside="received a message from another agent or a channel")]
    flagged = any(line.get(flag) for flag in ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly"))
    if line.get("isSidechain"):
        brief = [] if flagged or text == "Warmup" or text.startswith(_NOTICES) else prompt_events(text)
        return as_brief(brief)
    if flagged or origin not in (None, "human") or text.lstrip().startswith(_NOTICES):
        return [ContextAdded(text), *in_task_notifications(text)]
    if own := _OWN_COMMAND.match(text):
        return [Called("Bash", {"command": own[1]}, indexed=False)]
    if (command := _SLASH_COMMAND.match(text)) and command[2].strip():
        return [Said("owner", f"{command[1]} {command[2].strip()}")]
    selected = tuple(_IDE_SELECTION.findall(text))
    return [*([ContextAdded(paths=selected)] if selected else []), *prompt_events(text)]


# A hook sees a prompt without the marks that its record will have.
logs = Logs(ClaudeCode, tools=TOOLS, submitted=lambda prompt: _prompt({}, prompt), typed_in_refusal=typed_in_refusal)
