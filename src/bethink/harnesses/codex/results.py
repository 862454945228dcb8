"""What Codex's tools hold: plans, subagents' reports and the owner's answers."""

from __future__ import annotations

from collections.abc import Iterator

from bethink.harnesses.logs import ToolText, Values, fields
from bethink.harnesses.logs.calls import questions
from bethink.harnesses.logs.events import Answer, Reported, Returned
from bethink.harnesses.logs.markup import inside, opening_tag, split_elements

_SUBAGENT_NOTIFICATION = opening_tag("subagent_notification")


def in_subagent_notifications(text: str) -> Iterator[Reported]:
    if text.startswith("<subagent_notification>"):
        for element in split_elements(text, _SUBAGENT_NOTIFICATION)[1]:
            notice = fields.embedded_json(inside(element, "subagent_notification"))
            yield from _completed(notice.get("status"), fields.name(notice.get("agent_path") or notice.get("agent_id")))


def _completed(status: object, agent: str) -> Iterator[Reported]:
    if report := fields.text(fields.table(status).get("completed")):
        yield Reported(report, agent)


def _awaited(result: Returned) -> Iterator[Reported]:
    for agent, status in fields.table(fields.embedded_json(result.text).get("status")).items():
        yield from _completed(status, agent)


def _closed(result: Returned) -> Iterator[Reported]:
    closed = fields.embedded_json(result.text)
    return _completed(closed.get("previous_status") or closed.get("status"), "")


def _plan(arguments: Values) -> str:
    """Without the steps' progress, so that the plan is stored once."""
    steps = (fields.text(fields.table(step).get("step")) for step in fields.items(arguments.get("plan")))
    return "\n".join(f"- {step}" for step in steps if step)


def _answers(result: Returned) -> Iterator[Answer]:
    for key, answer in fields.table(fields.embedded_json(result.text).get("answers")).items():
        yield Answer(key, fields.texts(fields.table(answer).get("answers")), [], note_mark="user_note: ")


TOOLS = {
    **dict.fromkeys(("wait_agent", "wait"), ToolText(reports=_awaited)),
    "close_agent": ToolText(agent=lambda given: fields.name(given.get("target") or given.get("id")), reports=_closed),
    "update_plan": ToolText(plan=_plan),
    "request_user_input": ToolText(
        questions=lambda given: questions(given, "id", "None of the above"), answers=_answers
    ),
}
