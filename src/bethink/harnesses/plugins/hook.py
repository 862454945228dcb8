"""The events that the shared script sends."""

from __future__ import annotations

from bethink.harnesses.hook import WRITTEN_TEXT, HookFormat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

_WRITTEN_TEXT = (*WRITTEN_TEXT, "oldString", "newString", "oldText", "newText", "old_text", "new_text")


class PluginHook(HookFormat):
    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not (event := super().event_of(payload)):
            return None
        name, body = event[0], dict(event[1])
        if isinstance(arguments := body.get("toolInput"), dict):
            body["toolInput"] = {key: value for key, value in arguments.items() if key not in _WRITTEN_TEXT}
        if isinstance(output := body.get("toolOutput"), str):
            from bethink.core.failures import both_ends

            body["toolOutput"] = both_ends(output)
        return name, body

    def is_start(self, payload: Json) -> bool:
        return payload.get("event") == "session-start" and payload.get("ownProcess") is True
