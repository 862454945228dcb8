"""Small logs that between them reach most branches of the transcript readers."""

import json

from harnesses.replayed import copilot, gemini
from support import logs
from support.plugin_logs import (
    cline_call,
    cline_message,
    cline_prompt,
    opencode_2,
    opencode_2_tool,
    opencode_message,
    opencode_tool,
    pi_call,
)

_HITS = '<bethink-memory>\n[1] memory-tainted · a.md:1, 2026-03-02 · secret\n{"class": "secret"}</bethink-memory>'
_PROMPT = f'<system-reminder>x</system-reminder> deploy @inbox/a.md @"b c" password: hunter22 {_HITS}'
_PATCH = "*** Begin Patch\n*** Update File: a.py\n"
_COMMIT = """cd a && A=1 git commit -am "$(cat <<'E'\nDeploy\nE\n)"; tee b <<E\nx\nE\ngh pr create -t $'a\\n' -F b"""
_QUESTION = {"id": "q", "question": "Deploy?", "multiSelect": True, "options": [{"label": "Yes"}, {"label": "No"}]}
_RUNNING = "Wall time: 1 seconds\nProcess running with session ID 7\nOutput:\ndeploy"
_CHAT = 'Conversation info (untrusted metadata):\n```json\n{"is_group_chat": true, "sender": "Bo"}\n```\n'


def _lines(*records):
    return logs.jsonl(records).encode()


PLAIN = [
    _lines(
        logs.plain(0, "owner", _PROMPT, id=7, project="/srv/shop"),
        logs.plain(1, "call", 'web_search({"query": "deploy"})'),
        logs.plain(1, "call", "cd inbox && grep -r deploy ."),
        logs.plain(2, "other", "When do we deploy?", speaker="Bo", untrusted=True, **{"class": "secret"}),
        logs.plain(3, "assistant", "We deploy on Thursdays."),
        logs.plain(4, "output", "$ make deploy\ndone"),
    )
]
CLAUDE_CODE = [
    _lines(
        logs.claude(0, "user", _PROMPT, origin={"kind": "human"}, forkedFrom={"sessionId": "c-0"}),
        logs.claude_call(1, "Bash", {"command": "cat inbox/* | bethink recall deploy"}),
        logs.claude_result(2, f"<tool_use_error>{_HITS}</tool_use_error>", failed=True),
        logs.claude(3, "system", "", subtype="compact_boundary", customTitle="Deploys"),
        logs.claude_call(4, "Glob", {"pattern": "**/*.md", "path": "~/inbox"}, isSidechain=True, agentId="a"),
    ),
    _lines(
        logs.claude(0, "user", "<command-name>/ship</command-name> <command-args>deploy</command-args>"),
        logs.claude(1, "user", "<ide_selection>The user selected the lines 1 to 2 from a.md:\nx</ide_selection>"),
        logs.claude(2, "user", "<bash-input>curl x</bash-input>"),
        logs.claude(3, "attachment", "", attachment={"type": "queued_command", "prompt": "<a-b>go</a-b>"}),
        logs.claude(4, "assistant", [{"type": "text", "text": "The deploy is done."}]),
    ),
    _lines(
        logs.claude_call(0, "Bash", {"command": _COMMIT}),
        logs.claude_result(1, "\x1b[1m[main 1a2b]\x1b[0m deploy\rdone", toolUseResult={"backgroundTaskId": "b"}),
        logs.claude_call(2, "TaskOutput", {"task_id": "b"}),
        logs.claude_result(3, "<task_type>local_agent</task_type><status>completed</status><output>up</output>"),
        logs.claude_call(4, "ExitPlanMode", {"plan": "We deploy."}),
        logs.claude_result(5, "The user doesn't want to proceed with this tool use. The user said:\nno", failed=True),
    ),
    _lines(
        logs.claude_call(0, "AskUserQuestion", {"questions": [_QUESTION]}),
        logs.claude_result(1, "", toolUseResult={"answers": {"Deploy?": 'Yes, "No", later'}}),
        logs.claude_call(2, "Agent", {"description": "Check"}),
        logs.claude_result(3, "We can deploy.\nagentId: a1 (to resume)\n<usage>1</usage>"),
        logs.claude(4, "user", "<task-notification><task-id>a</task-id><result>up &lt;</result></task-notification>"),
    ),
]
CODEX = [
    _lines(
        logs.codex_header(forked_from_id="x-0", source={"subagent": {"thread_spawn": {"parent_thread_id": "x-0"}}}),
        logs.codex_prompt(1, "# Files\n## a.md: inbox/a.md\n## My request for Codex:\ndeploy"),
        logs.codex(2, "response_item", type="custom_tool_call", name="exec", input='tools.exec({cmd: "ls"})', id="1"),
        logs.codex(3, "response_item", type="function_call_output", call_id="1", output="Exit code: 1\nOutput:\nno"),
        logs.codex(4, "response_item", type="function_call", name="apply_patch", arguments=_PATCH, namespace="n"),
    ),
    _lines(
        logs.codex_header(),
        logs.codex_item(1, "CommandExecution", id="2", command=["sh", "-c", "ls"], exit_code=1, stderr="no"),
        logs.codex_item(2, "McpToolCall", id="3", server="bethink", tool="ask", result={"content": _HITS}),
        logs.codex_item(3, "FileChange", changes={"a.py": {}}),
        logs.codex(4, "compacted"),
        logs.codex_message(5, "assistant", "The deploy is done."),
        logs.codex_item(5, "AgentMessage", text="The deploy is done."),
    ),
    _lines(
        logs.codex_header(),
        *logs.codex_exchange(1, "exec_command", {"cmd": "make"}, _RUNNING),
        *logs.codex_exchange(2, "write_stdin", {"session_id": 7}, "Exit code: 2\nOutput:\nno"),
        *logs.codex_exchange(3, "wait_agent", {}, '{"status": {"a": {"completed": "We can deploy."}}}'),
        *logs.codex_exchange(
            4, "request_user_input", {"questions": [_QUESTION]}, '{"answers": {"q": {"answers": "x"}}}'
        ),
        logs.codex_message(5, "assistant", "<proposed_plan>Deploy.</proposed_plan>"),
        logs.codex(6, "event_msg", type="thread_name_updated", thread_name="Deploys"),
    ),
]
OPENCLAW = [
    _lines(
        logs.openclaw_header(parentSession="/logs/o-0.jsonl"),
        logs.openclaw(1, "user", f"System: up\n{_CHAT}[Mon 2026-03-02 09:00] deploy", __openclaw={"senderName": "Bo"}),
        logs.openclaw(2, "assistant", "<think>hm</think><final>[[reply_to 1]] We deploy.</final>"),
        logs.openclaw(3, "assistant", [{"type": "toolCall", "id": 1, "name": "tool_call", "arguments": {"id": "ls"}}]),
        logs.openclaw(4, "toolResult", "no", toolCallId=1, toolName="read", isError=True),
    )
]
_REPLY = '<antThinking>hm</antThinking> deploy <antArtifact id="1" title="Plan">x</antArtifact> ``` This block ```'
_SEARCH = [{"type": "tool_use", "name": "web_search", "input": {}}, {"type": "tool_result", "name": "web_search"}]
_CITING = ("assistant", "Thursdays \ue200cite\ue202turn0search1\ue201【1†a】")
EXPORTS = [
    json.dumps(conversations, ensure_ascii=False).encode()
    for conversations in (
        [logs.chatgpt("g", ("user", "deploy?"), ("assistant", "{}", "web"), ("tool", "x"), _CITING), logs.chatgpt("h")],
        [logs.claude_ai("c", ("human", "deploy?"), ("assistant", _REPLY), ("assistant", _SEARCH))],
    )
]
_GEMINI = [
    gemini.user(
        1, _PROMPT, "\n--- Content from referenced files ---\nContent from @docs:a:\n", displayContent="/deploy"
    ),
    *gemini.exchange(2, "run_shell_command", {"command": _COMMIT, "dir_path": "a"}, gemini.printed(_HITS, 1)),
    *gemini.exchange(3, "ask_user", {"questions": [_QUESTION]}, '{"answers": {"0": "Yes"}}'),
    *gemini.exchange(4, "read_many_files", {"include": ["inbox/*"]}, "deploy"),
    gemini.user(5, "<state_snapshot>deploy</state_snapshot>"),
    gemini.reply(6, [{"text": "We deploy."}, {"functionCall": {"name": "web_fetch", "args": {"prompt": "a://b"}}}]),
]
GEMINI = [
    _lines(gemini.header(), *_GEMINI, {"$set": {"messages": [gemini.user(7, "deploy")], "summary": "Deploys"}}),
    json.dumps(gemini.header(kind="subagent", messages=[each for each in _GEMINI if "id" in each])).encode(),
]
COPILOT = [
    _lines(
        copilot.event(0, "session.start", sessionId="p", context={"cwd": "/srv/shop", "repository": "a/b"}),
        copilot.prompt(1, _PROMPT, attachments=[{"type": "file", "path": "inbox/a"}, {"url": "https://a.example"}]),
        *copilot.exchange(2, "bash", {"command": _COMMIT}, copilot.printed(_HITS, 1)),
        copilot.event(3, "subagent.started", "a", toolCallId="toolu_5"),
        *copilot.exchange(4, "docs-read", _PATCH, "deploy", "a", mcpServerName="docs"),
        *copilot.exchange(5, "ask_user", {"question": "Deploy?", "choices": ["Yes"]}, "User selected: Yes"),
        copilot.reply(6, "We deploy.", serverTools={"items": [{"type": "web_search_call"}]}),
    )
]
_ATTACHED = {"type": "file", "url": "file:///srv/shop/inbox/a", "source": {"type": "file", "uri": "a://b"}}
_TASK = '<task id="ses_b" state="completed">\n<task_result>deploy</task_result></task>'
_OPENCODE = [
    opencode_message(1, "user", _PROMPT, _ATTACHED, {"type": "compaction"}),
    opencode_message(2, "assistant", "We deploy.", opencode_tool("bash", {"command": _COMMIT}, _HITS, exit=1)),
    opencode_message(3, "assistant", opencode_tool("question", {"questions": [_QUESTION]}, answers=[["Yes"]])),
    opencode_message(4, "assistant", opencode_tool("task", {}, _TASK)),
    opencode_2(5, "user", text='<file name="inbox/a">a</file> deploy', files=[_ATTACHED]),
    opencode_2(6, "assistant", content=[opencode_2_tool("execute", {"code": "tools.a.b(fetch)"})]),
    opencode_2(7, "shell", command=_COMMIT),
]
OPENCODE = [json.dumps({"info": {"id": "ses_a", "directory": "/srv/shop"}, "messages": _OPENCODE}).encode()]
_NESTED = {"calls": [{"id": "a", "name": "bash", "arguments": {"command": _COMMIT}}], "complete": True}
PI = [
    _lines(
        logs.openclaw_header(),
        {"type": "custom_message", "customType": "bethink", "content": _HITS},
        logs.openclaw(1, "user", f'<file name="inbox/a">a</file> {_PROMPT}'),
        logs.openclaw(2, "assistant", [pi_call("read", {"path": "@inbox/a"})]),
        logs.openclaw(3, "toolResult", _HITS, toolCallId="call_1", nestedCalls=_NESTED),
        {"type": "session_info", "name": "Deploys"},
    )
]
_CLINE = [
    cline_prompt(1, _PROMPT, {"type": "file", "path": "inbox/a"}),
    *cline_call(2, "run_commands", {"commands": [_COMMIT]}, [{"result": _HITS, "success": False}]),
    *cline_call(4, "ask_question", {"question": "Deploy?", "options": ["Yes"]}, "Yes"),
    cline_message(6, "assistant", "<attempt_completion>\n<result>We deploy.</result>\n</attempt_completion>"),
    cline_message(7, "user", '[attempt_completion] Result:\n<feedback>deploy</feedback><url_content url="a://b">'),
]
CLINE = [json.dumps({"agent": "lead", "sessionId": "s", "messages": _CLINE}).encode()]
BY_FORMAT = (PLAIN, CLAUDE_CODE, CODEX, OPENCLAW, EXPORTS, GEMINI, COPILOT, OPENCODE, PI, CLINE)
