"""How a harness's logs are read. The modules here are what all formats share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from bethink.harnesses.logs.events import Answer, Cursor, Event, LineFormat, Log, Question, Reported, Returned

Values = Mapping[str, object]  # a call's arguments, or a result's details


class FileFormat(NamedTuple):
    """A log that is not in JSON Lines, such as a database."""

    recognises: Callable[[Path, bytes], bool]  # given the file's first 16 bytes
    open: Callable[[Path, Cursor, int], Log]  # given the most bytes that one record may have


class ToolText(NamedTuple):
    """What is kept of one tool's calls and results, besides their short forms."""

    plan: Callable[[Values], str] = lambda values: ""
    agent: Callable[[Values], str] = lambda arguments: ""  # the subagent whose report the result will hold
    reports: Callable[[Returned], Iterable[Reported]] = lambda result: ()
    questions: Callable[[Values], Iterable[Question]] = lambda arguments: ()
    answers: Callable[[Returned], Iterable[Answer]] = lambda result: ()
    choice: Callable[[Returned], str] = lambda result: (
        ""
    )  # the answers in the harness's words, if there is no other form
    printed: Callable[[str], str] = str  # a command's output, within the result


class Logs(NamedTuple):
    lines: type[LineFormat] | None = None  # stored under the harness's name
    files: Mapping[str, FileFormat] = {}  # by the name that each is stored under
    tools: Mapping[str, ToolText] = {}
    submitted: Callable[[str], list[Event]] | None = None  # a prompt as a hook sees it; None for the usual form
    is_from_outside: Callable[[str, str], bool] = lambda prompt, session: False  # whoever the hook says is speaking
    typed_in_refusal: Callable[[str, Returned], str | None] = lambda tool, result: None
    plan_element: str = ""  # in which a reply proposes a plan


logs = Logs()
