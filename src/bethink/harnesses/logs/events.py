"""What happens in a conversation, in terms that are the same for every harness."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from bethink.core.records import Location
from bethink.core.roles import Role
from bethink.core.trust import UNLABELLED, Labels


@dataclass(frozen=True, slots=True)
class Conversation:
    harness: str
    name: str  # the harness's id for it
    parent: str = ""  # the name of the conversation that it was forked from, or that started it
    is_subagent: bool = False
    title: str = ""


@dataclass(frozen=True, slots=True)
class Said:
    role: Role
    text: str
    who: str | None = None
    known_as: str = ""  # the text as an earlier release read it, from which the turn's id still follows


@dataclass(frozen=True, slots=True)
class Enclosed:
    """A document that came with the message or the call before it in its record. None is added to a forgotten one."""

    role: Literal["artifact", "attachment"]
    text: str


@dataclass(frozen=True, slots=True)
class Called:
    tool: str
    arguments: Mapping[str, object] = field(default_factory=dict)
    call_id: str = ""
    wording: str = ""  # the log's own short form, if it has one
    indexed: bool = True  # False for a call that only matters to labels, such as the owner's own shell command


@dataclass(frozen=True, slots=True)
class Returned:
    call_id: str
    text: str
    failed: bool = False
    tool: str = ""  # where the result names it
    process: str = ""  # the harness's id for a command that is still running
    details: Mapping[str, object] = field(default_factory=dict)  # what the harness noted beside the text
    may_be_forged: bool = False  # the harness gave a failed command's words no mark that tells them from its own


@dataclass(frozen=True, slots=True)
class Planned:
    text: str


@dataclass(frozen=True, slots=True)
class Reported:
    """What a subagent handed back."""

    text: str
    agent: str = ""  # the harness's id for it


@dataclass(frozen=True, slots=True)
class ContextAdded:
    """The harness put text or files before the model. That is never indexed, but it can carry labels."""

    text: str = ""
    paths: tuple[str, ...] = ()
    outside: str = ""  # how it came from an outsider, if it did
    sources: tuple[str, ...] = ()  # of what came from outside, if they are known


@dataclass(frozen=True, slots=True)
class Briefed:
    """A subagent was given work, and with it whatever its parent had read."""


@dataclass(frozen=True, slots=True)
class Unshown:
    """The log leaves out what the session has read. Unless hooks or a fuller log tell, that may be anything."""

    cause: str
    source: str  # for which the owner can vouch


class Question(NamedTuple):
    key: str  # what its answer names it by
    text: str
    options: list[str] | None  # None if they cannot be told
    takes_several: bool
    is_secret: bool


class Answer(NamedTuple):
    key: str
    given: list[str]  # options that were picked, and words that were typed in their place
    notes: list[str]
    note_mark: str = ""  # what the harness puts before typed words. An option can start with it too.


Event = Said | Enclosed | Called | Returned | Planned | Reported | ContextAdded | Briefed | Unshown


@dataclass(slots=True)
class Record:
    """One line or message of a log."""

    conversation: Conversation
    events: list[Event]
    key: str  # with an event's text, the same in every log that repeats this record
    time: float | None = None
    ref: str | None = None
    cwd: str = ""
    epoch: int = 0
    labels: Labels = UNLABELLED  # what the log itself says
    location: Location = field(default_factory=Location)
    repository: str = ""  # that `cwd` is a clone of, where the harness itself noted it
    is_warm_up: bool = False  # of a subagent that the harness starts only to fill a cache
    branch: str = ""
    is_scripted: bool = False  # what it files as the owner's words, a program sent
    is_mid_line: bool = False  # More records come from its line, so no reading may be left off at it.
    former_key: str = ""  # that it had before the harness converted its log
    is_revisable: bool = False  # The log may give its key other words later, which then take the place of these.


# Plain JSON values: all that a reader needs in order to go on in another process.
Cursor = dict[str, Any]


class Log(Protocol):
    """An open log, standing where its cursor said."""

    unread: Counter[str]  # what was not understood, by reason

    def records(self) -> Iterator[Record | None]:
        """The rest of the log. None stands for a record with nothing in it, after which a caller may also pause."""

    def cursor(self) -> Cursor:
        """The place after the record that was given last."""


class LineFormat(ABC):
    """Turns the JSON objects of one format into records, remembering what it must in `state`."""

    def __init__(self, state: Cursor, unread: Counter[str], path: Path | str) -> None:
        self._state = state
        self._unread = unread
        self._path = Path(path)
        self._file_stem = self._path.name.partition(".")[0]  # names a session whose header is missing

    @staticmethod
    @abstractmethod
    def recognises(line: dict[str, Any]) -> bool: ...

    @staticmethod
    def claims(path: Path, opening: str) -> bool:
        """Where several formats recognise a line: whether the file's name or its start shows it to be this one's."""
        return False

    @abstractmethod
    def parse(self, line: dict[str, Any]) -> Record | None: ...

    def records(self, line: dict[str, Any]) -> list[Record]:
        """For a format in which one line can hold several messages."""
        return [record] if (record := self.parse(line)) else []
