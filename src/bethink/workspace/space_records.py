"""Which spaces a workspace holds, and where each one lies.

No name becomes a path or SQL: files and schemas are named by its digest. They also carry a random id, so whatever still
points to a deleted space never reaches a later one of the same name.
"""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from bethink.core import disk
from bethink.core.errors import InvalidRequestError, NotFoundError, StorageError
from bethink.workspace import atomic

FOLDER = "spaces"
LONGEST_NAME = 320  # that of an e-mail address

_RECORD, _DELETED = ".json", ".deleted"
_STEM = re.compile("([0-9a-f]{24})-([0-9a-f]{8})")
_NOT_TEXT = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")


def checked_name(name: object) -> str:
    """Names are compared exactly. Folding case or accents would give two people one memory."""
    if not isinstance(name, str) or not name.strip() or len(name) > LONGEST_NAME or _NOT_TEXT.search(name):
        raise InvalidRequestError(
            f"a space's name must be text of 1 to {LONGEST_NAME} characters, with no control character, "
            f"not {name!r:.80}"
        )
    return name


def digest_of(name: str) -> str:
    import hashlib

    return hashlib.sha256(checked_name(name).encode()).hexdigest()[:24]


def no_such_space(name: str) -> NotFoundError:
    return NotFoundError(f"no space is named {name!r:.80}: it was never made, or has been deleted")


def server_of(url: str) -> str:
    """A database's address without the user, the password and the options, which may change."""
    place, _, options = url.partition("://")[2].rpartition("@")[2].partition("?")
    locating = [each for each in options.split("&") if each.startswith(("host", "port=", "dbname=", "service="))]
    return "?".join([place, *sorted(locating)]) or "/"


@dataclass(frozen=True)
class SpaceRecord:
    name: str
    id: str
    server: str = ""  # as `server_of` gives it; empty if its catalog is in its folder

    @property
    def stem(self) -> str:
        return f"{digest_of(self.name)}-{self.id}"

    @property
    def schema(self) -> str:
        return f"bethink_{self.stem.replace('-', '_')}"


class SpaceRecords:
    """A space exists for exactly as long as its record does. Any number of processes may share them."""

    def __init__(self, workspace: Path) -> None:
        self.root = workspace / FOLDER

    def folder(self, record: SpaceRecord) -> Path:
        return self.root / record.stem

    def find(self, name: str) -> SpaceRecord | None:
        return _read(f"{self.root}{os.sep}{digest_of(name)}{_RECORD}")

    def every(self) -> list[SpaceRecord]:
        return self._all(_RECORD)

    def add(self, record: SpaceRecord) -> SpaceRecord:
        """Gives the one that stands, since another process may have been first."""
        path = self.root / f"{digest_of(record.name)}{_RECORD}"
        with reported(self.root):
            self.root.mkdir(mode=0o700, exist_ok=True)
            with contextlib.suppress(FileExistsError), atomic.new_file(path, overwrite=False) as file:
                file.write(json.dumps(asdict(record)).encode())
        return self.find(record.name) or record

    def mark_deleted(self, record: SpaceRecord) -> None:
        """The space is gone from here on. The mark stays until `clear_mark`, so that erasing it can be resumed."""
        with reported(self.root), contextlib.suppress(FileNotFoundError):
            disk.rename(self.root / f"{digest_of(record.name)}{_RECORD}", self.root / f"{record.stem}{_DELETED}")
            atomic.flush_folder(self.root)

    def marked(self) -> list[SpaceRecord]:
        return self._all(_DELETED)

    def clear_mark(self, record: SpaceRecord) -> None:
        with reported(self.root):
            (self.root / f"{record.stem}{_DELETED}").unlink(missing_ok=True)

    def _all(self, ending: str) -> list[SpaceRecord]:
        with reported(self.root):
            files = [each for each in os.listdir(self.root) if each.endswith(ending)] if self.root.exists() else []
        return [record for each in files if (record := _read(self.root / each))]


def record_of(folder: Path) -> SpaceRecord | None:
    """The space whose folder this is. None for any other workspace."""
    if folder.parent.name != FOLDER or not (stem := _STEM.fullmatch(folder.name)):
        return None
    record = _read(folder.with_name(stem[1] + _RECORD))
    if record is None or record.id != stem[2]:
        raise NotFoundError(f"the space in {folder} has been deleted")
    return record


def _read(path: str | Path) -> SpaceRecord | None:
    try:
        with open(path, "rb") as file:
            record = SpaceRecord(**json.loads(file.read()))
        if not _STEM.fullmatch(record.stem):
            raise ValueError("it has no id")
        return record
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, TypeError) as error:
        raise StorageError(f"{path} is damaged: put back a copy of it") from error


@contextlib.contextmanager
def reported(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot use {path}: {error.strerror}") from error
