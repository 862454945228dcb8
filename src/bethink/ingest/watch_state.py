"""Whether the owner has paused background work."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path

from bethink.api.types.sync import Progress, SyncEvent, SyncFinished
from bethink.core.errors import StorageError
from bethink.workspace import daemon_address

_SECONDS_BETWEEN_LOOKS = 0.25


class Pause:
    """A file, so that it holds for every process and outlasts a restart."""

    def __init__(self, workspace: Path) -> None:
        self._workspace = workspace
        self._file = Path(daemon_address.path_of(workspace, "paused"))

    @property
    def is_set(self) -> bool:
        return self._file.exists()

    def set(self, paused: bool) -> None:
        try:
            if paused:
                daemon_address.make_folder(self._workspace)
                self._file.touch()
            else:
                self._file.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"cannot change {self._file}: {error.strerror}") from error

    def heeded_by(self, work: Iterator[SyncEvent]) -> Iterator[SyncEvent]:
        """It goes on yielding while it waits, so that its reader can give up."""
        event = None
        while not isinstance(event, SyncFinished):
            while self.is_set:
                yield Progress("paused", 0, 0)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
            yield (event := next(work))
