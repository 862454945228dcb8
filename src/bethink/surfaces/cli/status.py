"""status."""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from bethink.api.types.status import Status
from bethink.surfaces.cli.calls import add_call
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.terminal import safe_line, table

_MOST_SKIPS_PRINTED = 20


def register(commands: Commands) -> None:
    add_call(commands, "status", "say what is indexed, and what is missing", _status)


def _status(status: Status, args: argparse.Namespace) -> Iterator[str]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in status.kinds.items())
    missing = f"{status.vectors_missing:,} missing; `bethink sync` makes them" if status.vectors_missing else "complete"
    facts = {
        "workspace": status.workspace,
        "kernel": status.kernel,
        "embedder": status.embedder or "none",
        "passages": f"{status.passages:,}" + (f" ({kinds})" if kinds else ""),
        "vectors": missing if status.embedder else "none",
    }
    yield from (safe_line(f"{name:10} {value}") for name, value in facts.items())
    rows = [
        (
            f"{each.name}@{each.machine}" if each.machine else each.name,
            each.files,
            each.passages,
            f"{each.labels.sensitivity}{', untrusted' * each.labels.untrusted}",
            each.synced_at or "unfinished",
            each.path + ("" if each.available else " (not there)"),
        )
        for each in status.collections
    ]
    heading = ("collection", "files", "passages", "labels", "synced", "path")
    yield "\n" + (table([heading, *rows]) if rows else "There is no collection yet. Start with: bethink add FOLDER")
    if status.skipped:
        yield f"\nSkipped ({len(status.skipped):,}):"
    for skipped in status.skipped[:_MOST_SKIPS_PRINTED]:
        yield safe_line(f"  {skipped['path']}: {skipped['reason']}")
