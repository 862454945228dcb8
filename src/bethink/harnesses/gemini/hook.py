from __future__ import annotations

from bethink.harnesses.gemini.calls import SHELL, command_outcome, unwrapped, usual_call
from bethink.harnesses.hook import HookFormat, table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

_USUAL_EVENTS = {
    "BeforeAgent": "UserPromptSubmit",
    "BeforeTool": "PreToolUse",
    "AfterTool": "PostToolUse",
    "AfterAgent": "Stop",
    "PreCompress": "PreCompact",
}


class _Hook(HookFormat):
    def claims(self, payload: Json) -> bool:
        """Its start and end have Claude Code's names, but a time, and a log in `chats`."""
        is_own_log = "/chats/" in str(payload.get("transcript_path")).replace("\\", "/")
        return str(payload.get("hook_event_name")) in _USUAL_EVENTS or (is_own_log and "timestamp" in payload)

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if "hook_event_name" not in payload:
            return super().event_of(payload)
        name = str(payload["hook_event_name"])
        if name == "PreCompress" and payload.get("trigger") != "manual":
            return None  # It comes before every request, whether or not anything is compressed.
        event = super().event_of(payload | {"hook_event_name": _USUAL_EVENTS.get(name, name)} | _call_in(payload))
        # Under --prompt the context of a start is put before the prompt, and a resumed session then drops both.
        return event and (event[0], event[1] | ({"contextWithPrompt": True} if name == "SessionStart" else {}))

    def output_for(self, payload: Json, reply: Json) -> Json:
        if "hook_event_name" in payload and reply.get("deny"):
            return {"decision": "deny", "reason": reply["deny"]}
        return super().output_for(payload, reply)


def _call_in(payload: Json) -> Json:
    if not isinstance(tool := payload.get("tool_name"), str):
        return {}
    given, mcp, response = (table(payload.get(key)) for key in ("tool_input", "mcp_context", "tool_response"))
    tool, arguments = usual_call(tool, given, str(mcp.get("server_name") or ""), str(mcp.get("tool_name")))
    call: Json = {"tool_name": tool, "tool_input": arguments, "tool_response": None}
    if tool == SHELL and isinstance(result := response.get("llmContent"), str):
        printed, has_failed = command_outcome(unwrapped(result))
        call["tool_response"] = {"stdout": printed}
        if has_failed or response.get("error"):
            call["hook_event_name"] = "PostToolUseFailure"
    return call


hook = _Hook()
