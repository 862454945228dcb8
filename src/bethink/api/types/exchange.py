"""What export and import return."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.api.codec import Result


@dataclass(frozen=True)
class Exported(Result):
    path: str
    origin: str  # the name under which other memories will know this one
    lines: dict[str, int]  # by their type
    bytes: int


@dataclass(frozen=True)
class Merged(Result):
    """The counts are of what this import changed, so a second one of the same file gives none."""

    origin: str
    added: dict[str, int]  # by the type of line
    updated: dict[str, int]
    tightened: int  # the notes, turns and documents whose labels rose
    for_review: int  # identity entries and vouches
    held_back: int  # corrections of trusted notes that rest on a vouch which is not given here
    forgotten_elsewhere: tuple[str, ...]  # the ids of what another memory has forgotten, and this one still holds
    purged: int  # how many of those were forgotten here too, as was asked
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class ImportedVouch(Result):
    """Another memory's vouch, which awaits review. `promote` and `discard` take its id."""

    id: str
    source: str
    meaning: str
    imported_from: str
