"""The notes that a new one may repeat or contradict: those on the same subject."""

from __future__ import annotations

import math
from collections import Counter

from bethink.api.types.notes import Note
from bethink.core.projects import Project
from bethink.core.trust import Sensitivity
from bethink.memory.subjects import subject_words
from bethink.store.database import Transaction
from bethink.store.tables import notes

_MOST_GIVEN = 3
_LATEST_COMPARED = 2000
_MOST_READ_CLOSELY = 40
_MOST_WORDS = 40
_LEAST_SHARE_OF_THE_SHORTER = 0.3
_LEAST_LIKENESS = 0.2
_WEIGHT_OF_A_COMMON_WORD = 0.25


def similar_notes(db: Transaction, new: Note, project: Project, clearance: Sensitivity) -> list[Note]:
    """The most alike first. With a project, only among the notes that its sessions are given."""
    words = subject_words(new.text)
    latest = notes.latest_texts(db, project, clearance, _LATEST_COMPARED)
    texts = {note_id: text.casefold() for note_id, text in latest.items() if note_id != new.id}
    # A stem is nearly always the start of its words, and to look for that is far quicker than to stem every note.
    starts = {word: word.removesuffix("i") or word for word in sorted(words, key=lambda w: (-len(w), w))[:_MOST_WORDS]}
    held = {note_id: [word for word, start in starts.items() if start in text] for note_id, text in texts.items()}
    counts = Counter(word for its in held.values() for word in its)
    common = {word for word, count in counts.items() if count > max(5, len(texts) / 10)}

    def weight(these: set[str]) -> float:
        return len(these - common) + _WEIGHT_OF_A_COMMON_WORD * len(these & common)

    promising = sorted(filter(held.get, held), key=lambda each: -sum(1 / counts[word] for word in held[each]))
    likeness = {}
    for note_id in promising[:_MOST_READ_CLOSELY]:
        its = subject_words(texts[note_id])
        if (shared := weight(words & its)) and shared >= _LEAST_SHARE_OF_THE_SHORTER * min(weight(words), weight(its)):
            likeness[note_id] = shared / math.sqrt(weight(words) * weight(its))
    best = sorted((each for each in likeness if likeness[each] >= _LEAST_LIKENESS), key=lambda each: -likeness[each])
    return sorted(notes.by_ids(db, best[:_MOST_GIVEN]), key=lambda note: best.index(note.id))
