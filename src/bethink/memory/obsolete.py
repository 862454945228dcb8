"""What notes said before they were corrected. The turns that led to such a note must not bring it back unasked."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from bethink.api.types.notes import Note
from bethink.core.projects import Project
from bethink.core.trust import Sensitivity
from bethink.memory.subjects import subject_words
from bethink.store.database import Transaction
from bethink.store.tables import history, notes

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[。！？\n]")
_LEAST_SHARE = 0.6


class _Claim(NamedTuple):
    words: set[str]  # of one sentence
    given_up: set[str]  # those of them that the correction lacks
    brought_in: set[str]  # the correction's new words
    session: str | None  # that wrote the old note
    ended_at: float | None  # when other words took its place, if any did

    def is_made_by(self, said: set[str], session: str | None) -> bool:
        shared, is_replaced = len(self.words & said), self.ended_at is not None
        if said.isdisjoint(self.given_up):
            return False
        if is_replaced and session is not None and session == self.session:  # It said the same in its own words.
            return 2 * len(self.given_up & said) >= len(self.given_up) or shared >= _LEAST_SHARE * len(self.words)
        if is_replaced and shared >= max(2, _LEAST_SHARE * len(said)):  # a shorter form of it
            return True
        # One word, as in "We use Redis", is repeated only by a sentence that says little else.
        return shared >= _LEAST_SHARE * len(self.words) and (len(self.words) > 1 or len(said) <= 3)


class Obsolete:
    """Only trusted notes count, or an untrusted session could silence a turn by copying it and retiring the copy."""

    def __init__(self, db: Transaction, project: Project, clearance: Sensitivity) -> None:
        self._corrected = [
            (old, now if now and now.labels.sensitivity <= clearance else None)
            for old, now in _corrections(db)
            if not old.labels.untrusted and old.labels.sensitivity <= clearance
            if not project or project.is_given(old.only_in)
        ]
        self._claims = [claim for old, now in self._corrected for claim in _claims(old, now)]

    def has_twin(self, text: str, session: str | None, written: datetime) -> bool:
        """Whether a note is a corrected one's double. "Remember this" leaves two, if the agent saves it as well."""
        return any(
            now is not None
            and session is not None
            and session == old.session
            and written <= now.created_at
            and subject_words(text) == subject_words(old.text) != subject_words(now.text)
            for old, now in self._corrected
        )

    def is_repeated_by(self, text: str, session: str | None = None) -> bool:
        """`session` is the one that said it."""
        return any(self._repeated_by(text, session))

    def was_replaced_since(self, text: str, time: float) -> bool:
        """Whether it was said before a note to the same effect was put in other words."""
        return any(claim.ended_at is not None and time <= claim.ended_at for claim in self._repeated_by(text, None))

    def _repeated_by(self, text: str, session: str | None) -> list[_Claim]:
        """A text that also tells of the change is no mere repeat."""
        if not self._claims:
            return []
        sentences = [subject_words(each) for each in _SENTENCE_END.split(text)]
        everything = set[str]().union(*sentences)
        return [
            claim
            for claim in self._claims
            if any(claim.is_made_by(said, session) for said in sentences)
            and not (claim.brought_in and 2 * len(claim.brought_in & everything) > len(claim.brought_in))
        ]


def _corrections(db: Transaction) -> Iterator[tuple[Note, Note | None]]:
    """Each old version, with what holds in its place now."""
    past = {note.id: note for note in notes.no_longer_current(db)}
    versions = [*past.values(), *history.rewritten_notes(db)]
    latest = {}
    for old in versions:
        note_id, seen = old.id, set[str]()
        while note_id in past and note_id not in seen:
            seen.add(note_id)
            note_id = past[note_id].superseded_by or ""
        latest[old.id] = note_id
    current = {note.id: note for note in notes.by_ids(db, list(set(latest.values()) - past.keys()))}
    return ((old, current.get(latest[old.id])) for old in versions)


def _claims(old: Note, now: Note | None) -> Iterator[_Claim]:
    kept = set(_SENTENCE_END.split(now.text)) if now else set()
    new_words = subject_words(now.text) if now else set()
    brought_in, ended_at = new_words - subject_words(old.text), now.created_at.timestamp() if now else None
    for sentence in set(_SENTENCE_END.split(old.text)) - kept:
        if words := subject_words(sentence):
            yield _Claim(words, (words - new_words) or words, brought_in, old.session, ended_at)
