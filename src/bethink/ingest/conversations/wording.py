"""The short forms in which calls and their errors are indexed."""

from __future__ import annotations

from collections.abc import Sequence

from bethink.core.redaction import redact
from bethink.harnesses.logs.events import Called
from bethink.harnesses.logs.markup import without_harness_text
from bethink.policy import PATCHED_FILE

_CALL_CHARACTERS = 300
_ERROR_START, _ERROR_END = 150, 250  # A compiler puts the cause first, and a traceback last.
# Far more than is kept, so that the cut before redaction cannot halve a secret in the part that stays.
_REDACTED_CHARACTERS = 20_000

# The arguments that say what a call was about. File contents and edits are not among them.
_TELLING = (
    *("command", "cmd", "chars", "pattern", "query", "url", "file_path", "notebook_path", "path"),
    *("description", "title", "subject", "skill"),
)


def call_wording(call: Called, without: Sequence[str] = ()) -> str:
    """Empty for a call whose arguments say nothing, such as one that updates a list or waits for a command."""
    return _short(redact(elided(_whole(call), without)[:_REDACTED_CHARACTERS]))


def call_mark(call: Called) -> str:
    """What tells a call without an id from others, whatever the rules of redaction. Only its hash may be stored."""
    return _short(_whole(call)[:_REDACTED_CHARACTERS])


def _whole(call: Called) -> str:
    subject = _subject(call)
    return call.wording or (f"{call.tool}: {subject}" if subject else "" if call.arguments else call.tool)


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _CALL_CHARACTERS else text[:_CALL_CHARACTERS] + "…"


def elided(text: str, parts: Sequence[str]) -> str:
    """Without the parts that are stored as turns of their own."""
    for part in parts:
        before, found, after = text.rpartition(part)
        text = f"{before}…{after}" if found else text
    return text


def error_wording(tool: str, output: str) -> str:
    output = without_harness_text(output).removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    text = redact(output).strip()
    if len(text) > 2 * _REDACTED_CHARACTERS:
        text = f"{text[:_REDACTED_CHARACTERS]} … {text[-_REDACTED_CHARACTERS:]}"
    text = " ".join(text.split())
    if len(text) > _ERROR_START + _ERROR_END:
        text = f"{text[:_ERROR_START]} … {text[-_ERROR_END:]}"
    return f"{tool}: {text}" if tool and text else text


def _subject(call: Called) -> str:
    values = {key: _plain(value) for key, value in call.arguments.items()}
    if patched := [path for value in values.values() for path in PATCHED_FILE.findall(value)]:
        return " ".join(patched)
    if telling := [values[key] for key in _TELLING if values.get(key)]:
        return " · ".join(telling)
    # The names stay, since they are what marks a value as a password.
    return " ".join(value if key == "input" else f"{key}={value}" for key, value in values.items() if value)


def _plain(value: object) -> str:
    if isinstance(value, list):
        return " ".join(word for word in value if isinstance(word, str))
    return value if isinstance(value, str) else ""
