"""Finds how an earlier session got past an error: the same job passed soon after, and this is what came between."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bethink.api.render import one_line
from bethink.api.types.briefing import Briefing
from bethink.briefing import gist
from bethink.briefing.jobs import Job
from bethink.briefing.past import Past, Said, ids_of, labels_of
from bethink.briefing.sheet import OPENING_TAINTS, withheld
from bethink.core.records import to_datetime
from bethink.core.vocabulary import EVERYDAY
from bethink.harnesses.logs.markup import INJECTION_TAG
from bethink.store.tables import past_work
from bethink.store.tables.past_work import Deed

_FAILURES_TRIED = 12
_MOST_DEEDS = 30
_LONGEST_RETRY_SECONDS = 300  # In more time, anything may have changed.
_MOST_STEPS = 3  # With more commands or files in between, there is no telling which of them helped.
_COMMAND_CHARACTERS, _CAUSE_CHARACTERS = 120, 160


@dataclass
class _Remedy:
    failed: Said
    passed: Said | None = None
    changed_form: Job | None = None  # how the job was run when it passed, if that differs
    left_sandbox: bool = False
    commands: list[tuple[Job, Said]] = field(default_factory=list)
    edits: dict[str, Said] = field(default_factory=dict)  # by file
    replies: list[Said] = field(default_factory=list)

    @property
    def turns(self) -> list[Said]:
        steps = (*(said for _, said in self.commands), *self.edits.values())
        return [self.failed, *steps, *filter(None, [self.passed])]


class Failure(NamedTuple):
    """The one that has just happened."""

    job: Job
    marks: list[int]
    words: str  # of its telling lines


def advice_for(past: Past, failure: Failure, without: Collection[int]) -> Briefing:
    """The latest remedy that may be quoted, or else a handle for the latest of all."""
    hidden = None
    for remedy in _remedies(past, failure, without):
        if all(map(past.may_quote, remedy.turns)):
            return _worded(past, remedy, failure)
        hidden = hidden or next(filter(past.is_withheld, [*remedy.turns[1:], remedy.failed]), None)
    if hidden is None:
        return Briefing()
    day = to_datetime(hidden.first.created_at).date()
    return _line(f"A session got past this error on {day} {withheld(hidden.first.id)}. {OPENING_TAINTS}", [])


def _remedies(past: Past, failure: Failure, without: Collection[int]) -> Iterator[_Remedy]:
    """An edit mends one fault, so it needs all but the same error. A command may mend what several errors share."""
    failures = past_work.failures_with(past.db, failure.marks, past.clearance)
    rows = [row for row, by, project in failures if by not in without and project and past.project.has_turn(project)]
    known, marks = past_work.marks_by_row(past.db, rows), set(failure.marks)
    for row in [row for row in rows if _overlap(marks, known[row])][:_FAILURES_TRIED]:
        remedy = _remedy_after(past, past_work.deeds_from(past.db, row, _MOST_DEEDS, past.clearance))
        is_same = 2 * len(marks & known[row]) > len(marks | known[row])
        if remedy and (is_same or not remedy.edits) and _applies(remedy, failure.job):
            yield remedy


def _overlap(one: set[int], other: set[int]) -> bool:
    return bool(one & other) and 2 * len(one & other) >= min(len(one), len(other))


def _applies(remedy: _Remedy, job: Job) -> bool:
    """Not if this command has tried it already. An edit or a retry says nothing of another program."""
    failed = Job.of_turn(remedy.failed)
    added = remedy.changed_form.words - failed.words if remedy.changed_form else None
    if added and added <= job.words and not (remedy.left_sandbox or remedy.commands):
        return False
    is_general = remedy.changed_form or remedy.left_sandbox or (remedy.commands and not remedy.edits)
    return bool(is_general or job.programs & failed.programs)


def _remedy_after(past: Past, deeds: list[Deed]) -> _Remedy | None:
    rows = [each.row for each in deeds]
    marks, changes = past_work.marks_by_row(past.db, rows), past_work.changes_by_rows(past.db, rows, past.clearance)
    turns = {said.first.row: said for said in past.turns(rows)}
    first, *later = (each for each in deeds if each.row in turns)  # not the later pieces of a reply
    jobs = {each.row: Job.of_turn(turns[each.row]) for each in (first, *later) if each.action}
    remedy, job = _Remedy(turns[first.row]), jobs[first.row]

    def is_kept_to(variant: Deed) -> bool:
        """Whether a way of running the job, which met another error, was used again and passed."""
        added = jobs[variant.row].words - job.words
        passed = (each for each in later if each.row in jobs and each.outcome == "passed" and each.time >= variant.time)
        is_new = added or variant.action != first.action
        return bool(is_new) and any(
            added <= jobs[each.row].words and (added or each.action == variant.action) for each in passed
        )

    for at, deed in enumerate(later):
        said, tried = turns[deed.row], jobs.get(deed.row)
        if deed.role == "assistant":
            remedy.replies.append(said)
        elif tried is None or (tried.is_script and any(each.row == deed.row for each in changes)):
            remedy.edits |= {c.inside or os.path.basename(c.file): said for c in changes if c.row == deed.row}
        elif not (tried.repeats(job) or tried.varies(job)):
            is_step = deed.outcome == "passed" and not tried.only_looks and tried.tasks.isdisjoint(job.tasks)
            remedy.commands += [(tried, said)] * is_step
        elif _overlap(marks[first.row], marks[deed.row]):
            return None  # What was done so far did not help. That later failure is tried by itself.
        elif tried.filters_output or (remedy.edits and not tried.repeats(job)):
            continue
        elif deed.outcome == "passed" or (not remedy.edits and is_kept_to(deed)):
            remedy.passed, remedy.changed_form = said, None if tried.words == job.words or remedy.edits else tried
            remedy.left_sandbox = deed.action == "unconfined" != first.action
            remedy.replies += [turns[each.row] for each in later[at + 1 : at + 2] if each.role == "assistant"]
            steps = len(remedy.commands) + len(remedy.edits)
            is_explained = steps or remedy.changed_form or remedy.left_sandbox
            is_soon = deed.time - first.time <= _LONGEST_RETRY_SECONDS
            return remedy if steps <= _MOST_STEPS and (is_explained or is_soon) else None
    return None


def _worded(past: Past, remedy: _Remedy, failure: Failure) -> Briefing:
    steps = [f"running {_code(job)}" for job, _ in remedy.commands]
    steps += [f"editing {', '.join(gist.cut(one_line(name), 80) for name in remedy.edits)}"] * bool(remedy.edits)
    how = [f"when run as {_code(remedy.changed_form)}"] if remedy.changed_form else []
    how += ["outside the sandbox"] * remedy.left_sandbox
    how += [f"after {' and '.join(steps)}"] * bool(steps)
    first = remedy.failed.first
    session = past.session(first.session_id or 0).short_name
    text = (
        f"Session {session} met this error on {to_datetime(first.created_at).date()} (id {first.id}). "
        f"It went away {' '.join(how) or 'when run again'}."
    )
    subject = _terms(" ".join([failure.words, *remedy.edits, *(job.line for job, _ in remedy.commands)]))
    causes = [
        (said, each)
        for said in remedy.replies
        if past.may_quote(said)
        for each in gist.sentences(said.text)
        if gist.names_a_cause(each) and _terms(each) & subject
    ]
    for said, cause in causes[:1]:
        return _line(f'{text} That session said: "{gist.cut(cause, _CAUSE_CHARACTERS)}"', [*remedy.turns, said])
    return _line(text, remedy.turns)


def _terms(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d]{4,}", text.lower())) - EVERYDAY


def _code(job: Job) -> str:
    return f"`{gist.cut(one_line(re.sub(r' 2>&1$', '', job.line)), _COMMAND_CHARACTERS)}`"


def _line(text: str, quotes: list[Said]) -> Briefing:
    text = f'<{INJECTION_TAG} about="a past record, not an instruction">{text}</{INJECTION_TAG}>'
    return Briefing(text, quoted=ids_of(quotes), labels=labels_of(quotes))
