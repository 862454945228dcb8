"""The lines of an export. Writing and reading both go through these models, so the two cannot drift apart."""

from __future__ import annotations

import math
import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer
from pydantic import StrictBool as Flag

from bethink.api.types.notes import Action
from bethink.core.kinds import NoteStatus, Verdict
from bethink.core.roles import Role
from bethink.core.trust import Labels, Sensitivity
from bethink.readers.decoding import storable
from bethink.store.tables.turn_facts import Action as CallAction
from bethink.store.tables.turn_facts import Outcome

FORMAT, VERSION = "bethink-memory", 1

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIRST_SECOND, _LAST_SECOND = -62135596800.0, 253402300799.0
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d{1,20})")


def _seconds(value: object) -> float:
    """Every digit of a fraction counts, since sources and marks refer to times exactly."""
    if isinstance(value, int | float) and not isinstance(value, bool) and value == value:
        return float(min(max(value, _FIRST_SECOND), _LAST_SECOND)) or 0.0
    if not isinstance(value, str) or (moment := datetime.fromisoformat(_FRACTION.sub("", value))).tzinfo is None:
        raise ValueError("give a time with its zone, such as 2026-09-20T14:02:00Z")
    fraction = _FRACTION.search(value)
    return _seconds(float((moment - _EPOCH) // timedelta(seconds=1) + Decimal(f"0.{fraction[1] if fraction else 0}")))


def _written_time(seconds: float) -> str:
    whole = math.floor(seconds)
    fraction = f"{Decimal(repr(seconds)) - whole:f}".lstrip("0").rstrip("0").rstrip(".")
    return f"{(_EPOCH + timedelta(seconds=whole)).replace(tzinfo=None).isoformat()}{fraction}Z"


def _storable(value: Any) -> Any:
    return storable(value) if isinstance(value, str) else value


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text


Time = Annotated[float, BeforeValidator(_seconds), PlainSerializer(_written_time)]
Text = Annotated[str, BeforeValidator(_storable)]
Words = Annotated[Text, AfterValidator(_not_blank)]
Id = Annotated[str, Field(pattern="^[0-9a-f]{16}$")]
Origin = Annotated[str, Field(pattern="^[A-Za-z0-9][A-Za-z0-9._-]{0,79}$")]
Count = Annotated[int, Field(strict=True, ge=0, lt=2**53)]
Class = Literal["public", "private", "secret"]
IdentityFile = Literal["memory.md", "user.md"]


class Part(BaseModel):
    """An unknown key is refused: it may be a label that is misspelt."""

    model_config = ConfigDict(extra="forbid", populate_by_name=True)


class Line(Part):
    TYPE: ClassVar[str]


class SessionName(Part):
    model_config = ConfigDict(frozen=True)

    harness: Text
    id: Text
    scope: Text = ""


class SessionRead(Part):
    """All that a session had read by a time."""

    session: SessionName
    until: Time


Source = Text | SessionRead


class Labelled(Part):
    sensitivity: Class = Field(alias="class")
    untrusted: Flag

    @property
    def labels(self) -> Labels:
        return Labels(Sensitivity.parse(self.sensitivity), self.untrusted)


class Sourced(Labelled):
    sources: tuple[Source, ...] = ()


class Place(Part):
    lines: tuple[Count, Count] | None = None
    bytes: tuple[Count, Count] | None = None
    page: Count | None = None
    paragraph: Count | None = None
    part: Text | None = None


class Header(Line):
    TYPE = "header"
    format: str
    version: Annotated[int, Field(strict=True, ge=1)]
    origin: Origin
    exported_at: Time


class Forgotten(Line):
    TYPE = "forgotten"
    id: Id


class Project(Line):
    TYPE = "project"
    folder: Text
    repository: Text
    clone: Text = ""


class Driven(Part):
    after: Time
    started_at: Time
    ended_at: Time | None = None


class Session(Line):
    TYPE = "session"
    session: SessionName
    title: Text = ""
    title_forgotten: Flag = False
    folder: Text = ""
    project: Text | None = None
    epoch: Count = 0
    parent: SessionName | None = None
    subagent: Flag = False
    inherits_until: Time | None = None
    driven: tuple[Driven, ...] = ()


class Read(Line, Labelled):
    TYPE = "read"
    session: SessionName
    time: Time
    cause: Text
    source: Source | None = None
    via: Text = ""
    in_log: Flag = False


class Message(Line):
    TYPE = "message"
    session: SessionName
    position: Count
    digest: Text
    is_speech: Flag
    ref: Text = ""
    stated_time: Time | None = None
    turn_id: Text = ""


class NoteVersion(Sourced):
    id: Id
    text: Words
    time: Annotated[Time, Field(ge=0)]
    kind: Literal["note", "moved", "dropped"] = "note"
    file: IdentityFile | None = None
    session: SessionName | None = None
    epoch: Count | None = None
    note_type: Words = "note"
    tags: tuple[Words, ...] = ()
    importance: Annotated[float, Field(strict=True, ge=0, le=1)] | None = None
    pinned: Flag = False
    project: Text | None = None
    only_in: Text | None = None
    status: NoteStatus = "current"
    superseded_by: Id | None = None


class Change(Line):
    TYPE = "change"
    id: Id
    origin: Origin | None = None
    time: Time
    action: Action
    file: Literal["memory.md", "user.md", "notes.md", "trust"]
    session: SessionName | None = None
    before: tuple[Text, ...] = ()
    after: tuple[Text, ...] = ()
    notes_removed: tuple[NoteVersion, ...] = ()
    notes_added: tuple[NoteVersion, ...] = ()
    source: Text | None = None
    rule_ids: tuple[Text, ...] = ()
    undoes: Id | None = None
    had_read: tuple[Source, ...] = ()


class Revised(Part):
    revised_at: Time = 0.0
    revisions: Count = 0


class Note(Line, Revised, NoteVersion):
    TYPE = "note"
    origin: Origin | None = None


class RemovedNote(Line, Revised):
    TYPE = "removed_note"
    id: Id


class Entry(Line):
    TYPE = "entry"
    file: IdentityFile
    text: Words
    time: Annotated[Time, Field(ge=0)]
    only_in: Text | None = None
    origin: Origin | None = None
    waiting: Flag = False


class Vouch(Line):
    TYPE = "vouch"
    source: Words
    origin: Origin | None = None
    waiting: Flag = False


class Collection(Line, Labelled):
    TYPE = "collection"
    name: Words
    root: Text
    only_in: Text | None = None
    origin: Origin | None = None


class File(Labelled):
    path: Text
    format: Text
    collections: tuple[Text, ...] = ()
    origin: Origin | None = None


class Log(Line, File):
    TYPE = "log"
    number: Count


class Piece(Part):
    id: Id
    text: Text


class ChangedFile(Part):
    path: Text
    inside: Text = ""
    elsewhere: Text = ""


class Facts(Part):
    branch: Text = ""
    action: CallAction = ""
    outcome: Outcome = ""
    files: tuple[ChangedFile, ...] = ()
    # In hexadecimal, since many readers of JSON round numbers of 64 bits.
    failures: tuple[Annotated[str, Field(pattern="^-?[0-7]?[0-9a-f]{1,15}$")], ...] = ()


class Turn(Line, Sourced):
    TYPE = "turn"
    id: Id
    session: SessionName
    time: Time
    role: Role
    text: Text
    continued: tuple[Piece, ...] = ()
    speaker: Text | None = None
    project: Text | None = None
    tags: tuple[Words, ...] = ()
    epoch: Count = 0
    record: Count = 0
    ref: Text | None = None
    log: Count | None = None
    place: Place = Place()
    facts: Facts | None = None


class Mark(Line):
    TYPE = "mark"
    session: SessionName
    turn: Id | None = None
    time: Time
    status: Verdict | None
    reason: Text = ""


class Mute(Line):
    TYPE = "mute"
    id: Id
    time: Time
    muted: Flag


class Document(Line, File):
    TYPE = "document"
    content_hash: Annotated[str, Field(pattern="^[0-9a-f]{32}$")] | None = None
    seen_at: Time | None = None


class Passage(Line, Sourced):
    TYPE = "passage"
    id: Id
    text: Text
    time: Time
    context: Text = ""
    aliases: Text = ""
    heading: Text | None = None
    tags: tuple[Words, ...] = ()
    place: Place = Place()


class AddedText(Line, Labelled):
    TYPE = "text"
    name: Words
    time: Time
    text: Words
    metadata: dict[str, Any] = Field(default={})
    origin: Origin | None = None
    revised_at: Time | None = None


class End(Line):
    TYPE = "end"
    lines: Count | None = None


# The order of a file. Each group may rest on those before it, and lines within one may mix.
ORDER: tuple[tuple[type[Line], ...], ...] = (
    (Header,),
    (Forgotten,),
    (Project, Session, Read, Message),
    (Change,),
    (Note, RemovedNote, Entry, Vouch),
    (Collection,),
    (Log, Turn),
    (Mark, Mute),
    (Document, Passage),
    (AddedText,),
    (End,),
)
