from __future__ import annotations

import os

from bethink.harnesses.hermes.home import home, owners_in, speaker_on
from bethink.harnesses.hook import context_in, table
from bethink.harnesses.plugins.hook import PluginHook

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json


# Its shell hooks, which the owner may register by hand in place of the plugin.
_SHELL_EVENTS = {
    "on_session_start": "session-start",
    "pre_llm_call": "user-prompt-submit",
    "pre_tool_call": "pre-tool",
    "post_tool_call": "post-tool",
    "post_llm_call": "stop",
    "on_session_end": "stop",
}


class _Hook(PluginHook):
    """The plugin sends bethink's own events, with the platform and the sender in place of the speaker."""

    def claims(self, payload: Json) -> bool:
        return str(payload.get("hook_event_name")) in _SHELL_EVENTS

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not (event := super().event_of(_as_from_plugin(payload) if self.claims(payload) else payload)):
            return None
        name, body = event[0], dict(event[1])
        folder = os.path.dirname(str(body.get("transcriptPath") or "")) or home()
        if "platform" in body:
            body["speaker"] = _speaker(body, folder)
        if body.get("toolName") == "memory":  # Hermes' own, whose files its later sessions start with
            file = "USER.md" if table(body["toolInput"]).get("target") == "user" else "MEMORY.md"
            body |= {"toolName": "write_file", "toolInput": {"path": os.path.join(folder, "memories", file)}}
        return name, body

    def output_for(self, payload: Json, reply: Json) -> Json:
        if not self.claims(payload):
            return super().output_for(payload, reply)
        if reply.get("deny"):
            return {"action": "block", "message": reply["deny"]}
        context = context_in(reply) if payload["hook_event_name"] == "pre_llm_call" else ""
        return {"context": context} if context else {}

    def is_start(self, payload: Json) -> bool:
        is_plugins = payload.get("event") == "session-start" and not payload.get("subagent")
        return is_plugins or payload.get("hook_event_name") == "on_session_start"


def _as_from_plugin(payload: Json) -> Json:
    given = table(payload.get("extra")) | payload
    return {
        "event": _SHELL_EVENTS[given["hook_event_name"]],
        "sessionKey": given.get("session_id"),
        "project": given.get("cwd"),
        "transcriptPath": os.path.join(home(), "state.db"),
        "contextWithPrompt": True,
        "userMessage": given.get("user_message"),
        "platform": given.get("platform") or "",
        "sender": given.get("sender_id"),
        "toolName": given.get("tool_name"),
        "toolInput": given.get("tool_input") or given.get("args"),
    }


def _speaker(body: Json, folder: str) -> str:
    platform, sender = str(body["platform"]), str(body.get("sender"))
    speaker = speaker_on(platform, sender, [])
    # In a conversation that several people share, each message opens with its sender's name.
    if speaker != "other" or str(body.get("userMessage")).startswith("["):
        return speaker
    return speaker_on(platform, sender, owners_in(folder))


hook = _Hook()
