"""The workspace's rotating diagnostic log."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path

from bethink.core.errors import BethinkError

_FILE_BYTES = 1_000_000
_FILES_KEPT = 3

# Where a server's records go while it works for one space, so that they are deleted with it.
folder_of_request: ContextVar[Path | None] = ContextVar("folder_of_request", default=None)


class WorkspaceLog(logging.Handler):
    """Opens the file for each record, so that any of the processes that share it may rotate it.

    `RotatingFileHandler` keeps its file open, and loses other processes' records when it rotates.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(logging.INFO)
        self._folder = folder
        self.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(name)s: %(message)s"))

    def emit(self, record: logging.LogRecord) -> None:
        path = (folder_of_request.get() or self._folder) / "bethink.log"
        try:
            path.parent.mkdir(exist_ok=True)
            with path.open("a", encoding="utf-8", errors="backslashreplace") as file:
                file.write(self.format(record) + "\n")
                is_full = file.tell() > _FILE_BYTES
            if is_full:
                self._rotate(path)
        except OSError:
            pass  # A full disk or a missing workspace is reported by the work itself.

    def _rotate(self, path: Path) -> None:
        names = [str(path), *(f"{path}.{number}" for number in range(1, _FILES_KEPT + 1))]
        for newer, older in reversed(list(pairwise(names))):
            if os.path.exists(newer):
                os.replace(newer, older)


@contextmanager
def logging_to(folder: Path, *, echo: bool = False) -> Iterator[None]:
    """Send bethink's log to a workspace, and with `echo` to stderr as well. A failure that passes is logged."""
    logger = logging.getLogger("bethink")
    handlers = [WorkspaceLog(folder), *([logging.StreamHandler()] if echo else [])]
    level = logger.level
    logger.setLevel(logging.DEBUG if echo else logging.INFO)
    for handler in handlers:
        logger.addHandler(handler)
    try:
        yield
    except BethinkError as error:
        logger.info("failed with %s", type(error).__name__)  # not its message, which may quote a note
        raise
    except Exception:
        logger.exception("failed unexpectedly")
        raise
    finally:
        logger.setLevel(level)
        for handler in handlers:
            logger.removeHandler(handler)
