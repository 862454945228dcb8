"""Finds, from logs alone, the harnesses that a labelled session started from its shell.

No log names the parent. So a prompt that a program sent is put down to a call that ran that harness just before.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from bethink.core.records import Passage
from bethink.core.typed_words import SCRIPTED
from bethink.harnesses.registry import HARNESSES
from bethink.store import tracing
from bethink.store.database import Transaction
from bethink.store.tables import driven_spans, live_sessions, sessions
from bethink.store.tables.exposure import Exposure

# A call may first wait for the owner's permission, and a log may round its times.
_LATEST_START_SECONDS = 300.0
_EARLIEST_START_SECONDS = 1.0


class _Turn(NamedTuple):
    session_id: int
    time: float
    harness: str
    text: str


def link(db: Transaction, new: Iterable[Passage]) -> None:
    """`new` have just been stored. The call's log and the prompt's may be read in either order."""
    prompt_times: set[float] = set()
    for piece in new:
        if piece.role == "owner" and SCRIPTED in piece.tags:
            prompt_times.add(piece.created_at)
        elif piece.role == "call" and _started_by(piece.text):
            first, last = piece.created_at - _EARLIEST_START_SECONDS, piece.created_at + _LATEST_START_SECONDS
            prompt_times.update(prompt.time for prompt in _scripted_prompts(db, first, last))
    for time in sorted(prompt_times):
        for prompt in _scripted_prompts(db, time, time):
            for call in _turns(db, "role = 'call'", time - _LATEST_START_SECONDS, time + _EARLIEST_START_SECONDS):
                if call.session_id != prompt.session_id and prompt.harness in _started_by(call.text):
                    _hand_down(db, call, prompt)


def _hand_down(db: Transaction, call: _Turn, prompt: _Turn) -> None:
    if all(live_sessions.progress(db, each.session_id) for each in (call, prompt)):
        return  # Their hooks have said whether one started the other.
    taint, time = Exposure(db, call.session_id).by(call.time), min(call.time, prompt.time)
    if taint.is_restricted:
        cause = f"started from session {sessions.by_ids(db, [call.session_id])[call.session_id].name}"
        sessions.raise_label(
            db, prompt.session_id, *(replace(rise, time=time) for rise in tracing.rises_of(taint, cause))
        )
        driven_spans.begin(db, prompt.session_id, time, is_resumed=True)
        driven_spans.end(db, prompt.session_id, prompt.time + _EARLIEST_START_SECONDS)


def _scripted_prompts(db: Transaction, first: float, last: float) -> list[_Turn]:
    return list(_turns(db, f"role = 'owner' AND replace(tags, '{SCRIPTED}', '') <> tags", first, last))


def _turns(db: Transaction, condition: str, first: float, last: float) -> Iterator[_Turn]:
    """A stranger's log starts none of the owner's sessions."""
    sql = (
        "SELECT session_id, created_at, harness, body FROM passages JOIN sessions s ON s.id = session_id "
        f"JOIN texts ON hash = text_hash WHERE created_at BETWEEN ? AND ? AND scope = '' AND {condition}"
    )
    return map(_Turn._make, db.run(sql, (first, last)))


def _started_by(call: str) -> list[str]:
    return [harness for harness, program in _programs().items() if program.search(call)]


@cache
def _programs() -> dict[str, re.Pattern[str]]:
    """By harness. Each matches its program's name as a word of a command line."""
    names = {name: each.sessions.resume.partition(" ")[0] for name, each in HARNESSES.items()}
    return {name: re.compile(rf"(?<![\w.-]){re.escape(word)}(?:@\S{{1,40}})? ") for name, word in names.items() if word}
