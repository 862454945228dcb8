"""Hears from the operating system which of a collection's paths have changed."""

from __future__ import annotations

import logging
import os
import threading

import watchfiles

from bethink.ingest.holdings import relative_to

log = logging.getLogger(__name__)

# Changes are handed over once there has been none for the first time, or at the latest after the second.
_QUIET_MS, _LATEST_MS = 200, 2000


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
        # Editors save by replacing a file, which would end a watch on the file itself.
        is_folder = os.path.isdir(self._root)
        folder = self._root if is_folder else os.path.dirname(self._root)
        batches = watchfiles.watch(
            folder,
            watch_filter=None,
            debounce=_LATEST_MS,
            step=_QUIET_MS,
            stop_event=self._stopping,
            rust_timeout=1,
            yield_on_timeout=True,  # The first batch shows that the watches are in place.
            recursive=is_folder,
            ignore_permission_denied=False,  # With True, running out of watches is passed over in silence too.
        )
        try:
            for batch in batches:
                self.has_worked = True
                if (watchfiles.Change.deleted, folder) in batch:
                    return
                with self._lock:
                    self._changed.update(filter(None, (self._affected(path) for _, path in batch)))
        except (OSError, RuntimeError, UnicodeError) as error:
            log.info("cannot watch %r: %s", self._root, error)
        finally:
            self.failed = True

    def _affected(self, path: str) -> str | None:
        """What has to be looked at again, if anything."""
        if path.lower().endswith((".sqlite-wal", ".db-wal")):
            path = path[: -len("-wal")]
        elif os.path.basename(path) == ".gitignore":
            path = os.path.dirname(path)
        if path == self._root:
            return path
        relative = relative_to(self._root, path)
        if relative is None or relative_to(self._workspace, path) is not None:
            return None
        return None if any(name.startswith(".") for name in relative.split(os.sep)) else path
