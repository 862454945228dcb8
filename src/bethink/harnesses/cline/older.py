"""Cline's older messages, in which calls may be XML in a reply and their results are plain text under "user"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from bethink.core.addresses import source_at
from bethink.harnesses.cline.tools import tools
from bethink.harnesses.logs.events import Called, ContextAdded, Event

RESULT = re.compile(r"\[([a-z_]{1,40})(?: [^\n]{0,4000}?)?\] Result:")
# After these the owner speaks. The result of any other is text that could pose as the owner's.
TALKING = ("attempt_completion", "ask_followup_question", "plan_mode_respond", "plan_mode_response")

_BRINGING = "browser_action web_fetch web_search use_mcp_tool access_mcp_resource use_subagents"
_NAMES = " ".join([*(names for sort, names in tools.names.items() if sort != "memory"), _BRINGING]).split()
_CALL = re.compile(rf"<({'|'.join(_NAMES)})>(?=\s*<)")
_ARGUMENT = re.compile(r"\s*<([a-z_]{1,40})>")
_WORDS = re.compile(r"<(task|feedback|answer|user_message)>")
_WORDS_AFTER = (
    *("The user has provided feedback on the results.", "[TASK RESUMPTION]", "New instructions for task"),
    *("<feedback>", "<answer>", "<user_message>", "[The user has switched to ACT MODE"),
)
_MENTIONED = re.compile(r'<(file|folder|url)_content (?:path|url)="([^"\n]{1,4096})">')
_FOLDER = re.compile(r"^# Current Working Directory \(([^\n]{1,4096})\) Files", re.MULTILINE)
_TIME = re.compile(
    r"^# Current Time\n(\d+/\d+/\d{4}, \d+:\d\d:\d\d)\s([AP]M) \([^\n]{0,80}UTC([+-])(\d\d?):(\d\d)\)", re.MULTILINE
)


def is_marked(text: str) -> bool:
    return text.startswith(("<task>", "<environment_details>")) or bool(RESULT.match(text))


def calls_in(reply: str) -> Iterator[str | Called]:
    """The reply's words and calls, in their order."""
    at = 0
    while call := _CALL.search(reply, at):
        yield reply[at : call.start()]
        body, closing, _ = reply[call.end() :].partition(f"</{call[1]}>")
        at = call.end() + len(body) + len(closing)
        yield Called(call[1], dict(_arguments_in(body)))
    yield reply[at:]


def _arguments_in(body: str) -> Iterator[tuple[str, str]]:
    at = 0
    while opening := _ARGUMENT.match(body, at):
        closing = f"</{opening[1]}>"
        end = body.rfind(closing, opening.end())  # A file's content may hold any tag.
        end = len(body) if end < 0 else end
        yield opening[1], body[opening.end() : end].strip()
        at = end + len(closing)


def typed_in(text: str, *, is_first: bool, asked: Sequence[str]) -> str:
    """`asked` are the tools whose results the message holds."""
    result = RESULT.match(text)
    rest = (text[result.end() :] if result else text).lstrip()
    is_answer = rest.startswith(_WORDS_AFTER) and all(tool in TALKING for tool in asked)
    if not (is_answer or (is_first and text.startswith("<task>"))) or not (opening := _WORDS.search(rest)):
        return ""
    return rest[opening.end() :].partition(f"</{opening[1]}>")[0].strip()


def mentioned_in(text: str) -> Iterator[Event]:
    """Cline pastes in the files and pages that the owner names with an @."""
    for kind, name in _MENTIONED.findall(text):
        if kind == "url":
            yield ContextAdded(outside="was given a web page", sources=(source_at(name),))
        else:
            yield ContextAdded(paths=(name,))


def surroundings_in(text: str) -> tuple[str, float | None]:
    """The folder and the time. The time is in the owner's locale, of which only the American is unambiguous."""
    if not text.startswith("<environment_details>"):
        return "", None
    folder, clock = _FOLDER.search(text), _TIME.search(text)
    try:
        written = f"{clock[1]} {clock[2]} {clock[3]}{clock[4]:0>2}{clock[5]}" if clock else ""
        time = datetime.strptime(written, "%m/%d/%Y, %I:%M:%S %p %z").timestamp()
    except (ValueError, OverflowError):
        time = None
    return folder[1] if folder else "", time
