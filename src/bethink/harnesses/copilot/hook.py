from __future__ import annotations

import os

from bethink.core import quick_json
from bethink.harnesses.copilot.calls import command_outcome, usual_call
from bethink.harnesses.hook import HookFormat, as_object, context_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

LOG_NAME = "events.jsonl"

# A payload does not name its event. The first of these keys that it has tells it.
_EVENT_BY_KEY = {
    "transformedPrompt": "UserPromptSubmit",
    "toolResult": "PostToolUse",
    "toolName": "PreToolUse",
    "stopReason": "Stop",
    "agentName": "SubagentStart",
    "trigger": "PreCompact",
    "source": "SessionStart",
    "reason": "SessionEnd",
}
_BUILT_IN_SERVER = "github-mcp-server"
# Where a hook is registered under Claude Code's name for its event, it is given Claude Code's fields and tools.
_OWN_KEYS = {
    "session_id": "sessionId",
    "tool_name": "toolName",
    "tool_input": "toolArgs",
    "transcript_path": "transcriptPath",
}
_OWN_TOOLS = {
    "Read": "view",
    "Write": "create",
    "Agent": "task",
    "TodoWrite": "update_todo",
    "AskUserQuestion": "ask_user",
}


def root() -> str:
    return os.path.abspath(os.environ.get("COPILOT_HOME") or os.path.join(os.path.expanduser("~"), ".copilot"))


def log_of(session: str) -> str:
    """Empty for an id under which no session is kept, such as a subagent's."""
    folder = os.path.join(root(), "session-state", session)
    return os.path.join(folder, LOG_NAME) if session.replace("-", "").isalnum() and os.path.isdir(folder) else ""


class _Hook(HookFormat):
    def claims(self, payload: Json) -> bool:
        """Also in the form that it gives to Claude Code's hooks. Claude Code names its log, and gives no time."""
        is_dated = "timestamp" in payload and ("sessionId" in payload or "session_id" in payload)
        return is_dated and str(payload.get("transcript_path", LOG_NAME)).endswith(LOG_NAME)

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not (name := _event_name(payload)):
            return None if "hook_event_name" in payload else super().event_of(payload)
        payload = {_OWN_KEYS.get(key, key): value for key, value in payload.items()}
        session, parent = payload["sessionId"], payload.get("parentAgentId")
        if name == "SubagentStart":
            session, parent = payload.get("agentId"), parent or session
        usual = {key: payload.get(key) for key in ("cwd", "source", "prompt")}
        usual |= {"hook_event_name": name, "session_id": session}
        if not parent:  # A subagent's events are in its parent's log.
            usual["transcript_path"] = payload.get("transcriptPath") or log_of(session)
        event = super().event_of(usual | _call_in(payload)) if session else None
        return event and (event[0], event[1] | ({"parentSessionKey": parent, "subagent": True} if parent else {}))

    def output_for(self, payload: Json, reply: Json) -> Json:
        if not (name := _event_name(payload)):
            return super().output_for(payload, reply)
        if reply.get("deny"):
            return {"permissionDecision": "deny", "permissionDecisionReason": reply["deny"]}
        if not (context := context_in(reply)):
            return {}
        if name == "UserPromptSubmit":
            return {"modifiedTransformedPrompt": f"{payload['transformedPrompt']}\n\n{context}"}
        return {"additionalContext": context}

    def is_start(self, payload: Json) -> bool:
        return _event_name(payload) == "SessionStart"


def _event_name(payload: Json) -> str:
    if "hook_event_name" in payload:  # Not a prompt: what that hook says is dropped.
        name = str(payload["hook_event_name"])
        is_known = name in ("SessionStart", "PreToolUse", "PostToolUse", "PreCompact", "Stop", "SessionEnd")
        return name if is_known and isinstance(payload.get("session_id"), str) else ""
    found = (name for key, name in _EVENT_BY_KEY.items() if key in payload)
    name = next(found, "") if isinstance(payload.get("sessionId"), str) else ""
    return "PostToolUseFailure" if name == "PreToolUse" and "error" in payload else name


def _call_in(payload: Json) -> Json:
    if not isinstance(tool := payload.get("toolName"), str):
        return {}
    tool = _OWN_TOOLS.get(tool, tool)
    tool, arguments = usual_call(tool, as_object(payload.get("toolArgs")), _servers() if "-" in tool else ())
    call: Json = {"tool_name": tool, "tool_input": arguments}
    if isinstance(result := payload.get("toolResult"), dict):
        printed, has_failed, _ = command_outcome(str(result.get("textResultForLlm") or ""))
        call["tool_response"] = {"stdout": printed}
        if has_failed or result.get("resultType") != "success":
            call["hook_event_name"] = "PostToolUseFailure"
    return call


def _servers() -> list[str]:
    try:
        with open(os.path.join(root(), "mcp-config.json"), "rb") as file:
            return [_BUILT_IN_SERVER, *map(str, quick_json.loads(file.read().decode("utf-8-sig"))["mcpServers"])]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return [_BUILT_IN_SERVER]


hook = _Hook()
