"""The keyword arguments that several surfaces take. Each is checked by the package that uses it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from datetime import date, datetime
from typing import Any, Protocol, TypedDict

from bethink.core.trust import Sensitivity

Names = str | Iterable[str]
Moment = str | date | datetime
Place = str | os.PathLike[str]  # a project: a folder in it, its name or its remote
Entries = str | Iterable[str]
Metadata = Mapping[str, Any]  # its values are text, numbers, true or false


class SdkMessage(Protocol):
    """A message as an object of OpenAI's or Anthropic's SDK."""

    def model_dump(self) -> dict[str, Any]: ...


ChatMessage = Mapping[str, Any] | SdkMessage


class RecallOptions(TypedDict, total=False):
    """The keyword arguments of `recall` besides `limit`. None means the default."""

    syntax: bool | None
    rerank: bool | None
    explain: bool | None
    expand: bool | None
    min_score: float | None
    collection: Names | None
    kind: Names | None
    path: Names | os.PathLike[str] | None
    project: Names | os.PathLike[str] | None
    type: Names | None
    tags: Names | None
    metadata: Metadata | None  # of added texts; a list gives alternatives
    who: Names | None
    pinned: bool | None
    importance_min: float | None
    since: Moment | None
    until: Moment | None
    trusted_only: bool | None


class NoteOptions(TypedDict, total=False):
    """The keyword arguments of `note`. None means the default."""

    type: str | None
    tags: str | Iterable[str] | None  # a string is split at commas
    importance: float | None  # from 0 to 1
    pinned: bool | None
    project: Place | None  # a session's own by default; "all" for every one
    supersedes: str | None  # the id of the note that it replaces


class RemoveOptions(TypedDict, total=False):
    """The keyword arguments of `remove` and `clear`."""

    dry_run: bool
    drop_conversations: bool  # also those whose logs are gone, of which bethink has the only copy
    loosen_labels: bool  # let files lose labels that they have


class AddOptions(TypedDict, total=False):
    """The keyword arguments of `add`."""

    sensitivity: str | Sensitivity | None  # the class: public, private or secret
    untrusted: bool | None
    include: str | Iterable[str] | None
    exclude: str | Iterable[str] | None
    project: Place | None  # whose sessions alone are given it; "all" for every one
    code: bool | None  # also read a folder's source code and configuration
    embed: bool
    pausable: bool  # wait between steps while background work is paused
    dry_run: bool
    drop_conversations: bool  # if narrower globs leave out logs that are gone
    loosen_labels: bool  # let files lose labels that they have
