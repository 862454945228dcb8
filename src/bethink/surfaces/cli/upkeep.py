"""doctor, reindex, backup and restore."""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from dataclasses import replace

from bethink.api.types.upkeep import Backup, Checkup, Reindexed, Restored
from bethink.core.wording import counted
from bethink.harnesses.settings.launcher import Launcher
from bethink.memory.shell import require_owner
from bethink.surfaces.cli.calls import add_call, flag
from bethink.surfaces.cli.common import Commands, add_command, report
from bethink.surfaces.cli.terminal import DIM, MATCH, WARNING, safe_line, styled, warn
from bethink.workspace.folder import Workspace
from bethink.workspace.space_records import SpaceRecords

_STYLES = {"ok": DIM, "remark": DIM, "mended": MATCH, "fault": WARNING}


def register(commands: Commands) -> None:
    about = "check everything, rebuild a damaged index, and say how to mend the rest"
    doctor = add_command(commands, "doctor", _doctor, about)
    doctor.add_argument("--repair", action="store_true", help="also mend texts and rows that fail their checksums")
    add_call(commands, "reindex", "build the indexes anew from the catalog, without embedding again", _reindexed)
    add_call(
        commands,
        "backup",
        "write one archive of the workspace, even while it is in use",
        _backed_up,
        path=flag(help="a new file, or a folder (default: this one)", nargs="?", default="."),
        plain="a folder of Markdown and transcripts, to read without bethink",
        overwrite=flag("--force", "replace the file at PATH"),
    )
    restore = add_command(commands, "restore", _restore, "fill an empty workspace from an archive")
    restore.add_argument("archive", metavar="ARCHIVE", help="what `bethink backup` wrote")
    restore.add_argument("--force", action="store_true", help="set aside what the workspace holds, and restore anyway")


def _doctor(args: argparse.Namespace) -> int:
    from bethink.surfaces.setup.checkup import check_harnesses
    from bethink.upkeep.doctor import doctor

    require_owner("`bethink doctor`")
    checkup = doctor(args.workspace, config=args.config, model_cache=args.model_cache, repair=args.repair)
    harnesses = check_harnesses(Launcher.of(args.workspace, args.config, args.model_cache))
    checkup = replace(checkup, findings=(*checkup.findings, *harnesses))
    report(args, checkup.to_dict(), _checkup_lines(checkup))
    if checkup.ok:
        return 0
    warn(f"{counted(len(checkup.faults), 'fault')} to mend, in: {', '.join(each.subject for each in checkup.faults)}")
    return 2


def _checkup_lines(checkup: Checkup) -> Iterator[str]:
    width = max(len(finding.subject) for finding in checkup.findings)
    for finding in checkup.findings:
        state = styled(f"{finding.state:6}", _STYLES[finding.state])
        yield f"{state}  {finding.subject:{width}}  {safe_line(finding.message)}"
        if finding.remedy:
            yield f"{'':{width + 10}}{safe_line(finding.remedy)}"
    if checkup.ok:
        yield "\nNo fault remains."


def _reindexed(done: Reindexed, args: argparse.Namespace) -> Iterator[str]:
    missing = f" {done.vectors_missing:,} lack a vector: `bethink sync` makes them." if done.vectors_missing else ""
    yield f"Indexed {counted(done.passages, 'passage')} anew.{missing}"


def _backed_up(backup: Backup, args: argparse.Namespace) -> Iterator[str]:
    yield safe_line(f"Wrote {backup.path} ({counted(backup.passages, 'passage')}, {-(-backup.bytes // 1000):,} kB).")
    if spaces := SpaceRecords(Workspace(args.workspace).root).every():
        yield f"It leaves out {counted(len(spaces), 'space')}: back up each with --space NAME."


def _restore(args: argparse.Namespace) -> None:
    from bethink.upkeep.restoring import restore

    require_owner("`bethink restore`")
    done = restore(args.archive, args.workspace, config=args.config, force=args.force)
    report(args, done.to_dict(), map(safe_line, _restored(done)))


def _restored(done: Restored) -> Iterator[str]:
    yield f"Restored {counted(done.passages, 'passage')} into {done.workspace}, as of {done.made_at}."
    if done.set_aside:
        yield f"What was replaced is in {done.set_aside}. Delete it when you no longer need it."
    if done.stopped_daemon:
        yield "The daemon was stopped. It starts again when an agent needs it, or with `bethink serve`."
