"""What a record of a log can add to its session."""

from __future__ import annotations

from dataclasses import dataclass

from bethink.core.roles import Role
from bethink.harnesses.logs.events import Briefed, Unshown
from bethink.ingest.conversations.logged_writes import Finished, Reads, Writes
from bethink.ingest.conversations.recalled import Recalled
from bethink.policy import LabelChange
from bethink.store.tables.turn_facts import Ending, Facts


@dataclass(frozen=True, slots=True)
class Turn:
    identity: str  # the same in every log that repeats it
    role: Role
    pieces: list[str]
    who: str | None = None
    # Messages, calls and errors are a session's spine. The other turns hang from it, and are forgotten with it.
    is_spine: bool = True
    origins: tuple[str, ...] = ()  # the identities of the calls, or the message, that it came from
    author: str = ""  # for a report, the name of the subagent's own session
    on_its_own: str = ""  # a call with its message still in it, or an error without its command
    formerly: str = ""  # another identity, under which an earlier release or an earlier form of its log stored it
    facts: Facts | None = None
    tags: tuple[str, ...] = ()
    to_remember: tuple[str, ...] = ()  # what the owner asks in it to have kept as notes
    is_revisable: bool = False  # Its identity does not follow from its text.


@dataclass(frozen=True, slots=True)
class Repeat:
    """A call or a message that holds the text of an earlier turn once more."""

    identity: str  # the earlier turn's
    origins: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Ended:
    identity: str  # of a call
    ending: Ending


Step = Turn | Repeat | Ended | LabelChange | Recalled | Reads | Writes | Finished | Briefed | Unshown
