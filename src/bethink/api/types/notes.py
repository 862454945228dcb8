"""A note, and a change in the history of memory."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import ClassVar, Literal

from bethink.api.codec import Form, Result
from bethink.core.kinds import Kind, NoteStatus
from bethink.core.records import entry_id
from bethink.core.trust import Labels

Action = Literal[
    "add",
    "replace",
    "remove",
    "consolidate",
    "update",
    "supersede",
    "retire",
    "promote",
    "discard",
    "edit",
    "undo",
    "vouch",
    "withdraw",
]
_EXACT_TIME = Form(lambda time: time.isoformat().replace("+00:00", "Z"), datetime.fromisoformat)


@dataclass(frozen=True)
class Note(Result):
    id: str
    text: str
    labels: Labels = Labels()
    kind: Kind = "note"
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    file: str | None = None  # the identity file that it was moved or dropped from, or that it is proposed for
    session: str | None = None  # None for the owner's
    harness: str | None = None
    epoch: int | None = None
    type: str = "note"
    tags: tuple[str, ...] = ()
    importance: float | None = None
    pinned: bool = False
    project: str | None = None  # the folder or the name, as it was given
    only_in: str | None = None  # the project whose sessions are given it; None for all
    status: NoteStatus = "current"
    superseded_by: str | None = None  # a note's id
    _keys = "... *labels"
    _forms: ClassVar = {"created_at": _EXACT_TIME}

    @property
    def version(self) -> tuple[str, str, str, str | None]:
        """What an update, a successor or retirement changes."""
        return self.id, self.text, self.status, self.superseded_by

    @property
    def awaits_review(self) -> bool:
        return self.kind == "note" and (self.file is not None or self.labels.untrusted)


@dataclass(frozen=True)
class Change(Result):
    """`edit` is one that the owner made in an editor. The `file` of a change to the vouches is "trust"."""

    action: Action
    file: str
    before: tuple[str, ...] = ()  # all the entries of an identity file
    after: tuple[str, ...] = ()
    notes_removed: tuple[Note, ...] = ()  # an edited note is in both
    notes_added: tuple[Note, ...] = ()
    session: str | None = None  # None for the owner
    harness: str | None = None
    time: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    undoes: int | None = None
    undone_by: int | None = None
    id: int = 0
    source: str | None = None  # what was vouched for or withdrawn
    rule_ids: tuple[str, ...] = ()  # of a proposed rule that it settles, and of that rule's other wordings
    imported_from: str | None = None  # the memory in which it was made, if that is another
    _keys = "... rule_ids? removed added removed_ids source? reordered? imported_from?"

    @property
    def removed(self) -> list[str]:
        return _only_in(self.before, self.after)

    @property
    def removed_ids(self) -> list[str]:
        """What `forget` takes for the entries that were removed."""
        return [entry_id(self.file, text) for text in self.removed]

    @property
    def added(self) -> list[str]:
        return _only_in(self.after, self.before)

    @property
    def reordered(self) -> bool:
        """Whether the entries that stayed changed places."""
        stayed = set(self.before) & set(self.after)
        return [text for text in self.before if text in stayed] != [text for text in self.after if text in stayed]


def _only_in(these: tuple[str, ...], those: tuple[str, ...]) -> list[str]:
    others = set(those)
    return [text for text in these if text not in others]
