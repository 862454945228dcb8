"""Between a harness's hook payloads and bethink's events."""

from __future__ import annotations

from bethink.core import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

EVENTS = {
    "SessionStart": "session-start",
    "SubagentStart": "session-start",
    "UserPromptSubmit": "user-prompt-submit",
    "PreToolUse": "pre-tool",
    "PostToolUse": "post-tool",
    "PostToolUseFailure": "post-tool",
    "PreCompact": "compaction",
    "PostCompact": "compaction",
    "Stop": "stop",
    "StopFailure": "stop",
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
WRITTEN_TEXT = (
    *("content", "contents", "edits", "new_source", "file_text"),
    *(side + text for side in ("old", "new") for text in ("_string", "_str", "_text", "String", "Text")),
)
CONTEXT_CAP = 10_000
_CUT = "\n(The rest does not fit here: search memory for it, and tell the owner.)\n</bethink-memory>"


class HookFormat:
    """The form that most harnesses share. A plugin sends bethink's own events, and is given its replies."""

    is_capped = False  # whether it is known to hide a context that has an `excess`

    def claims(self, payload: Json) -> bool:
        """Whether it is this harness's, where the command line names none or the harness is among `BORROWERS`."""
        return False

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        """The event's name and body, or None for one that is of no concern."""
        if "hook_event_name" not in payload:
            return (payload["event"], payload) if payload.get("event") in EVENTS.values() else None
        if not (name := EVENTS.get(str(payload["hook_event_name"]), "")):
            return None
        body = {ours: payload[theirs] for theirs, ours in _FIELDS.items() if isinstance(payload.get(theirs), str)}
        arguments = without_written_text(payload.get("tool_input"))
        stage = "before" if payload["hook_event_name"] == "PreCompact" else "after"
        return name, body | {"toolInput": arguments, "stage": stage} | (_result(payload) if name == "post-tool" else {})

    def output_for(self, payload: Json, reply: Json) -> Json:
        """What the harness is to read. Nothing is ever said at a stop, where any context would continue the turn."""
        if "hook_event_name" not in payload:
            return reply
        said = {}
        if context := context_in(reply):
            said = {"additionalContext": self._fitted(context)}
        if reply.get("deny"):
            said = {"permissionDecision": "deny", "permissionDecisionReason": reply["deny"]}
        output: Json = {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **said}} if said else {}
        return output | ({"systemMessage": reply["notice"]} if reply.get("notice") else {})

    def excess(self, context: str) -> int:
        """By how many characters a text is too long for the harness to show whole."""
        return len(context.encode("utf-16-le", "replace")) // 2 - CONTEXT_CAP

    def _fitted(self, context: str) -> str:
        """The last lines go, and so a prompt's memories before identity."""
        if not self.is_capped or self.excess(context) <= 0:
            return context
        import bisect

        room = bisect.bisect_right(range(len(context)), 0, key=lambda length: self.excess(context[:length] + _CUT)) - 1
        end = context.rfind("\n", room // 2, room + 1)
        kept = context[: room if end < 0 else end]
        return kept if kept.endswith("</bethink-memory>") else kept + _CUT

    def is_start(self, payload: Json) -> bool:
        """Whether a session starts, and the hook's environment shows from whose shell."""
        return payload.get("hook_event_name") == "SessionStart"

    def started(self, session: str) -> None:
        """Runs once a start has been answered."""


def context_in(reply: Json) -> str:
    return "\n".join(filter(None, (reply.get("identity"), reply.get("inject"))))


def without_written_text(arguments: object) -> object:
    if not isinstance(arguments, dict):
        return arguments
    return {key: value for key, value in arguments.items() if key not in WRITTEN_TEXT}


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_object(given: object) -> Json:
    """Some fields hold JSON in a string, and a tool that takes bare text has it as "input"."""
    try:
        value = quick_json.loads(given) if isinstance(given, str) else given
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, dict) else {"input": given}


def _result(payload: Json) -> Json:
    """What a command printed, and whether it failed. A harness that gives bare text does not say."""
    arguments, response = payload.get("tool_input"), payload.get("tool_response")
    if not (isinstance(arguments, dict) and arguments.get("command")) or payload.get("is_interrupt"):
        return {}
    has_failed = True if payload["hook_event_name"] == "PostToolUseFailure" else None
    if isinstance(response, dict):
        response, has_failed = f"{response.get('stdout') or ''}\n{response.get('stderr') or ''}", bool(has_failed)
    output = payload.get("error") or response
    if not isinstance(output, str):
        return {}
    from bethink.core.output_ends import both_ends

    return {"toolOutput": both_ends(output), "toolFailed": has_failed}


hook = HookFormat()
