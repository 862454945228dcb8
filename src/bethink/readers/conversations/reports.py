"""Find a subagent's report in the wrappings in which its parent is given it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.readers.conversations import fields
from bethink.readers.conversations.events import Reported, Returned
from bethink.readers.conversations.markup import inside, opening_tag, split_elements

_TASK_NOTIFICATION = opening_tag("task-notification")
_SUBAGENT_NOTIFICATION = opening_tag("subagent_notification")
_LAUNCHED = ("Async agent launched", "Spawned successfully", "(Subagent completed but returned no output")
_TRAILER = re.compile(
    r"(?:^|\n)(?:agentId: ([\w-]+)[^\n]*(?:\n(?:worktree\w+: [^\n]*))*\s*)?(?:<usage>[^<]*</usage>)?\s*\Z"
)
_LONGEST_TRAILER = 2000


def in_task_notifications(text: str) -> Iterator[Reported]:
    """Claude Code's. One about a command has no result."""
    if text.lstrip().startswith(("<task-notification>", "[SYSTEM NOTIFICATION")):
        for element in split_elements(text, _TASK_NOTIFICATION)[1]:
            if report := inside(element, "result"):
                yield Reported(_unescaped(report), inside(element.partition("<result>")[0], "task-id"))


def in_subagent_notifications(text: str) -> Iterator[Reported]:
    """Codex's."""
    if text.startswith("<subagent_notification>"):
        for element in split_elements(text, _SUBAGENT_NOTIFICATION)[1]:
            notice = fields.embedded_json(inside(element, "subagent_notification"))
            yield from _completed(notice.get("status"), fields.name(notice.get("agent_path") or notice.get("agent_id")))


def in_result(tool: str, result: Returned) -> Iterator[Reported]:
    text = result.text
    if tool in ("Agent", "Task") and not text.startswith(_LAUNCHED):
        trailer = _TRAILER.search(text, max(0, len(text) - _LONGEST_TRAILER))
        agent = fields.name(result.details.get("agentId")) or (trailer and trailer[1]) or ""
        yield Reported(text[: trailer.start()] if trailer else text, agent)
    elif tool == "TaskOutput":
        heading = text.partition("<output>")[0]
        if inside(heading, "task_type").endswith("agent") and inside(heading, "status") == "completed":
            yield Reported(inside(text, "output"), inside(heading, "task_id"))
    elif tool in ("wait_agent", "wait"):
        for agent, status in fields.table(fields.embedded_json(text).get("status")).items():
            yield from _completed(status, agent)
    elif tool == "close_agent":
        closed = fields.embedded_json(text)
        yield from _completed(closed.get("previous_status") or closed.get("status"), "")


def _completed(status: object, agent: str) -> Iterator[Reported]:
    if report := fields.text(fields.table(status).get("completed")):
        yield Reported(report, agent)


def _unescaped(report: str) -> str:
    """Some versions escape a result as XML. Only then can it have no angle bracket of its own."""
    if "<" in report or ">" in report:
        return report
    return report.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
