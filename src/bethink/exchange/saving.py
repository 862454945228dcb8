"""Puts an export's lines, made here or sent by a daemon, into a file that appears complete or not at all."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from bethink.api.types.exchange import Exported
from bethink.core.errors import InvalidRequestError, RefusedError
from bethink.exchange import jsonl, lines
from bethink.ingest.registry import resolve
from bethink.upkeep.drafts import reported
from bethink.workspace.atomic import new_file
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import printable_path

_LONGEST_HEADER = 4096


def save(content: Iterable[bytes], path: StrPath, *, overwrite: bool) -> Exported:
    target, origin, counts = Path(resolve(path)), "", Counter[str]()
    with reported("write", target):
        _check_target(target, overwrite=overwrite)
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with new_file(target) as file:
            for line in content:
                file.write(line)
                origin = origin or json.loads(line)["origin"]
                counts[jsonl.type_of(line)] += 1
            size = file.tell()
    del counts[lines.Header.TYPE], counts[lines.End.TYPE]
    return Exported(printable_path(str(target)), origin, dict(counts), size)


def _check_target(target: Path, *, overwrite: bool) -> None:
    """An earlier export is replaced without a question."""
    shown = printable_path(str(target))
    if target.exists() and not target.is_file():
        raise InvalidRequestError(f"{shown} is not a file: give the name of one, such as memory.jsonl")
    if target.exists() and overwrite is not True:
        with target.open("rb") as file:
            if (first := file.readline(_LONGEST_HEADER)) and not jsonl.is_export(first):
                raise RefusedError(f"{shown} exists and is no export: choose another name, or replace it with --force")
