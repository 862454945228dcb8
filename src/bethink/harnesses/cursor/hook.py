from __future__ import annotations

import os

from bethink.harnesses.hook import HookFormat, as_object, context_in, without_written_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

EVENTS = {
    "sessionStart": "session-start",
    "subagentStart": "session-start",
    "beforeSubmitPrompt": "user-prompt-submit",
    "preToolUse": "pre-tool",
    "beforeMCPExecution": "pre-tool",
    "postToolUse": "post-tool",
    "postToolUseFailure": "post-tool",
    "preCompact": "compaction",
    "stop": "stop",
}
_TAKE_CONTEXT = ("sessionStart", "beforeSubmitPrompt", "postToolUse")


class _Hook(HookFormat):
    def claims(self, payload: Json) -> bool:
        if "cursor_version" in payload or ("conversation_id" in payload and "workspace_roots" in payload):
            return True
        # The variable alone will not do: Claude Code may run inside Cursor.
        is_in_its_hook = "CURSOR_VERSION" in os.environ and "CLAUDECODE" not in os.environ
        log = _text(payload, "transcript_path")
        return is_in_its_hook and "hook_event_name" in payload and (not log or "agent-transcripts" in log)

    def event_of(self, payload: Json) -> tuple[str, Json] | None:
        theirs = _text(payload, "hook_event_name")
        name, session = EVENTS.get(theirs), _text(payload, "conversation_id") or _text(payload, "session_id")
        # Only beforeMCPExecution says which server such a tool is of.
        if not (name and session) or _text(payload, "tool_name").startswith("MCP:"):
            return None
        body: Json = {"sessionKey": session, "project": _folder(payload), "stage": "before"}
        if theirs == "subagentStart":
            parent = _text(payload, "parent_conversation_id") or session
            return name, body | {"sessionKey": parent, "agentId": _text(payload, "subagent_id")}
        body |= _log_and_parent(session, _text(payload, "transcript_path"))
        if name == "user-prompt-submit":
            body["userMessage"] = _attachments(payload) + _text(payload, "prompt")
        elif name.endswith("-tool"):
            body |= _call(payload) | (_result(payload) if name == "post-tool" else {})
        return name, body

    def output_for(self, payload: Json, reply: Json) -> Json:
        """Never "allow", which might spare the owner a question that Cursor would have asked."""
        if denial := reply.get("deny"):
            return {"permission": "deny", "user_message": denial, "agent_message": denial}
        context = context_in(reply)
        if not context or payload.get("hook_event_name") not in _TAKE_CONTEXT:
            return {}
        goes_on = {"continue": True} if payload["hook_event_name"] == "beforeSubmitPrompt" else {}
        return {**goes_on, "additional_context": context}

    def is_start(self, payload: Json) -> bool:
        return payload.get("hook_event_name") == "sessionStart"


def _text(payload: Json, key: str) -> str:
    return value if isinstance(value := payload.get(key), str) else ""


def _folder(payload: Json) -> str:
    roots = payload.get("workspace_roots")
    root = _text(payload, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else "")
    return root[1:] if root[:1] == "/" and root[2:3] == ":" else root  # On Windows a root is /c:/folder.


def _log_and_parent(session: str, log: str) -> Json:
    """A subagent's events have its own id and no parent's. Where its transcript lies shows whose it is."""
    if not log:
        from bethink.harnesses.cursor.places import transcripts_of

        log = next(iter(transcripts_of(session)), "")
    folder, owner = os.path.dirname(log), os.path.splitext(os.path.basename(log))[0]
    if os.path.basename(folder) == "subagents":
        owner = os.path.basename(os.path.dirname(folder))
    elif os.path.basename(folder) != owner:
        owner = session
    is_subagent = owner not in ("", session)
    return {"transcriptPath": log} | ({"parentSessionKey": owner, "subagent": True} if is_subagent else {})


def _attachments(payload: Json) -> str:
    """As its transcripts have them."""
    listed = payload.get("attachments")
    paths = [_text(each, "file_path") for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
    files = "".join(f'<file path="{path}"/>' for path in paths if path)
    return files and f"<attached_files>{files}</attached_files>\n"


def _call(payload: Json) -> Json:
    tool, arguments = _text(payload, "tool_name"), as_object(payload.get("tool_input"))
    if payload["hook_event_name"] == "beforeMCPExecution":
        is_ours = " -m bethink " in _text(payload, "command")  # Older versions give only its command line.
        server = _text(payload, "mcp_server_name").removeprefix("user-") or ("bethink" if is_ours else "")
        tool = f"mcp__{server}__{tool}" if server else f"MCP:{tool}"
    kept = without_written_text(arguments)
    return {"toolName": tool, "toolInput": kept, "toolUseId": "".join(_text(payload, "tool_use_id").split())}


def _result(payload: Json) -> Json:
    if payload.get("tool_name") != "Shell" or payload.get("is_interrupt"):
        return {}
    from bethink.core.output_ends import both_ends

    result, error = as_object(payload.get("tool_output")), _text(payload, "error_message")
    output = "\n".join(filter(None, (error, *(_text(result, key) for key in ("output", "stdout", "stderr", "input")))))
    has_failed = bool(error or result.get("exitCode")) if error or "exitCode" in result else None
    return {"toolOutput": both_ends(output), "toolFailed": has_failed}


hook = _Hook()
