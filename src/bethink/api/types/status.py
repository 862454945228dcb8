"""What a workspace holds, and what background work is doing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from bethink.api.codec import Result
from bethink.core.trust import Labels
from bethink.core.wording import about_as_long


@dataclass(frozen=True)
class CollectionStatus(Result):
    name: str
    path: str
    labels: Labels
    files: int
    passages: int
    synced_at: str | None
    available: bool  # false while its folder is not there
    machine: str | None  # in a shared store, the other machine that it belongs to
    only_in: str | None = None  # the project whose sessions alone are given it
    code: bool = False  # whether its source code and configuration are read
    _keys = "... only_in? *labels"


@dataclass(frozen=True)
class Status(Result):
    workspace: str
    kernel: str  # "compiled", or "numpy" where the extension was not built
    embedder: str | None
    passages: int
    kinds: dict[str, int]
    vectors_missing: int
    collections: list[CollectionStatus]
    skipped: list[dict[str, str]]
    embedder_is_remote: bool = False  # Then it is given nothing secret, and secret passages get no vectors.
    advice: str | None = None  # a setting that would suit this workspace better
    device: str | None = None  # where a local embedder runs, with the reason if that is not the GPU on offer
    _keys = "... device?"


@dataclass(frozen=True)
class Activity(Result):
    """`done` and `total` are bytes while `reading`, and passages while `embedding`."""

    stage: Literal["idle", "reading", "embedding"] = "idle"
    collection: str | None = None
    done: int = 0
    total: int = 0
    paused: bool = False
    polled: tuple[str, ...] = ()  # the collections of whose changes the system does not tell
    problem: str | None = None  # why some work has to be tried again
    seconds_left: int | None = None  # in this stage, at the rate so far

    @property
    def remarks(self) -> list[str]:
        """What keeps the work from being as prompt as it could be."""
        polled = [f"{name} cannot be watched, and is scanned from time to time instead" for name in self.polled]
        paused = ["paused until `bethink serve --resume`"] * self.paused
        return [*paused, *polled, *filter(None, [self.problem])]

    @property
    def text(self) -> str:
        left = f", {about_as_long(self.seconds_left)} left" if self.seconds_left and not self.paused else ""
        share = f"({self.done / self.total:.0%}{left})" if self.total else None
        work = " ".join(filter(None, (self.stage, self.collection, share)))
        return f"Background work: {'; '.join([work, *self.remarks])}."
