"""The events that a plugin sends."""

from __future__ import annotations

from bethink.harnesses.hook import HookFormat, without_written_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json


class PluginHook(HookFormat):
    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not (event := super().event_of(payload)):
            return None
        name, body = event[0], event[1] | {"toolInput": without_written_text(event[1].get("toolInput"))}
        if isinstance(output := body.get("toolOutput"), str):
            from bethink.core.output_ends import both_ends

            body["toolOutput"] = both_ends(output)
        return name, body

    def is_start(self, payload: Json) -> bool:
        return payload.get("event") == "session-start" and payload.get("ownProcess") is True
