"""What Copilot CLI's tools hold: plans, subagents' reports and the owner's answers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.harnesses.logs import ToolText, Values, fields
from bethink.harnesses.logs.calls import plan_file
from bethink.harnesses.logs.events import Answer, Question, Reported, Returned

_PLAN_FILE = re.compile(r"[/\\]session-state[/\\][^/\\]+[/\\]plan\.md$")
_ANSWER = re.compile(r"User (?:selected|responded): (.*)", re.DOTALL)


def _report(result: Returned) -> Iterator[Reported]:
    if not result.text.startswith(("Agent started in background", "Agent is still running")):
        yield Reported(result.text, fields.name(result.details.get("agent")))


def _question(arguments: Values) -> Iterator[Question]:
    """The answer to a form repeats the names and values that the assistant chose, so none of it counts as typed."""
    text = fields.text(arguments.get("question"))
    options = fields.texts(arguments.get("choices")) if text else None
    yield Question("", text or fields.text(arguments.get("message")), options, takes_several=False, is_secret=False)


def _answer(result: Returned) -> Iterator[Answer]:
    if given := _ANSWER.match(result.text):
        yield Answer("", fields.texts(given[1]), [])


TOOLS = {
    **dict.fromkeys(("task", "read_agent"), ToolText(reports=_report)),
    "create": ToolText(plan=plan_file(_PLAN_FILE, "path")),
    "exit_plan_mode": ToolText(plan=lambda values: fields.text(values.get("summary"))),
    "ask_user": ToolText(questions=_question, answers=_answer),
}
