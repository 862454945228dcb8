from __future__ import annotations

from bethink.harnesses.hook import table
from bethink.harnesses.plugins.hook import PluginHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json


class _Hook(PluginHook):
    """Besides the plugin's events, that of a script `hooks/PreToolUse`, for a Cline that loads no plugins."""

    def claims(self, payload: Json) -> bool:
        return "taskId" in payload and ("tool_call" in payload or "preToolUse" in payload)

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not self.claims(payload):
            return super().event_of(payload)
        call, roots = table(payload.get("tool_call") or payload.get("preToolUse")), payload.get("workspaceRoots")
        event = {
            "event": "pre-tool",
            "sessionKey": table(payload.get("sessionContext")).get("rootSessionId") or payload["taskId"],
            "project": roots[0] if isinstance(roots, list) and roots else None,
            "toolName": call.get("name") or call.get("toolName"),
            "toolInput": call.get("input") or call.get("parameters"),
        }
        return super().event_of(event)

    def output_for(self, payload: Json, reply: Json) -> Json:
        if not self.claims(payload):
            return super().output_for(payload, reply)
        return {"cancel": True, "errorMessage": reply["deny"]} if reply.get("deny") else {}


hook = _Hook()
