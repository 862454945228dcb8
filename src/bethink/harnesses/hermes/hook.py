from __future__ import annotations

import os

from bethink.harnesses.hermes.home import home, owners_in, speaker_on
from bethink.harnesses.hook import WRITTEN_TEXT, HookFormat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json


class _Hook(HookFormat):
    """The plugin sends bethink's own events, with the platform and the sender in place of the speaker."""

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        if not (event := super().event_of(payload)):
            return None
        name, body = event[0], dict(event[1])
        folder = os.path.dirname(str(body.get("transcriptPath") or "")) or home()
        if "platform" in body:
            body["speaker"] = _speaker(body, folder)
        if isinstance(arguments := body.get("toolInput"), dict):
            body["toolInput"] = {key: value for key, value in arguments.items() if key not in WRITTEN_TEXT}
            if body.get("toolName") == "memory":  # Hermes' own, whose files its later sessions start with
                path = os.path.join(folder, "memories", "USER.md" if arguments.get("target") == "user" else "MEMORY.md")
                body |= {"toolName": "write_file", "toolInput": {"path": path}}
        return name, body

    def is_start(self, payload: Json) -> bool:
        return payload.get("event") == "session-start" and not payload.get("subagent")


def _speaker(body: Json, folder: str) -> str:
    platform, sender = str(body["platform"]), str(body.get("sender"))
    speaker = speaker_on(platform, sender, [])
    # In a conversation that several people share, each message opens with its sender's name.
    if speaker != "other" or str(body.get("userMessage")).startswith("["):
        return speaker
    return speaker_on(platform, sender, owners_in(folder))


hook = _Hook()
