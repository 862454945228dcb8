"""bethink's plugin, which runs in Hermes' own Python. It passes on what happens, and shows what comes back."""

from __future__ import annotations

import json
import logging
import os
import subprocess
from pathlib import Path
from typing import Any

_TIMEOUT_SECONDS = 30  # The hook keeps its own, shorter deadline.
_WRITERS = ("terminal", "write_file", "patch")
_SUMMARY = "[CONTEXT COMPACTION"
_MOST_REMEMBERED = 1000

log = logging.getLogger(__name__)


def register(context: Any) -> None:
    plugin = Plugin(Path(__file__).parent)
    # Hermes limits the size of each callback's text, so these are two.
    context.register_hook("pre_llm_call", plugin.start)
    context.register_hook("pre_llm_call", plugin.prompt)
    context.register_hook("pre_tool_call", plugin.before_tool)
    context.register_hook("transform_tool_result", plugin.after_tool)
    context.register_hook("post_tool_call", plugin.after_own_memory)
    context.register_hook("subagent_start", plugin.adopt)
    context.register_hook("on_session_end", plugin.stop)


class Plugin:
    def __init__(self, folder: Path) -> None:
        self._command = json.loads((folder / "installation.json").read_text(encoding="utf-8"))["command"]
        self._log = str(folder.parent.parent / "state.db")
        # Hermes will put its latest session here. For now it is the one whose shell started Hermes, if any.
        self._outer_session = os.environ.get("HERMES_SESSION_ID", "")
        self._summaries: dict[str, int] = {}  # of each session that has started, a hash of its latest one
        self._parents: dict[str, str] = {}
        self._sessions_by_task: dict[str, str] = {}  # A call from `execute_code` names only its task.

    def start(self, session_id: str, conversation_history: Any = (), is_first_turn: bool = True, **more: Any) -> str:
        """No hook tells of a resumed session or of a compaction, so both are seen at the next prompt."""
        texts = (str(message.get("content")) for message in conversation_history)
        summary, known = hash("".join(text for text in texts if _SUMMARY in text)), self._summaries.get(session_id)
        _remember(self._summaries, session_id, summary)
        if known == summary:
            return ""
        # Of a session with a history, only the log says whether it was branched from another.
        source = "compact" if known is not None else "startup" if is_first_turn else "fork"
        return str(self._report("session-start", session_id, source=source, **_sender(more)).get("inject") or "")

    def prompt(self, session_id: str, user_message: Any, task_id: str = "", **more: Any) -> str:
        _remember(self._sessions_by_task, task_id, session_id)
        if isinstance(user_message, list):
            user_message = "\n".join(part.get("text", "") for part in user_message if isinstance(part, dict))
        reply = self._report("user-prompt-submit", session_id, userMessage=str(user_message), **_sender(more))
        return "\n".join(filter(None, (reply.get("identity"), reply.get("inject"))))

    def before_tool(self, **call: Any) -> dict[str, str] | None:
        denial = self._report_call("pre-tool", call).get("deny")
        return {"action": "block", "message": denial} if denial else None

    def after_tool(self, **call: Any) -> str | None:
        if call.get("tool_name") not in _WRITERS:
            return None
        result = _object(call.get("result")) if call["tool_name"] == "terminal" else {}
        printed = {"toolOutput": str(result.get("output") or ""), "toolFailed": bool(result.get("exit_code"))}
        remedy = self._report_call("post-tool", call, **(printed if result else {})).get("inject")
        return json.dumps(result | {"bethink": remedy}, ensure_ascii=False) if result and remedy else None

    def after_own_memory(self, **call: Any) -> None:
        """Hermes lets no plugin transform this tool's result."""
        if call.get("tool_name") == "memory":
            self._report_call("post-tool", call)

    def adopt(self, parent_session_id: str, child_session_id: str, **_: Any) -> None:
        _remember(self._parents, child_session_id, parent_session_id)

    def stop(self, session_id: str = "", **_: Any) -> None:
        self._report("stop", session_id)

    def _report_call(self, event: str, call: dict[str, Any], **more: Any) -> dict[str, Any]:
        session = call.get("session_id") or self._sessions_by_task.get(call.get("task_id", ""), "")
        named = {
            "toolName": call.get("tool_name"),
            "toolInput": call.get("args"),
            "toolUseId": call.get("tool_call_id"),
        }
        return self._report(event, session, **named, **more)

    def _report(self, event: str, session: str, **details: Any) -> dict[str, Any]:
        """A failure is logged and gives an empty reply, since the agent must be able to go on without memory."""
        if not session:
            return {}
        if parent := self._parents.get(session):
            details |= {"parentSessionKey": parent, "subagent": True}
        try:
            folder = os.path.abspath(os.environ.get("TERMINAL_CWD") or ".")
            body = {"event": event, "sessionKey": session, "project": folder, "transcriptPath": self._log, **details}
            done = subprocess.run(
                [*self._command, "hook", "hermes"],
                input=json.dumps(body, default=str).encode(),
                env={**os.environ, "HERMES_SESSION_ID": self._outer_session, "PYTHONPATH": "", "PYTHONHOME": ""},
                capture_output=True,
                timeout=_TIMEOUT_SECONDS,
                check=True,
            )
        except (OSError, ValueError, subprocess.SubprocessError) as error:
            log.warning("bethink: the %s hook failed: %s", event, error)
            return {}
        reply = _object(done.stdout.strip().rpartition(b"\n")[2])  # Python may print something as it starts.
        if reply.get("notice"):
            log.info("%s", reply["notice"])
        return reply


def _sender(given: dict[str, Any]) -> dict[str, str]:
    return {"platform": str(given.get("platform") or ""), "sender": str(given.get("sender_id") or "")}


def _object(text: Any) -> dict[str, Any]:
    try:
        found = json.loads(text)
    except (ValueError, TypeError):
        return {}
    return found if isinstance(found, dict) else {}


def _remember(latest: dict[str, Any], key: str, value: object) -> None:
    """A gateway runs for months."""
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > _MOST_REMEMBERED:
        latest.pop(next(iter(latest)), None)
