"""Between a harness's payloads and bethink's events. Claude Code and Codex share one form."""

from __future__ import annotations

import os

TYPE_CHECKING = False  # Importing `typing` would take as long as all the rest.
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

HARNESSES = ("claude-code", "codex", "openclaw")

_EVENTS = {
    "SessionStart": "session-start",
    "SubagentStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool",
    "PostToolUse": "post-tool",
    "PostToolUseFailure": "post-tool",
    "PreCompact": "compaction",
    "PostCompact": "compaction",
    "Stop": "stop",
    "SessionEnd": "stop",
}
_FIELDS = {
    "session_id": "sessionKey",
    "cwd": "project",
    "transcript_path": "transcriptPath",
    "agent_id": "agentId",
    "source": "source",
    "prompt": "userMessage",
    "tool_name": "toolName",
    "tool_use_id": "toolUseId",
}
# What a tool writes into a file may be large or confidential, and has no bearing on labels.
_WRITTEN_TEXT = ("content", "new_string", "old_string", "edits", "new_source")
# Claude Code replaces its own variable in a session that it starts, so this one names the session outside.
_OUTER_SESSION = "BETHINK_CLAUDE_CODE_SESSION"


def event_of(payload: Json, harness: str | None) -> tuple[str, Json] | None:
    """The event's name and body, or None for one that is of no concern. A plugin sends them ready made."""
    if "hook_event_name" not in payload:
        name, body = str(payload.get("event")), {"harness": harness} | payload
        return (name, body) if name in _EVENTS.values() else None
    if not (name := _EVENTS.get(str(payload["hook_event_name"]), "")):
        return None
    body = {ours: payload[theirs] for theirs, ours in _FIELDS.items() if isinstance(payload.get(theirs), str)}
    body["harness"] = harness or _harness_of(payload)
    if isinstance(arguments := payload.get("tool_input"), dict):
        arguments = {key: value for key, value in arguments.items() if key not in _WRITTEN_TEXT}
    body |= {"toolInput": arguments, "stage": "before" if payload["hook_event_name"] == "PreCompact" else "after"}
    if payload["hook_event_name"] == "SessionStart":
        body["shells"] = _shells()
    return name, body


def may_label(prompt: Json) -> bool:
    """Whether a prompt may name a file or come from someone else. Any other can go unrecorded."""
    return prompt.get("speaker") == "other" or any(mark in str(prompt.get("userMessage")) for mark in ("@", "<", "## "))


def output_for(payload: Json, reply: Json) -> Json:
    """What the harness is to read. Nothing is ever said at a stop, where any context would continue the turn."""
    if "hook_event_name" not in payload:
        return reply
    specific = {}
    if context := "\n".join(filter(None, (reply.get("identity"), reply.get("inject")))):
        specific = {"additionalContext": context}
    if reply.get("deny"):
        specific = {"permissionDecision": "deny", "permissionDecisionReason": reply["deny"]}
    output: Json = {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **specific}} if specific else {}
    return output | ({"systemMessage": reply["notice"]} if reply.get("notice") else {})


def name_session_to_its_shell(payload: Json, body: Json) -> None:
    """Claude Code runs this file before each shell command."""
    path = os.environ.get("CLAUDE_ENV_FILE")
    if path and payload.get("hook_event_name") == "SessionStart" and body["harness"] == "claude-code":
        import shlex

        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(f"export {_OUTER_SESSION}={shlex.quote(body.get('sessionKey', ''))}\n")


def _harness_of(payload: Json) -> str:
    log = payload.get("transcript_path", "")
    logs_as_codex = "model" in payload if log is None else os.path.basename(str(log)).startswith("rollout-")
    return "codex" if "turn_id" in payload or logs_as_codex else "claude-code"


def _shells() -> list[Json]:
    from bethink.memory.shell import Shell, surrounding_shells

    outer = os.environ.get(_OUTER_SESSION)
    shells = [*surrounding_shells(), *([Shell("claude-code", outer)] if outer else [])]
    return [{"harness": shell.harness, "sessionKey": shell.session} for shell in shells]
