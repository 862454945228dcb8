"""What the calls on notes say: the reply to a new note, and the list."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import replace

from bethink.api.listing import Listing, first
from bethink.api.render import handle_line, note_line
from bethink.api.types.memory import Saved
from bethink.api.types.notes import Note
from bethink.api.types.recall import Handle
from bethink.core.projects import ALL, Project, short_name
from bethink.core.trust import Audience, Sensitivity
from bethink.core.wording import counted
from bethink.store.database import Transaction
from bethink.store.search.known_names import no_such
from bethink.store.tables import notes, projects

_CHARACTERS_QUOTED = 200


def with_similar(saved: Saved, similar: Sequence[Note], highest: Sensitivity) -> Saved:
    """Saving must not raise a session's label, so a note that would gets a handle."""
    shown = tuple(note for note in similar if not note.labels.untrusted and note.labels.sensitivity <= highest)
    handles = tuple(Handle(note.id, note.created_at) for note in similar if note not in shown)
    if not similar:
        return saved
    advice = "" if saved.labels.untrusted else " Retire any that no longer holds."
    lines = [f"{saved.text} It may repeat or contradict these notes.{advice}"]
    lines += [*(note_line(note, _CHARACTERS_QUOTED) for note in shown), *map(handle_line, handles)]
    return replace(saved, text="\n".join(lines), similar=shown, handles=handles)


def listed_notes(
    db: Transaction,
    audience: Audience,
    home: Project,
    own: Container[str],
    *,
    project: str | None,
    history: bool,
    limit: int,
) -> Listing[Note]:
    """The latest first. Unless a project is named, a session gets those that are given in its own."""
    visible = [note for note in notes.after(db, 0) if note.labels.sensitivity <= audience.clearance]
    ids = {note.id for note in visible}
    found = [note for note in visible if note.kind == "note" and (history or note.status == "current")]
    gaps = []
    if project is None:
        found = [note for note in found if not home or home.is_given(note.only_in)]
    elif project not in ALL:
        names = {project, *(name for each in projects.all_named(db, project) for name in each.names)}
        told = [note for note in found if audience.is_owner or not note.labels.untrusted]
        found = [note for note in found if (note.only_in or note.project) in names]
        places = (short_name(place) for note in told if (place := note.only_in or note.project))
        gaps += [] if found else [no_such("project", places)]
    given = [note for note in found if audience.reads_untrusted or not note.labels.untrusted or note.id in own]
    if withheld := len(found) - len(given):
        gaps.append(
            f"({counted(withheld, 'untrusted note')} left out. include_untrusted makes this session untrusted.)"
        )
    given.sort(key=lambda note: note.created_at)
    return first(
        (n if n.superseded_by in ids else replace(n, superseded_by=None) for n in reversed(given)), limit, gaps
    )
