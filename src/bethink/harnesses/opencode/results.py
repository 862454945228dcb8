"""What OpenCode's tools hold: subagents' reports, plans and the owner's answers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.harnesses.logs import ToolText, fields
from bethink.harnesses.logs.calls import plan_file, questions
from bethink.harnesses.logs.events import Answer, Reported, Returned
from bethink.harnesses.logs.markup import inside

_HEADING = re.compile(r'<(task|subagent) (?:id|sessionID)="([^"\n]*)" state="(\w+)"[^>\n]*>')
_PLAN_FILE = re.compile(r"opencode[/\\]plans[/\\][^/\\]+\.md$")
_EXIT_LINE = re.compile(r"^Exited with code 0$|<(bash|shell)_metadata>[^<]*</\1_metadata>", re.MULTILINE)


def reports_in(text: str) -> Iterator[Reported]:
    """A subagent in the background hands its report over as a message."""
    if (heading := _HEADING.match(text)) and heading[3] == "completed":
        body = text[heading.end() :].rstrip().removesuffix(f"</{heading[1]}>")
        yield Reported(inside(body, "task_result") or body.strip(), heading[2])


def _report(result: Returned) -> Iterator[Reported]:
    if _HEADING.match(result.text):
        yield from reports_in(result.text)
    else:
        report = inside(result.text, "task_result") or result.text.partition("<task_metadata>")[0].strip()
        yield Reported(report, fields.name(result.details.get("sessionId") or result.details.get("sessionID")))


def _answers(result: Returned) -> Iterator[Answer]:
    asked, given = (fields.items(result.details.get(name)) for name in ("questions", "answers"))
    for question, answer in zip(asked, given, strict=False):
        yield Answer(fields.name(fields.table(question).get("question")), fields.texts(answer), [])


TOOLS = {
    **dict.fromkeys(("task", "subagent"), ToolText(reports=_report)),
    **dict.fromkeys(("bash", "shell"), ToolText(printed=lambda text: _EXIT_LINE.sub("", text))),
    "write": ToolText(plan=plan_file(_PLAN_FILE, "path")),
    "question": ToolText(questions=lambda given: questions(given, "question"), answers=_answers),
}
