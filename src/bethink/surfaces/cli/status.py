"""status."""

from __future__ import annotations

import argparse

from bethink.surfaces.cli.common import Commands, add_command, open_engine, print_json
from bethink.surfaces.cli.terminal import print_table, safe_line

_MOST_SKIPS_PRINTED = 20


def register(commands: Commands) -> None:
    add_command(commands, "status", _status, "say what is indexed, and what is missing")


def _status(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        status = engine.status()
    if args.json:
        print_json(status.to_dict())
        return
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in status.kinds.items())
    missing = f"{status.vectors_missing:,} missing; `bethink sync` makes them" if status.vectors_missing else "complete"
    facts = {
        "workspace": status.workspace,
        "kernel": status.kernel,
        "embedder": status.embedder or "none",
        "passages": f"{status.passages:,}" + (f" ({kinds})" if kinds else ""),
        "vectors": missing if status.embedder else "none",
    }
    print("\n".join(safe_line(f"{name:10} {value}") for name, value in facts.items()), end="\n\n")
    rows = [
        (
            *(
                f"{each.name}@{each.machine}" if each.machine else each.name,
                each.files,
                each.passages,
                f"{each.labels.sensitivity}{', untrusted' * each.labels.untrusted}",
            ),
            *(each.synced_at or "unfinished", each.path + ("" if each.available else " (not there)")),
        )
        for each in status.collections
    ]
    if rows:
        print_table([("collection", "files", "passages", "labels", "synced", "path"), *rows])
    else:
        print("There is no collection yet. Start with: bethink add FOLDER")
    if status.skipped:
        print(f"\nSkipped ({len(status.skipped):,}):")
    for skipped in status.skipped[:_MOST_SKIPS_PRINTED]:
        print(safe_line(f"  {skipped['path']}: {skipped['reason']}"))
