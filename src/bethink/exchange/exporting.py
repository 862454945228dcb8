"""An export as a whole: the lines of one snapshot."""

from __future__ import annotations

from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from bethink.api.types.exchange import Exported
from bethink.core.errors import InvalidRequestError
from bethink.exchange import jsonl
from bethink.exchange.origins import own_origin
from bethink.exchange.past import fix_change_keys
from bethink.exchange.saving import save
from bethink.exchange.texts import fix_text_versions
from bethink.exchange.writing import Snapshot
from bethink.ingest.registry import resolve
from bethink.memory import backups
from bethink.memory.memory_store import MemoryStore
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import printable_path


def export(store: MemoryStore, path: StrPath, *, overwrite: bool) -> Exported:
    if (target := Path(resolve(path))).is_relative_to(store.root):
        raise InvalidRequestError(f"{printable_path(str(target))} is inside the workspace: choose another place")
    with closing(export_lines(store)) as content:
        exported = save(content, target, overwrite=overwrite)
    backups.remember(store.root, target, backups.EXPORTS)
    return exported


def export_lines(store: MemoryStore) -> Generator[bytes, None, None]:
    store.refresh()
    with store.catalog.write() as db:
        fix_change_keys(db)
        fix_text_versions(db)
        origin = own_origin(db, store.root, store.catalog.machine)
    with store.catalog.read() as db:
        yield from jsonl.encoded(Snapshot(db, origin, store.catalog.machine).content())
