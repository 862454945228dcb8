"""An export as a whole: one snapshot, in a file that appears complete or not at all."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from bethink.api.types.exchange import Exported
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.exchange import jsonl, lines
from bethink.exchange.origins import own_origin
from bethink.exchange.past import fix_change_keys
from bethink.exchange.texts import fix_text_versions
from bethink.exchange.writing import Snapshot
from bethink.ingest.registry import resolve
from bethink.memory import backups
from bethink.memory.memory_store import MemoryStore
from bethink.upkeep.drafts import reported
from bethink.workspace.atomic import new_file
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import printable_path

_LONGEST_HEADER = 4096


def export(store: MemoryStore, path: StrPath, *, overwrite: bool) -> Exported:
    target, origin, counts = Path(resolve(path)), _prepare(store), Counter[str]()

    def counted(content: Iterable[lines.Line]) -> Iterator[lines.Line]:
        for line in content:
            counts[line.TYPE] += not isinstance(line, lines.Header)
            yield line

    with reported("write", target):
        _check_target(store.root, target, overwrite=overwrite)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with store.catalog.read() as db, new_file(target) as file:
            file.writelines(jsonl.encoded(counted(Snapshot(db, origin, store.catalog.machine).content())))
            size = file.tell()
    backups.remember(store.root, target, backups.EXPORTS)
    return Exported(printable_path(str(target)), origin, dict(+counts), size)


def export_lines(store: MemoryStore) -> Iterator[bytes]:
    origin = _prepare(store)
    with store.catalog.read() as db:
        yield from jsonl.encoded(Snapshot(db, origin, store.catalog.machine).content())


def _prepare(store: MemoryStore) -> str:
    store.refresh()
    with store.catalog.write() as db:
        fix_change_keys(db)
        fix_text_versions(db)
        return own_origin(db, store.root, store.catalog.machine)


def _check_target(root: Path, target: Path, *, overwrite: bool) -> None:
    """An earlier export is replaced without a question."""
    shown = printable_path(str(target))
    if target.is_relative_to(root):
        raise InvalidRequestError(f"{shown} is inside the workspace: choose another place")
    if target.exists() and not target.is_file():
        raise InvalidRequestError(f"{shown} is not a file: give the name of one, such as memory.jsonl")
    if target.exists() and overwrite is not True:
        with target.open("rb") as file:
            if (first := file.readline(_LONGEST_HEADER)) and not jsonl.is_export(first):
                raise RefusedError(f"{shown} exists and is no export: choose another name, or replace it with --force")
