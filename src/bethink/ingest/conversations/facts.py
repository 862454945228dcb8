"""Works out what calls did and how they ended, and stores it beside their turns."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from bethink import policy
from bethink.core import failures
from bethink.core.checkouts import place_of
from bethink.core.redaction import redact
from bethink.harnesses.logs.events import Called, Record, Returned
from bethink.ingest.conversations.recollection import OpenCall
from bethink.ingest.conversations.steps import Ended, Step, Turn
from bethink.ingest.conversations.telling import does_more_than_read
from bethink.policy.changes import call_worded_as, files_changed_by
from bethink.policy.shell import Command
from bethink.readers.decoding import storable
from bethink.store.database import Transaction
from bethink.store.tables import passages, turn_facts
from bethink.store.tables.turn_facts import Action, Ending, Facts

_LONGEST_BRANCH = 200
# A harness may report these as it does a success.
_NOT_RUN = re.compile(r"(?:(?:patch|exec command) )?rejected\b|aborted(?: by user|$)")
_HIDES_STATUS = re.compile(r"[|;\n]")


def facts_of_words(record: Record) -> Facts | None:
    return Facts(_branch(record)) if record.branch else None


def facts_of_call(record: Record, call: Called, commands: Sequence[Command], opened: OpenCall) -> Facts | None:
    """It also notes in `opened` what judging the result will need."""
    harness = record.conversation.harness
    tool_call = policy.ToolCall(call.tool, call.arguments, record.cwd, harness)
    if call.wording and (subject := call.arguments.get("command")):  # The plain format has only the short form.
        tool_call = call_worded_as(f"{call.tool}: {subject}", record.cwd, harness)
    paths = files_changed_by(tool_call)
    # A name with a credential in it is left out, since half a path finds nothing.
    files = tuple(place_of(path, storable(record.cwd)) for path in paths if redact(path) == path)
    action: Action = ""
    if does_more_than_read(commands):
        action = "unconfined" if _leaves_sandbox(call.arguments) else "command"
        opened.is_command = True
        opened.hides_status = hides_status(policy.command_line_of(tool_call))
    return Facts(_branch(record), action, files) if action or files else None


def hides_status(command_line: str) -> bool:
    """Whether it can end with 0 though a part of it failed."""
    return bool(_HIDES_STATUS.search(command_line.strip()))


def ending_of(result: Returned, call: OpenCall) -> Ended | None:
    """None while its command still runs."""
    if result.process or not call.origins:
        return None
    was_stopped = result.failed or bool(_NOT_RUN.match(result.text))
    has_failed = was_stopped or (call.hides_status and failures.shows_failure(result.text))
    marks = failures.marks_of(result.text) if has_failed and call.is_command else []
    return Ended(call.origins[0], Ending("failed" if has_failed else "passed", marks, was_stopped))


def store(db: Transaction, steps: Sequence[Step], id_of: Callable[[str], str]) -> None:
    """After the turns themselves. One that was forgotten has no row, and gets nothing."""
    facts = {id_of(step.identity): step.facts for step in steps if isinstance(step, Turn) and step.facts}
    ended = [(id_of(step.identity), step.ending) for step in steps if isinstance(step, Ended)]
    rows = passages.rows_by_id(db, list({*facts, *(turn_id for turn_id, _ in ended)}))
    turn_facts.save(db, {rows[turn_id]: each for turn_id, each in facts.items() if turn_id in rows})
    turn_facts.end(db, [(rows[turn_id], ending) for turn_id, ending in ended if turn_id in rows])


def _branch(record: Record) -> str:
    return storable(record.branch[:_LONGEST_BRANCH])


def _leaves_sandbox(arguments: Mapping[str, object]) -> bool:
    return arguments.get("sandbox_permissions") == "require_escalated" or any(
        arguments.get(flag) is True for flag in ("with_escalated_permissions", "dangerouslyDisableSandbox")
    )
