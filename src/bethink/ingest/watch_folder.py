"""Finds out which of a collection's paths have changed."""

from __future__ import annotations

import logging
import os
import threading
import time
from contextlib import suppress

import watchfiles

from bethink.ingest.path_labels import relative_to
from bethink.ingest.scan import DATABASE_SUFFIXES
from bethink.workspace.paths import file_signature

log = logging.getLogger(__name__)

# Changes are handed over once there has been none for the first time, or at the latest after the second.
_QUIET_MS, _LATEST_MS = 200, 2000
_SECONDS_BETWEEN_LOOKS = 0.5


def watch(root: str, workspace: str) -> FileWatch | FolderWatch:
    return FolderWatch(root, workspace) if os.path.isdir(root) else FileWatch(root)


class FileWatch:
    """Looks at one file now and then. Each log may be a collection, and the system has few watchers to give."""

    is_ready = has_worked = True
    failed = False

    def __init__(self, path: str) -> None:
        self._path = path
        self._seen, self._looked_at = self._signatures(), time.monotonic()

    def take(self) -> set[str]:
        if time.monotonic() - self._looked_at < _SECONDS_BETWEEN_LOOKS:
            return set()
        before, self._seen, self._looked_at = self._seen, self._signatures(), time.monotonic()
        return set() if before == self._seen else {self._path}

    def stop(self) -> None:
        """There is nothing to let go of."""

    join = stop

    def _signatures(self) -> list[str]:
        found = []
        for path in (self._path, f"{self._path}-wal"):
            with suppress(OSError):
                found.append(file_signature(os.stat(path)))
        return found


class FolderWatch:
    """Once it has `failed`, changes may have gone unheard: the system's watches ran out, or the folder went away."""

    def __init__(self, root: str, workspace: str) -> None:
        self._root, self._workspace = root, workspace
        self._changed: set[str] = set()
        self._lock = threading.Lock()
        self._stopping = threading.Event()
        self.has_worked = self.failed = False
        self._thread = threading.Thread(target=self._listen, name="bethink-watch", daemon=True)
        self._thread.start()

    @property
    def is_ready(self) -> bool:
        return self.has_worked or self.failed

    def take(self) -> set[str]:
        with self._lock:
            changed, self._changed = self._changed, set()
        return changed

    def stop(self) -> None:
        self._stopping.set()

    def join(self) -> None:
        self._thread.join()

    def _listen(self) -> None:
        batches = watchfiles.watch(
            self._root,
            watch_filter=None,
            debounce=_LATEST_MS,
            step=_QUIET_MS,
            stop_event=self._stopping,
            rust_timeout=1,
            yield_on_timeout=True,  # The first batch shows that the watches are in place.
            ignore_permission_denied=False,  # With True, running out of watches is passed over in silence too.
        )
        try:
            for batch in batches:
                self.has_worked = True
                if (watchfiles.Change.deleted, self._root) in batch:
                    return
                with self._lock:
                    self._changed.update(filter(None, (self._affected(path) for _, path in batch)))
        except (OSError, RuntimeError, UnicodeError) as error:
            log.info("cannot watch %r: %s", self._root, error)
        finally:
            self.failed = True

    def _affected(self, path: str) -> str | None:
        """What has to be looked at again, if anything."""
        if path.endswith("-wal") and path[: -len("-wal")].lower().endswith(DATABASE_SUFFIXES):
            path = path[: -len("-wal")]
        elif os.path.basename(path) == ".gitignore":
            path = os.path.dirname(path)
        if path == self._root:
            return path
        relative = relative_to(self._root, path)
        if relative is None or relative_to(self._workspace, path) is not None:
            return None
        return None if any(name.startswith(".") for name in relative.split(os.sep)) else path
