"""Between the bytes of the three files and the catalog. Only a call that finds them out of step loads this."""

from __future__ import annotations

from bethink.core.records import entry_id
from bethink.memory import identity_format, markup, notes_format
from bethink.memory.rendered_notes import RenderedNotes
from bethink.readers.decoding import decode
from bethink.store.database import Transaction
from bethink.store.tables import identity, notes, passages
from bethink.store.tables.memory_files import NOTES, FileState


def whole(db: Transaction, name: str, revision: int, rendered: RenderedNotes | None = None, old: bytes = b"") -> bytes:
    """`old` is what the file holds now."""
    if name == NOTES:
        kept = (rendered or RenderedNotes()).ids(db, _parts(old))
        return "".join([notes_format.preamble(revision), *kept]).encode()
    return identity_format.render(name, revision, identity.entries(db, name)).encode()


def _parts(data: bytes) -> set[str]:
    return set(notes_format.split((data.replace(b"\r", b"") if b"\r" in data else data).decode(errors="replace")))


def to_replace(db: Transaction, name: str, revision: int, rendered: RenderedNotes, old: bytes) -> bytes:
    """An identity file that has the right entries keeps the owner's layout, and only its revision changes."""
    if name != NOTES and old:
        text = decode(old, "bethink").text
        loaded_at, entries = identity_format.parse(name, text)
        if loaded_at is not None and entries == identity.entries(db, name):
            return old if loaded_at == revision else markup.restamped(text, revision).encode()
    return whole(db, name, revision, rendered, old)


def require_nothing_lost(db: Transaction, name: str, old: bytes, new: bytes) -> None:
    """What leaves a file must have left the catalog. Damage can hide a passage from the search that fills the file."""

    if name == NOTES:
        before, after = _parts(old), _parts(new)
        had, has = ({*notes_format.ids_in("".join(parts))} for parts in (before - after, after - before))
    else:
        had, has = (
            {entry_id(name, entry) for entry in identity_format.parse(name, data.decode(errors="replace"))[1]}
            for data in (old, new)
        )
    leaving = passages.by_rows(db, list(passages.rows_by_id(db, list(had - has)).values())).values()
    # An id may also leave in a passing mention, while its own note stays.
    if any(each.written_in == name and f"id {each.id}\n".encode() not in new for each in leaving):
        raise passages.damage_error(f"the list of what {name} holds")


def notes_after(db: Transaction, position: int) -> bytes:
    return "".join(map(notes_format.render, notes.after(db, position))).encode()


def ends_in_torn_note(db: Transaction, data: bytes, last_seen: FileState) -> bool:
    """Half a note that a crash left is not the owner's shortening of it."""
    tail = data[last_seen.size :]
    return bool(last_seen.size and tail) and notes_after(db, last_seen.position).startswith(tail)


def take_in(db: Transaction, name: str, data: bytes, last_seen: FileState, rendered: RenderedNotes) -> None:
    from bethink.memory import merging

    if name != NOTES:
        merging.merge_identity(db, name, decode(data, "bethink").text)
        return
    if ends_in_torn_note(db, data, last_seen):
        data = data[: last_seen.size]
    merging.merge_notes(db, decode(data, "bethink").text, rendered)
