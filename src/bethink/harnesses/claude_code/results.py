"""What Claude Code's tools hold: plans, subagents' reports, and the owner's answers and refusals."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.harnesses.logs import ToolText, fields
from bethink.harnesses.logs.calls import plan_file, questions
from bethink.harnesses.logs.events import Answer, Reported, Returned
from bethink.harnesses.logs.markup import inside, opening_tag, split_elements, without_harness_text

_REFUSAL = re.compile(
    r"(?:The user doesn't want to (?:proceed with this tool use|take this action right now)"
    r"|Permission for this tool use was denied)\.(?P<advice>[^\n]*)"
)
# Claude Code puts words of its own at the start of these tools' errors. Any other could begin as a refusal does.
_WORDED_BY_THE_HARNESS = (
    *("Bash", "PowerShell", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep", "WebFetch"),
    *("WebSearch", "Skill", "EnterPlanMode", "ExitPlanMode", "AskUserQuestion"),
)
_REFUSAL_NOTE = "\n\nNote: The user's next message may contain"
_TASK_NOTIFICATION = opening_tag("task-notification")
_LAUNCHED = ("Async agent launched", "Spawned successfully", "(Subagent completed but returned no output")
_TRAILER = re.compile(
    r"(?:^|\n)(?:agentId: ([\w-]+)[^\n]*(?:\n(?:worktree\w+: [^\n]*))*\s*)?(?:<usage>[^<]*</usage>)?\s*\Z"
)
_LONGEST_TRAILER = 2000
_PLAN_FILE = re.compile(r"[/\\]\.(?:claude|codex|cursor|opencode)[^/\\]*[/\\]plans[/\\][^/\\]+\.md$")


def in_task_notifications(text: str) -> Iterator[Reported]:
    """One about a command has no result."""
    if text.lstrip().startswith(("<task-notification>", "[SYSTEM NOTIFICATION")):
        for element in split_elements(text, _TASK_NOTIFICATION)[1]:
            if report := inside(element, "result"):
                yield Reported(_unescaped(report), inside(element.partition("<result>")[0], "task-id"))


def _unescaped(report: str) -> str:
    """Some versions escape a result as XML. Only then can it have no angle bracket of its own."""
    if "<" in report or ">" in report:
        return report
    return report.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _report(result: Returned) -> Iterator[Reported]:
    if not (text := result.text).startswith(_LAUNCHED):
        trailer = _TRAILER.search(text, max(0, len(text) - _LONGEST_TRAILER))
        agent = fields.name(result.details.get("agentId")) or (trailer and trailer[1]) or ""
        yield Reported(text[: trailer.start()] if trailer else text, agent)


def _task_report(result: Returned) -> Iterator[Reported]:
    heading = result.text.partition("<output>")[0]
    if inside(heading, "task_type").endswith("agent") and inside(heading, "status") == "completed":
        yield Reported(inside(result.text, "output"), inside(heading, "task_id"))


def _answers(result: Returned) -> Iterator[Answer]:
    answers, notes = (fields.table(result.details.get(name)) for name in ("answers", "annotations"))
    for key in answers | notes:
        yield Answer(key, fields.texts(answers.get(key)), fields.texts(fields.table(notes.get(key)).get("notes")))


def _as_worded(result: Returned) -> str:
    """For a log that has only Claude Code's sentence, in which a question could pose as an answer."""
    sentence = without_harness_text(result.text).partition(". You can now continue with")[0]
    return "".join(sentence.partition('"')[1:])


def typed_in_refusal(tool: str, result: Returned) -> str | None:
    """None if the result is no refusal, or if something other than the harness could have worded it."""
    refusal = _REFUSAL.match(result.text) if result.failed else None
    if not refusal:
        return None
    _, said, typed = result.text.partition("he user said:")
    if not said or "he user said:" not in refusal["advice"]:
        return ""
    has_run = "stdout" in result.details or "stderr" in result.details
    if tool not in _WORDED_BY_THE_HARNESS or has_run or (result.may_be_forged and tool in ("Bash", "PowerShell")):
        return None
    typed = without_harness_text(typed.partition(_REFUSAL_NOTE)[0])
    # The choice to talk a question over is worded by the harness, and quotes the question.
    return "" if tool == "AskUserQuestion" and typed.startswith("The user ") else typed


TOOLS = {
    **dict.fromkeys(("Agent", "Task"), ToolText(reports=_report)),
    "TaskOutput": ToolText(reports=_task_report, printed=lambda text: inside(text, "output")),
    "BashOutput": ToolText(printed=lambda text: f"{inside(text, 'stdout')}\n{inside(text, 'stderr')}"),
    "ExitPlanMode": ToolText(plan=lambda values: fields.text(values.get("plan"))),
    "Write": ToolText(plan=plan_file(_PLAN_FILE)),
    "AskUserQuestion": ToolText(
        questions=lambda given: questions(given, "question"), answers=_answers, choice=_as_worded
    ),
}
