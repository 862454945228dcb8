"""The kinds of record, and what follows from each."""

from __future__ import annotations

from typing import Literal, NamedTuple

Kind = Literal["document", "turn", "note", "identity", "moved", "dropped"]
NoteStatus = Literal["current", "superseded", "retired"]
Verdict = Literal["wrong", "abandoned"]  # the owner's, on a turn or a session


class KindTraits(NamedTuple):
    noun: str
    wording: str  # in a hit's header; see `render.origin` for the fields
    # What it shares with its neighbours. One in a conversation is ranked as talk, and any other as writing.
    thread: Literal["file", "conversation"] | None = None
    file: str | None = None  # the workspace's file that it is written to
    is_entry: bool = False  # Its `ref` is the identity file that holds or held it.
    tag: Literal["identity", "memory"] = "memory"
    is_embedded: bool = True
    is_injected: bool = True
    is_forgettable: bool = True
    is_current: bool = True  # It may outdate what came before it.


KINDS: dict[Kind, KindTraits] = {
    "document": KindTraits("document", "{file}{place}, {day}", "file", is_forgettable=False),
    "turn": KindTraits("turn", "session {session}, {moment}, {said}", "conversation"),
    "note": KindTraits("note", "note, {moment}, session {author}", file="notes.md"),
    "identity": KindTraits("entry", "{file}", is_entry=True, tag="identity"),
    "moved": KindTraits(
        "entry", "moved {day} from {file}", file="notes.md", is_entry=True, tag="identity", is_current=False
    ),
    "dropped": KindTraits("entry", "dropped {day} from {file}", file="notes.md", is_entry=True, is_current=False),
}

TALK = tuple(kind for kind, traits in KINDS.items() if traits.thread == "conversation")
_UNKNOWN = KindTraits("record", "a record of no known kind, {day}")  # from a damaged catalog, or a later daemon


def traits_of(kind: Kind) -> KindTraits:
    return KINDS.get(kind, _UNKNOWN)
