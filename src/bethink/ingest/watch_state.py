"""What background work is doing, and whether the owner has paused it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from bethink import rendezvous
from bethink.errors import StorageError


@dataclass(frozen=True)
class Activity:
    """`done` and `total` are bytes while `reading`, and passages while `embedding`."""

    stage: Literal["idle", "reading", "embedding"] = "idle"
    collection: str | None = None
    done: int = 0
    total: int = 0
    paused: bool = False
    polled: tuple[str, ...] = ()  # the collections of whose changes the system does not tell
    problem: str | None = None  # why some work has to be tried again

    @property
    def remarks(self) -> list[str]:
        """What keeps the work from being as prompt as it could be."""
        polled = [f"{name} cannot be watched, and is scanned from time to time instead" for name in self.polled]
        paused = ["paused until `bethink serve --resume`"] * self.paused
        return [*paused, *polled, *filter(None, [self.problem])]

    @property
    def text(self) -> str:
        share = f"({self.done / self.total:.0%})" if self.total else None
        work = " ".join(filter(None, (self.stage, self.collection, share)))
        return f"Background work: {'; '.join([work, *self.remarks])}."

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"polled": list(self.polled)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Activity:
        return cls(**{**data, "polled": tuple(data["polled"])})


class Pause:
    """A file, so that it holds for every process and outlasts a restart."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._file = Path(rendezvous.path_of(workspace, "paused"))

    @property
    def is_set(self) -> bool:
        return self._file.exists()

    def set(self, paused: bool) -> None:
        try:
            if paused:
                rendezvous.make_folder(self._workspace)
                self._file.touch()
            else:
                self._file.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"cannot change {self._file}: {error.strerror}") from error
