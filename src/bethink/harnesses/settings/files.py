"""Plans the changes to a harness's files, and makes them. All are planned first, so a bad file stops the lot."""

from __future__ import annotations

import codecs
import contextlib
import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bethink.core.errors import ConfigError, StorageError
from bethink.harnesses.settings.entries import Entry, SettingsText
from bethink.workspace import atomic

BACKUP_SUFFIX = ".before-bethink"


@dataclass(frozen=True)
class FileEdit:
    """None stands for no file."""

    path: Path
    old: bytes | None
    new: bytes | None

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "update"

    def make(self) -> None:
        try:
            if self.new is None:
                self.path.unlink()
            else:
                _replace(Path(os.path.realpath(self.path)), self.new)  # A link into a dotfiles folder stays a link.
        except OSError as error:
            raise StorageError(f"cannot {self.action} {self.path}: {error.strerror}") from error


@dataclass(frozen=True)
class OwnFile:
    """A file that is bethink's alone."""

    path: Path
    content: bytes

    def installation(self) -> Iterator[FileEdit]:
        if (old := _read(self.path)) != self.content:
            yield FileEdit(self.path, old, self.content)

    def removal(self) -> Iterator[FileEdit]:
        if (old := _read(self.path)) is not None:
            yield FileEdit(self.path, old, None)


@dataclass(frozen=True)
class SettingsFile:
    """A file of the owner's. Its backup holds it as it was before bethink's entries went in."""

    path: Path
    parse: Callable[[str], SettingsText]
    entries: Sequence[Entry]

    @property
    def backup(self) -> Path:
        return self.path.with_name(self.path.name + BACKUP_SUFFIX)

    def installation(self) -> Iterator[FileEdit]:
        old = _read(self.path)
        with _refusing(self.path):
            new, is_first = self._with_entries(old or b""), not self._has_entries(old or b"")
        if new == old:
            return
        backup = _read(self.backup)
        if is_first and old not in (None, backup):
            yield FileEdit(self.backup, backup, old)
        yield FileEdit(self.path, old, new)

    def removal(self) -> Iterator[FileEdit]:
        old, backup = _read(self.path), _read(self.backup)
        with _refusing(self.path):
            if old is None or not self._has_entries(old):
                return
        with _refusing(self.backup):
            earlier = self._document(backup or b"").data
            if_untouched = self._without_entries(self._with_entries(backup or b""), earlier)
        with _refusing(self.path):
            new = self._without_entries(old, earlier)
        if new != if_untouched:  # The owner or the harness has changed it since, and that stays.
            yield FileEdit(self.path, old, new)
            return
        yield FileEdit(self.path, old, backup)
        if backup is not None:
            yield FileEdit(self.backup, backup, None)

    def _has_entries(self, content: bytes) -> bool:
        document = self._document(content)
        return any(entry.is_in(document) for entry in self.entries)

    def _with_entries(self, content: bytes) -> bytes:
        return self._edited(content, lambda entry, document: entry.put_in(document))

    def _without_entries(self, content: bytes, earlier: object) -> bytes:
        return self._edited(content, lambda entry, document: entry.take_out(document, earlier))

    def _edited(self, content: bytes, edit: Callable[[Entry, SettingsText], None]) -> bytes:
        document = self._document(content)
        for entry in self.entries:
            edit(entry, document)
        return document.text.encode("utf-8-sig" if content.startswith(codecs.BOM_UTF8) else "utf-8")

    def _document(self, content: bytes) -> SettingsText:
        return self.parse(content.decode("utf-8-sig"))


def data_in(path: Path, parse: Callable[[str], SettingsText]) -> dict[str, Any]:
    """Empty if the file cannot be read."""
    try:
        data = parse((_read(path) or b"").decode("utf-8-sig")).data
    except (StorageError, ValueError, RecursionError):
        return {}
    return data if isinstance(data, dict) else {}


@contextlib.contextmanager
def _refusing(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        reason = "it is not UTF-8" if isinstance(error, UnicodeDecodeError) else error
        raise ConfigError(f"cannot edit {path} ({reason}): mend it and try again; nothing was changed") from error


def _read(path: Path) -> bytes | None:
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise StorageError(f"cannot read {path}: it is not a regular file")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error


def _replace(path: Path, content: bytes) -> None:
    """The harness sees the old file or the new. Settings hold keys, so a new file is for this user alone."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with atomic.new_file(path) as file:
        file.write(content)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(file.name, stat.S_IMODE(path.stat().st_mode))
