"""What Gemini CLI's tools hold: plans, subagents' reports and the owner's answers."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.harnesses.logs import ToolText, Values, fields
from bethink.harnesses.logs.calls import plan_file, questions
from bethink.harnesses.logs.events import Answer, Question, Reported, Returned

_PLAN_FILE = re.compile(r"[/\\]\.gemini[/\\]tmp[/\\].*[/\\]plans[/\\][^/\\]+\.md$")


def _report(result: Returned) -> Iterator[Reported]:
    _, has_heading, report = result.text.partition("\nResult:\n")
    yield Reported(report if has_heading else result.text)


def _questions(arguments: Values) -> Iterator[Question]:
    """An answer names its question by its number."""
    asked = [fields.table(each) | {"number": at} for at, each in enumerate(fields.items(arguments.get("questions")))]
    for given, question in zip(asked, questions({"questions": asked}, "number"), strict=True):
        yield question._replace(options=[]) if given.get("type") == "text" else question


def _answers(result: Returned) -> Iterator[Answer]:
    for number, given in fields.table(fields.embedded_json(result.text).get("answers")).items():
        yield Answer(number, fields.texts(given), [])


TOOLS = {
    **dict.fromkeys(("invoke_agent", "delegate_to_agent", "codebase_investigator"), ToolText(reports=_report)),
    "write_file": ToolText(plan=plan_file(_PLAN_FILE)),
    "ask_user": ToolText(questions=_questions, answers=_answers),
}
