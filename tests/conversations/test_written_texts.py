"""Plans, commit messages, pull requests and subagents' reports."""

import json

import pytest

from support.logs import (
    claude,
    claude_call,
    claude_exchange,
    codex,
    codex_exchange,
    codex_header,
    codex_item,
    codex_message,
    codex_prompt,
    write,
)

PLAN = "# Retry budget\n\nCap retries at three."
MESSAGE = 'Cap the retries\n\nIt\'s `three` (not $five), since the "edge" gives up.'


def stored(memory, records, role):
    write(memory.logs / "log.jsonl", records)
    assert not memory.add().not_understood
    return [text for its_role, text in memory.said() if its_role == role]


@pytest.mark.parametrize(
    ("line", "message", "call"),
    [
        ("git commit -m 'Cap it' -m \"At three.\"", "Cap it\n\nAt three.", "git commit -m … -m …"),
        ("git -C shop commit --amend -qam'Cap it'", "Cap it", "git -C shop commit --amend …"),
        ('git commit --message="Say \\"no\\" to `x`"', 'Say "no" to `x`', "git commit …"),
        ("git commit -m $'Cap it\\n\\nAt three.'", "Cap it\n\nAt three.", "git commit -m …"),
        (f"git commit -F - <<'EOF'\n{MESSAGE}\nEOF", MESSAGE, "git commit -F - <<'EOF' …EOF"),
        (f"cat <<'EOF' | git commit -F -\n{MESSAGE}\nEOF", MESSAGE, "cat <<'EOF' | git commit -F - …EOF"),
        (f"git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF\n)\" | tail", MESSAGE, "git commit -m … | tail"),
        (f"git commit -m \"$(cat <<'EOF'\n{MESSAGE}\nEOF)\"", MESSAGE, "git commit -m …"),
        ("bash -lc 'git tag -a v1 -m \"First cut\"'", "First cut", "bash -lc 'git tag -a v1 -m …'"),
        ("gh pr create --body 'At three.' -t 'Cap it'", "Cap it\n\nAt three.", "gh pr create --body … -t …"),
        ("gh pr review 7 -c -b 'Too many.'", "Too many.", "gh pr review 7 -c -b …"),
        ("glab mr create -t 'Cap it' -d 'At three.'", "Cap it\n\nAt three.", "glab mr create -t … -d …"),
        (
            "cat > /tmp/b.md <<E\nAt three.\nE\ngh pr edit 7 --body-file /tmp/b.md",
            "At three.",
            "cat > /tmp/b.md <<E …E gh pr edit 7 --body-file /tmp/b.md",
        ),
        ("git commit -m 'Set password=hunter22x'", "Set password=[redacted]", "git commit -m …"),
    ],
)
def test_a_message_is_stored_whole_and_its_call_does_not_repeat_it(memory, line, message, call):
    assert stored(memory, [claude_call(0, "Bash", {"command": line})], "commit") == [message]
    assert memory.said()[0] == ("call", f"Bash: {call}")
    assert [turn.embed for turn in memory.turns()] == [False, True]


def test_what_only_looks_like_a_message_is_none(memory):
    lines = ["git commit --amend --no-edit", "git log -m x", "echo git commit -m no", 'git commit -m "$TEXT"']
    assert stored(memory, [claude_call(n, "Bash", {"command": line}) for n, line in enumerate(lines)], "commit") == []


def test_a_commit_that_is_tried_again_is_stored_once_and_a_long_one_is_cut_as_prose(memory):
    sentences = [f"Sentence {number} is about retries." for number in range(120)]
    call = {"command": ["bash", "-lc", f"git commit -m '{' '.join(sentences)}'"]}
    records = [codex_header(), *codex_exchange(1, "shell", call, ""), *codex_exchange(2, "shell", call, "")]
    pieces = stored(memory, records, "commit")
    assert len(pieces) > 1
    assert all(any(sentence in piece for piece in pieces) for sentence in sentences)
    assert {turn.record for turn in memory.turns() if turn.role == "commit"} == {1}


def test_a_plan_is_stored_once_and_a_todo_list_is_no_plan(memory):
    records = [
        *claude_exchange(0, "Write", {"file_path": "/home/a/.claude/plans/retry.md", "content": PLAN}, "Written"),
        *claude_exchange(2, "ExitPlanMode", {"plan": PLAN}, f"Approved:\n{PLAN}", toolUseResult={"plan": PLAN + "!"}),
        *claude_exchange(4, "TodoWrite", {"todos": [{"content": "Cap"}]}, "ok"),
        *claude_exchange(6, "Write", {"file_path": "/srv/shop/plans/q3.md", "content": "Sell more."}, "Written"),
        *claude_exchange(8, "ExitPlanMode", {}, "Approved", toolUseResult={"plan": "Then log them."}),
    ]
    assert stored(memory, records, "plan") == [PLAN, "Then log them."]
    assert [role for role, text in memory.said() if "Cap retries" in text] == ["plan"]


def test_codexs_proposed_plan_is_stored_once_and_its_threads_name_is_the_title(memory):
    records = [
        codex_header(),
        codex_prompt(0, "Plan it"),
        codex_item(1, "Plan", text=PLAN),
        codex_message(1, "assistant", f"Here it is.\n<proposed_plan>\n{PLAN}\n</proposed_plan>"),
        codex(2, "event_msg", type="thread_name_updated", thread_id="x-1", thread_name="Retries"),
    ]
    assert stored(memory, records, "plan") == [PLAN]
    assert memory.said()[-1] == ("assistant", "Here it is.")
    assert [session.title for session in memory.engine.sessions()] == ["Retries"]


def notification(result):
    return f"<task-notification>\n<task-id>a1</task-id>\n<status>completed</status>\n{result}\n</task-notification>"


def test_claude_codes_reports_are_stored_without_their_wrappings(memory):
    trailer = {"type": "text", "text": "agentId: a1 (use SendMessage to continue)\n<usage>tool_uses: 3\n</usage>"}
    queued = {"type": "queued_command", "commandMode": "task-notification"}
    polled = "<task_id>a2</task_id>\n<task_type>local_agent</task_type>\n<status>{}</status>\n<output>\n{}\n</output>"
    records = [
        {"type": "bridge-session", "sessionId": "c-1"},
        *claude_exchange(0, "Agent", {"description": "Look"}, [{"type": "text", "text": "One."}, trailer]),
        *claude_exchange(2, "Task", {"description": "Look"}, "Async agent launched successfully.\nagentId: a2"),
        claude(4, "user", notification("<result>Two &lt; three.</result>"), origin={"kind": "task-notification"}),
        claude(5, "attachment", "", attachment=queued | {"prompt": notification("<result>Three <b>.</result>")}),
        claude(6, "user", notification("<summary>A command completed</summary>")),
        *claude_exchange(7, "TaskOutput", {"task_id": "a2"}, polled.format("running", "So far")),
        *claude_exchange(9, "TaskOutput", {"task_id": "a2"}, polled.format("completed", "Four.")),
        *claude_exchange(11, "TaskOutput", {"task_id": "a2"}, polled.format("completed", "One.")),
    ]
    assert stored(memory, records, "report") == ["One.", "Two < three.", "Three <b>.", "Four."]


def test_codexs_report_is_stored_once_though_each_copy_comes_in_another_reading(memory):
    done = {"completed": "The lock is never released."}
    notice = f"<subagent_notification>\n{json.dumps({'agent_path': 'a', 'status': done})}\n</subagent_notification>"
    records = [codex_header()]
    for more in (
        codex_exchange(1, "wait_agent", {"targets": ["a"]}, json.dumps({"status": {"a": done, "b": "running"}})),
        [codex_message(2, "user", notice)],
        codex_exchange(3, "close_agent", {"target": "a"}, json.dumps({"previous_status": done})),
    ):
        records += more
        assert stored(memory, records, "report") == ["The lock is never released."]


def test_a_file_that_is_named_again_and_again_is_read_once(memory):
    line = f"cat > m <<E\nCap it\nE\n{('git commit' + ' -F m' * 20 + ';') * 100}"
    assert stored(memory, [claude_call(0, "Bash", {"command": line})], "commit") == ["Cap it"]


def test_codexs_list_of_steps_is_one_plan_however_often_its_progress_is_told(memory):
    records = [codex_header()]
    for second, status in enumerate(["pending", "completed"], 1):
        steps = [{"step": step, "status": status} for step in ("Write the limiter", "Test it")]
        records += codex_exchange(second, "update_plan", {"plan": steps}, "Plan updated")
    memory.add(write(memory.logs / "a.jsonl", records))
    assert [turn.text for turn in memory.turns() if turn.role == "plan"] == ["- Write the limiter\n- Test it"]
