"""The archive: a zip file with each table as JSON Lines, the config, the recall logs, and a manifest of them all."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from bethink import __version__
from bethink.config import Config
from bethink.core.errors import FormatVersionError, StorageError
from bethink.core.records import iso_time
from bethink.memory import recall_log
from bethink.store import dump
from bethink.store.catalog import known_format, setting
from bethink.store.database import Row, Transaction
from bethink.store.dump import Table
from bethink.upkeep import drafts, settings
from bethink.workspace import atomic
from bethink.workspace.folder import Workspace
from bethink.workspace.paths import printable_path

FORMAT_VERSION = 1

_MANIFEST = "bethink-backup.json"
_CONFIG = "config.toml"
_RECALL_LOG = re.compile(rf"{recall_log.FOLDER}/[0-9]{{4}}-[0-9]{{2}}\.jsonl")
_LONGEST_SMALL_FILE = 4_000_000
_LONGEST_LINE = 256_000_000
_JSON_TYPES = {"INTEGER": (int,), "REAL": (float, int), "TEXT": (str,), "BLOB": (str,)}
# What zipfile, json and a manifest of the wrong shape raise.
_MALFORMED = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError),
    *(ValueError, KeyError, TypeError, RecursionError, OverflowError),
)


def write(path: Path, db: Transaction, machine: str, place: Workspace, config: Config, *, overwrite: bool) -> None:
    """All that one transaction sees."""
    version = int(setting(db, "format") or 0)
    layout = dump.portable(version)
    members: dict[str, Iterable[bytes]] = {_CONFIG: [settings.portable_text(place, config).encode()]}
    members |= {_member(table): map(_encoded, dump.pages(db, table)) for table in layout}
    for log in sorted((place.root / recall_log.FOLDER).glob("*")):
        if _RECALL_LOG.fullmatch(name := f"{recall_log.FOLDER}/{log.name}"):
            members[name] = _whole_lines(log)
    manifest = {
        "format": FORMAT_VERSION,
        "catalog_format": version,
        "release": __version__,
        "made_at": iso_time(time.time()),
        "machine": machine,
        "columns": {table.name: table.columns for table in layout},
    }
    with (
        drafts.reported("write", path),
        atomic.new_file(path, overwrite=overwrite) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle,
    ):
        manifest["sha256"] = {name: _add(bundle, name, blocks) for name, blocks in members.items()}
        _add(bundle, _MANIFEST, [json.dumps(manifest, indent=1).encode()])


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Archive]:
    """Whatever turns out to be wrong with it, until this ends, is reported as its damage."""
    name = printable_path(str(path))
    if not path.is_file():
        raise StorageError(f"{name} is not a file: give an archive that `bethink backup` wrote without --plain")
    try:
        with drafts.reported("unpack", path), zipfile.ZipFile(path) as bundle:
            yield Archive(bundle, name)
    except _MALFORMED as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split()) or "it ends early"
        raise StorageError(f"{name} is damaged or is no backup ({reason:.200}): nothing was changed") from error


class Archive:
    """A member's checksum is checked as its end is read."""

    def __init__(self, bundle: zipfile.ZipFile, name: str) -> None:
        self._bundle = bundle
        _require(_MANIFEST in bundle.namelist(), f"it lacks {_MANIFEST}")
        with self._open(_MANIFEST) as file:
            manifest = json.loads(_small(file))
        if (version := _field(manifest, "format", int)) > FORMAT_VERSION:
            raise FormatVersionError(
                f"{name} has archive format {version}, but this release reads format {FORMAT_VERSION}: upgrade bethink"
            )
        self.catalog_format = known_format(_field(manifest, "catalog_format", int), f"the catalog in {name}")
        _require(min(version, self.catalog_format) >= 1, "it names no format")
        self.machine: str = _field(manifest, "machine", str)
        self.made_at: str = _field(manifest, "made_at", str)
        self._checksums: dict[str, str] = _field(manifest, "sha256", dict)
        self._layout = dump.portable(self.catalog_format)
        self.recall_logs = list(filter(_RECALL_LOG.fullmatch, self._checksums))
        columns = {table.name: list(table.columns) for table in self._layout}
        _require(manifest["columns"] == columns, "its tables are not those of its format")
        expected = sorted([_MANIFEST, _CONFIG, *map(_member, self._layout), *self.recall_logs])
        _require(sorted(bundle.namelist()) == expected, "its files are not those of a backup")

    @property
    def unpacked_bytes(self) -> int:
        """No member is read past the size that it claims."""
        return sum(member.file_size for member in self._bundle.infolist())

    def config(self) -> str:
        _require(self._bundle.getinfo(_CONFIG).file_size <= _LONGEST_SMALL_FILE, "its config is too long")
        return b"".join(self.lines(_CONFIG)).decode()

    def tables(self) -> Iterator[tuple[Table, Iterator[Row]]]:
        for table in self._layout:
            yield table, (_decoded(table, line) for line in self.lines(_member(table)))

    def lines(self, name: str) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with self._open(name) as file:
            while line := file.readline(_LONGEST_LINE):
                _require(len(line) < _LONGEST_LINE, f"a line of {name} is too long")
                digest.update(line)
                yield line
        _require(digest.hexdigest() == self._checksums[name], f"{name} does not match its checksum")

    def _open(self, name: str) -> IO[bytes]:
        member = self._bundle.getinfo(name)
        # zipfile unpacks the other methods without bounds.
        is_ordinary = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) and not member.flag_bits & 1
        _require(is_ordinary, f"{name} is encrypted, or packed in an unknown way")
        return self._bundle.open(member)


def _member(table: Table) -> str:
    return f"tables/{table.name}.jsonl"


def _add(bundle: zipfile.ZipFile, name: str, blocks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    with bundle.open(name, "w", force_zip64=True) as file:
        for block in blocks:
            digest.update(block)
            file.write(block)
    return digest.hexdigest()


def _whole_lines(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        for line in file:
            if not line.endswith(b"\n"):  # It is being written.
                return
            yield line


_ENCODER = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=lambda blob: base64.b64encode(blob).decode()
)


def _encoded(page: list[Row]) -> bytes:
    return "".join(f"{_ENCODER.encode(row)}\n" for row in page).encode()


def _decoded(table: Table, line: bytes) -> Row:
    row = json.loads(line)
    if type(row) is not list or len(row) != len(table.types):
        raise ValueError(f"a row of {table.name} has the wrong shape")
    for place, kind in enumerate(table.types):
        if (value := row[place]) is None and table.columns[place] not in table.key:
            continue
        if type(value) not in _JSON_TYPES[kind]:
            raise ValueError(f"{table.name}.{table.columns[place]} has the wrong type")
        if kind == "BLOB":
            row[place] = base64.b64decode(value, validate=True)
    return tuple(row)


def _small(file: IO[bytes]) -> bytes:
    data = file.read(_LONGEST_SMALL_FILE)
    _require(len(data) < _LONGEST_SMALL_FILE, "its manifest is too long")
    return data


def _field(manifest: Any, name: str, kind: type) -> Any:
    _require(type(manifest[name]) is kind, f"its {name} has the wrong type")
    return manifest[name]


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
