"""Takes in the history, notes, identity entries and vouches."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from bethink.api.types.notes import Change, Note
from bethink.core.projects import written_entry
from bethink.core.records import entry_id, to_datetime
from bethink.core.redaction import redact
from bethink.core.taint import NOTE, UNKNOWN, Taint
from bethink.core.trust import Labels
from bethink.exchange import lines
from bethink.exchange.jsonl import BadLineError
from bethink.exchange.merge_state import MergeState
from bethink.exchange.naming import joined, redacted_place
from bethink.exchange.past import Past, Revision, proposal_id
from bethink.memory import corrections
from bethink.store.tables import (
    context,
    exchange,
    history,
    identity,
    imported,
    memory_files,
    notes,
    passage_taints,
    passages,
    purges,
    vouches,
)
from bethink.store.tables.vouches import Cover


class NoteMerge:
    def __init__(self, state: MergeState) -> None:
        self._state = state
        self._db = state.db
        self._past = state.past
        # The notes whose correction is held back, each as it was before that.
        self._held: dict[str, lines.NoteVersion] = {}
        self._standing_vouches: set[str] = set()  # on the other side

    def merge_history(self, content: Iterable[lines.Line]) -> None:
        numbers = {key: number for number, key in exchange.change_keys(self._db).items()}
        for line in content:
            assert isinstance(line, lines.Change)
            if line.id in numbers or self._holds_back(line):
                continue
            change = history.record(self._db, self._change(line, numbers.get(line.undoes or "")))
            numbers[line.id] = change.id
            exchange.save_change_keys(self._db, {change.id: line.id})
            read = {corrections.made_with(change): self._state.numbers.sources(line.had_read)}
            if line.action == "update" and line.notes_removed:
                read[corrections.sources_before(change)] = self._state.numbers.taint(line.notes_removed[0]).sources
            passage_taints.save(self._db, read)
            self._state.added["change"] += 1

    def merge(self, content: Iterable[lines.Line]) -> None:
        now = Past(self._db)
        for line in content:
            if isinstance(line, lines.Note):
                self._merge_note(line)
            elif isinstance(line, lines.RemovedNote):
                self._remove(line, now)
            elif isinstance(line, lines.Entry):
                self._propose(line)
            elif isinstance(line, lines.Vouch) and not (line.waiting and line.source in now.withdrawn):
                self._offer(line)

    def drop_withdrawn_offers(self) -> None:
        if self._state.added["change"]:
            for name in Past(self._db).withdrawn - self._standing_vouches:
                imported.drop_offer(self._db, name)

    def _holds_back(self, line: lines.Change) -> bool:
        """Untrusted text never displaces trusted text, and the other side's vouches do not make it trusted here."""
        if any(each.id in self._held for each in line.notes_removed):
            return True
        if not (line.session and line.notes_removed and line.notes_added) or line.notes_removed[0].untrusted:
            return False
        read = self._state.numbers.sources((*line.had_read, *line.notes_added[-1].sources))
        old = line.notes_removed[0]
        if not any(map(Cover(self._db).taints, read - self._state.numbers.sources(old.sources))):
            return False
        self._held[old.id] = old
        self._state.held_back += 1
        return True

    def _change(self, line: lines.Change, undoes: int | None) -> Change:
        def entries(written: Sequence[str]) -> tuple[str, ...]:
            return tuple(redact(each) for each in written if not self._past.has_forgotten_entry(line.file, each))

        return Change(
            *(line.action, line.file, entries(line.before), entries(line.after)),
            *(self._versions(line.notes_removed), self._versions(line.notes_added)),
            session=line.session.id if line.session else None,
            harness=line.session.harness if line.session else None,
            time=to_datetime(line.time),
            undoes=undoes,
            source=redacted_place(line.source),
            rule_ids=line.rule_ids,
            imported_from=self._state.origin(line.origin),
        )

    def _versions(self, versions: Sequence[lines.NoteVersion]) -> tuple[Note, ...]:
        """An undo can bring one back, so the sources of a note that is not here are stored too."""
        found = []
        for line in (each for each in versions if not self._is_forgotten(each)):
            taint = self._state.numbers.taint(line)
            if not passages.rows_by_id(self._db, [line.id]):
                passage_taints.save(self._db, {line.id: joined(self._stored_taint(line.id), taint).sources})
            found.append(_note(line, Cover(self._db).labels(taint, NOTE + line.id)))
        return tuple(found)

    def _is_forgotten(self, line: lines.NoteVersion) -> bool:
        repeats_entry = line.file and self._past.has_forgotten_entry(line.file, written_entry(line.text, line.only_in))
        return line.id in self._past.forgotten or bool(repeats_entry)

    def _stored_taint(self, note_id: str) -> Taint:
        return Taint(sources=passage_taints.sources_of(self._db, [note_id]).get(note_id, frozenset()))

    def _merge_note(self, line: lines.Note) -> None:
        db, version = self._db, self._held.get(line.id, line)
        if self._is_forgotten(version):
            return
        theirs = Revision() if version is not line else Revision(line.revised_at, line.revisions)
        ours, taint = self._past.revisions[line.id], self._taint(version)
        note = _note(version, Labels(taint.sensitivity, bool(taint.sources)))
        if rows := list(passages.rows_by_id(db, [line.id]).values()):
            self._revise(rows[0], note, taint, ours, theirs)
        elif (line.id not in self._past.ever_removed or theirs > ours) and not self._is_of_emptied_session(version):
            known = Taint() if version is not line else self._stored_taint(line.id)
            taint = joined(known, taint)
            passage_taints.save(db, {note.id: taint.sources})
            purges.reinstate(db, [note.id])
            notes.append(db, [note])
            imported.save_note(db, note.id, self._state.origin(line.origin))
            self._state.added["note"] += 1

    def _is_of_emptied_session(self, line: lines.NoteVersion) -> bool:
        return line.session is not None and self._state.numbers.session(line.session).id in self._state.emptied_sessions

    def _taint(self, line: lines.NoteVersion) -> Taint:
        """With what its session is known, here alone, to have read before."""
        taint = self._state.numbers.taint(line)
        if line.session:
            session_id = self._state.numbers.session(line.session).id
            exposure = self._state.numbers.exposure(session_id)
            for rise in exposure.rises:
                if rise.time < line.time and (session_id, rise.time) not in self._state.read_times:
                    taint |= exposure.of(rise)
        return taint

    def _revise(self, row: int, note: Note, taint: Taint, ours: Revision, theirs: Revision) -> None:
        db, found = self._db, notes.by_ids(self._db, [note.id])
        if not found:
            raise BadLineError(f"the id {note.id} is that of something other than a note")
        stored, (labelled,) = found[0], passage_taints.by_rows(db, [row])
        both = joined(labelled.taint, taint)
        note = replace(note, kind=stored.kind, labels=Labels(both.sensitivity, bool(both.sources)))
        # With no change on either side there is nothing to choose between, and what is here stays.
        is_newer = theirs.changes > 0 and (theirs, _content(note)) > (ours, _content(stored))
        if is_newer and _content(note) != _content(stored):
            passage_taints.save(db, {note.id: both.sources})
            notes.replace(db, [note])
            context.take_back(db, note.id)
            self._state.updated["note"] += 1
        elif passage_taints.assign(db, [(labelled, both)]):
            memory_files.revise(db, memory_files.NOTES)
            self._state.tightened += 1

    def _remove(self, line: lines.RemovedNote, now: Past) -> None:
        """The history has its text, and the change can be undone."""
        is_newer = Revision(line.revised_at, line.revisions) > self._past.revisions[line.id]
        stored = notes.by_ids(self._db, [line.id]) if is_newer and line.id not in self._held else []
        if stored and line.id in now.ever_removed:
            notes.delete(self._db, [line.id])
            purges.retire(self._db, [line.id])
            self._state.updated["note"] += 1

    def _propose(self, line: lines.Entry) -> None:
        db, text, only_in = self._db, redact(line.text).strip(), redacted_place(line.only_in) or None
        written = written_entry(text, only_in)
        note_id = proposal_id(line.file, written)
        if (
            self._past.has_forgotten_entry(line.file, written)
            or note_id in self._past.proposals
            or entry_id(line.file, written) in self._past.own_entries
            or written in identity.entries(db, line.file)
            or passages.rows_by_id(db, [note_id])
        ):
            return
        time = datetime.fromtimestamp(line.time, UTC)
        passage_taints.save(db, {note_id: frozenset([UNKNOWN])})
        notes.append(
            db, [Note(note_id, text, Labels(untrusted=True), created_at=time, file=line.file, only_in=only_in)]
        )
        imported.save_note(db, note_id, self._state.origin(line.origin))
        self._state.for_review += 1

    def _offer(self, line: lines.Vouch) -> None:
        name = redacted_place(line.source) or ""
        self._standing_vouches |= set() if line.waiting else {name}
        if name not in self._past.own_vouches and name not in vouches.every(self._db):
            before = imported.open_vouches(self._db)
            imported.offer_vouch(self._db, name, self._state.origin(line.origin))
            self._state.for_review += len(imported.open_vouches(self._db)) - len(before)


def _note(line: lines.NoteVersion, labels: Labels) -> Note:
    """A moved entry reads as identity, which it never was here. So it comes in as a dropped one."""
    if line.kind != "note" and not line.file:
        raise BadLineError(f'a {line.kind} entry must name its "file"')
    return Note(
        line.id,
        redact(line.text),
        labels,
        "note" if line.kind == "note" else "dropped",
        datetime.fromtimestamp(line.time, UTC),
        session=line.session.id if line.session else None,
        harness=line.session.harness if line.session else None,
        type=_name(line.note_type),
        tags=tuple(map(_name, line.tags)),
        project=redacted_place(line.project) or None,
        only_in=redacted_place(line.only_in) or None,
        **{name: getattr(line, name) for name in ("file", "epoch", "importance", "pinned", "status", "superseded_by")},
    )


def _name(text: str) -> str:
    return " ".join(redact(text).split())


def _content(note: Note) -> tuple[datetime, str]:
    """All but the labels and the kind, in a form that every memory orders alike."""
    return note.created_at, repr(replace(note, labels=Labels(), kind="note"))
