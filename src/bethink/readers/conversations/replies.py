"""The results that the owner gives in a tool's place: answers to questions, and refusals."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from bethink.readers.conversations import fields
from bethink.readers.conversations.events import Called, Returned
from bethink.readers.conversations.markup import without_harness_text

_CLAUDE_CODE, _CODEX = "AskUserQuestion", "request_user_input"
_CODEX_NOTE = "user_note: "
_CODEX_OWN_OPTION = "None of the above"

_REFUSAL = re.compile(
    r"(?:The user doesn't want to (?:proceed with this tool use|take this action right now)"
    r"|Permission for this tool use was denied)\.(?P<advice>[^\n]*)"
)
# Claude Code puts words of its own at the start of these tools' errors. Any other could begin as a refusal does.
_WORDED_BY_THE_HARNESS = (
    *("Bash", "PowerShell", "Read", "Write", "Edit", "MultiEdit", "NotebookEdit", "Glob", "Grep", "WebFetch"),
    *("WebSearch", "Skill", "EnterPlanMode", "ExitPlanMode", _CLAUDE_CODE),
)
_REFUSAL_NOTE = "\n\nNote: The user's next message may contain"


class Question(NamedTuple):
    key: str  # what its answer names it by
    text: str
    options: list[str] | None  # None if they cannot be told
    takes_several: bool
    is_secret: bool


class Answer(NamedTuple):
    key: str
    given: list[str]  # options that were picked, and words that were typed in their place
    notes: list[str]


def without_note_mark(typed: str) -> str:
    """Codex lists a note among the answers. An option can start with the same mark, so that proves nothing."""
    return typed.removeprefix(_CODEX_NOTE)


def is_asking(tool: str) -> bool:
    return tool in (_CLAUDE_CODE, _CODEX)


def questions_in(call: Called) -> Iterator[Question]:
    # Claude Code hands back the answers and notes that a call came with, unless the owner's replace them.
    is_prefilled = bool(call.arguments.get("answers") or call.arguments.get("annotations"))
    for asked in map(fields.table, fields.items(call.arguments.get("questions"))):
        text, offered = fields.text(asked.get("question")), asked.get("options")
        labels = [
            fields.text(fields.table(option).get("label")) or fields.text(option) for option in fields.items(offered)
        ]
        is_known = bool(labels) and all(labels) and not is_prefilled
        if call.tool == _CODEX:
            key, labels = fields.name(asked.get("id")), [*labels, _CODEX_OWN_OPTION]
        else:
            key = text
        is_secret = bool(asked.get("isSecret") or asked.get("is_secret"))
        yield Question(key, text, labels if is_known else None, bool(asked.get("multiSelect")), is_secret)


def answers_in(tool: str, result: Returned) -> Iterator[Answer]:
    if tool == _CODEX:
        for key, answer in fields.table(fields.embedded_json(result.text).get("answers")).items():
            given = _texts(fields.table(answer).get("answers"))
            yield Answer(key, given, [])
        return
    answers, annotations = (fields.table(result.details.get(name)) for name in ("answers", "annotations"))
    for key in answers | annotations:
        yield Answer(key, _texts(answers.get(key)), _texts(fields.table(annotations.get(key)).get("notes")))


def answers_as_worded(tool: str, result: Returned) -> str:
    """For a log that has only Claude Code's sentence, in which a question could pose as an answer."""
    sentence = without_harness_text(result.text).partition(". You can now continue with")[0]
    return "".join(sentence.partition('"')[1:]) if tool == _CLAUDE_CODE else ""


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
    return "" if tool == _CLAUDE_CODE and typed.startswith("The user ") else typed


def _texts(value: object) -> list[str]:
    return [text for each in (value if isinstance(value, list) else [value]) if (text := fields.text(each).strip())]
