"""init, add, sync, remove and status."""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

from bethink.api.operations import OPERATIONS
from bethink.api.types.status import Status
from bethink.api.types.sync import FileIndexed, FileRemoved, FileSkipped, Progress, Removal, SyncFinished, SyncReport
from bethink.core.errors import InvalidRequestError
from bethink.core.wording import counted
from bethink.surfaces.cli.calls import add_call, arguments_of, flag, run_call
from bethink.surfaces.cli.common import Commands, add_command, open_engine, report
from bethink.surfaces.cli.progress import ProgressDisplay
from bethink.surfaces.cli.terminal import safe_line, table, warn
from bethink.workspace.paths import printable_path

_MOST_SKIPS_PRINTED = 50
_MOST_SKIPS_IN_STATUS = 20
# For each thing that a call may keep: the option that lets it go, and the question that stands for that option.
_LETTING_GO = {
    "conversations": ("drop_conversations", "Delete {} for good?"),
    "labels": ("loosen_labels", "Drop {}?"),
}
_CONSENTS: dict[str, Any] = {
    "drop_conversations": "also delete conversations whose logs are gone, of which this is the only copy",
    "loosen_labels": "let files lose labels that they have",
}
_NO_COLLECTION = "There is no collection yet. Start with: bethink add FOLDER"


def register(commands: Commands) -> None:
    add_command(commands, "init", _init, "write the commented config and fetch the models (optional)")
    shared: dict[str, Any] = {
        "run": _sync,
        "embed": flag("--no-embed", "index for keyword search; leave vectors for later"),
        "dry_run": "say what would be read, and change nothing",
        "pausable": None,
    }
    add = add_call(
        commands,
        "add",
        "index folders or files: documents and conversation logs",
        name=flag(
            "--name", "the collection's name (default: the folder's); that of one whose folder is gone re-points it"
        ),
        sensitivity=flag("--class", "default: private", choices=("public", "private", "secret"), metavar=None),
        untrusted=None,
        project="the project that it belongs to: a folder, its name, or all (the default)",
        include=flag(help="read only such files; may be repeated", metavar="GLOB"),
        exclude=flag(help="leave such files out; may be repeated", metavar="GLOB"),
        code=None,
        **shared,
        **_CONSENTS,
    )
    code = add.add_mutually_exclusive_group()
    code.add_argument("--code", action="store_true", default=None, help="also read source code and configuration")
    code.add_argument("--no-code", dest="code", action="store_false", default=None, help="undo --code")
    trust = add.add_mutually_exclusive_group()
    trust.add_argument("--untrusted", action="store_true", default=None, help="outsiders wrote it, as with saved pages")
    trust.add_argument("--trusted", dest="untrusted", action="store_false", default=None, help="undo --untrusted")
    about = "read what has changed, and make the missing vectors"
    add_call(commands, "sync", about, name="one collection (default: all)", **shared)
    about = "un-index; your files are not touched"
    file = flag(help="one file, which stays out until it is added again", metavar="PATH")
    tunings: dict[str, Any] = {"name": "a collection", "file": file, "dry_run": "say what would go, and change nothing"}
    tunings |= _CONSENTS
    remove = add_call(commands, "remove", about, _removed, run=_remove, aliases=["del"], **tunings)
    remove.add_argument("--all", action="store_true", help="every collection")

    add_call(commands, "status", "say what is indexed, and what is missing", _status)


def _init(args: argparse.Namespace) -> None:
    with open_engine(args) as engine:
        engine.init()
    config = engine.workspace / "config.toml"
    said = f"The models are ready, and the settings are in {config}. Next: bethink add FOLDER"
    report(args, {"workspace": str(engine.workspace), "config": str(config)}, [safe_line(said)])


def _sync(args: argparse.Namespace) -> None:
    """Show an add or a sync as it goes, and then its report."""
    if any(getattr(args, name, None) is not None for name in ("sensitivity", "untrusted", "include", "exclude")):
        _ask_before_letting_go(args)
    skips = 0
    with open_engine(args) as engine, ProgressDisplay() as display:
        for event in OPERATIONS[f"{args.operation.name}_stream"].call(engine, **arguments_of(args)):
            match event:
                case Progress():
                    display.update(event)
                case FileSkipped(path, reason) if not args.json and (skips < _MOST_SKIPS_PRINTED or args.verbose):
                    skips += 1
                    display.erase()
                    warn(f"skipped {printable_path(path)}: {reason}")
                case FileIndexed(path) | FileRemoved(path) if args.dry_run and not args.json:
                    verb = "read" if isinstance(event, FileIndexed) else "remove"
                    print(safe_line(f"would {verb} {printable_path(path)}"))
                case SyncFinished(done):
                    display.erase()
                    for warning in done.warnings:
                        warn(warning)
                    report(args, done.to_dict(), map(safe_line, _describe(done, skips)))


def _describe(report: SyncReport, skips_printed: int) -> Iterator[str]:
    if not report.collections:
        yield _NO_COLLECTION
        return
    counts = {name: getattr(report, name) for name in ("added", "updated", "unchanged", "removed")}
    files = ", ".join(
        f"{count:,} {name}" for name, count in (counts | {"skipped": len(report.skipped)}).items() if count
    )
    work = f"{counted(report.passages, 'new passage')}, {report.embedded:,} embedded"
    yield f"{', '.join(report.collections)}: {files or 'no files to read'}; {'a dry run' if report.dry_run else work}."
    if skips_printed < len(report.skipped):
        yield "Use -v or --json to list every skipped file."
    unknown = report.other_types - report.code_left_out - report.images_left_out
    for title, counter in (("No reader for", unknown), ("Not understood in logs", report.not_understood)):
        if counter:
            yield f"{title}: {_most_common(counter)}"
    if code := report.code_left_out:
        files = f"{counted(code.total(), 'file')} of code or configuration"
        yield f"Left out {files}: {_most_common(code)}. To read them: bethink add FOLDER --code"
    if images := report.images_left_out:
        yield f'Left out {counted(images.total(), "image")}. To read them, add the extra ocr: pip install ".[ocr]"'
    if report.vectors_missing and not report.dry_run and not report.warnings:
        yield f"Keyword recall works now. `bethink sync` makes the {counted(report.vectors_missing, 'missing vector')}."


def _most_common(counter: Counter[str]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counter.most_common(12))


def _remove(args: argparse.Namespace) -> None:
    if (args.name is not None) + (args.file is not None) + args.all != 1:
        raise InvalidRequestError("say what to remove: a collection's name, --file PATH or --all")
    args.operation = OPERATIONS["clear" if args.all else "remove"]
    _ask_before_letting_go(args)
    run_call(args)


def _ask_before_letting_go(args: argparse.Namespace) -> None:
    """At a terminal, a yes stands for the flag. A dry run tells what the call would otherwise keep."""
    if args.json or args.dry_run or not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return
    with open_engine(args) as engine:
        kept = args.operation.call(engine, **arguments_of(args) | {"dry_run": True}).kept
    for what, (option, question) in _LETTING_GO.items():
        if subjects := [each.subject for each in kept if each.what == what]:
            print(safe_line(question.format(" and ".join(subjects))), "[y/N] ", end="", file=sys.stderr, flush=True)
            setattr(args, option, sys.stdin.readline().strip().lower() in ("y", "yes"))


def _removed(removal: Removal, args: argparse.Namespace) -> Iterator[str]:
    verb = "Would un-index" if args.dry_run else "Un-indexed"
    yield f"{verb} {counted(removal.files, 'file')} and {counted(removal.passages, 'passage')}."
    yield from (safe_line(f"{'Would have' if args.dry_run else 'bethink has'} {each.text}") for each in removal.kept)


def _status(status: Status, args: argparse.Namespace) -> Iterator[str]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in status.kinds.items())
    missing = f"{status.vectors_missing:,} missing; `bethink sync` makes them" if status.vectors_missing else "complete"
    remote = " (remote, so secret passages get no vectors, and secret sessions search by keyword)"
    facts = {
        "workspace": status.workspace,
        "kernel": status.kernel,
        "embedder": (status.embedder or "none") + remote * status.embedder_is_remote,
        **({"runs on": status.device} if status.device else {}),
        "passages": f"{status.passages:,}" + (f" ({kinds})" if kinds else ""),
        "vectors": missing if status.embedder else "none",
    }
    yield from (safe_line(f"{name:10} {value}") for name, value in facts.items())
    rows = [
        (
            each.name + f"@{each.machine}" * bool(each.machine) + f" (only in {each.only_in})" * bool(each.only_in),
            each.files,
            each.passages,
            f"{each.labels.sensitivity}{', untrusted' * each.labels.untrusted}",
            each.synced_at or "unfinished",
            each.path + " (with code)" * each.code + ("" if each.available else " (not there)"),
        )
        for each in status.collections
    ]
    heading = ("collection", "files", "passages", "labels", "synced", "path")
    yield "\n" + (table([heading, *rows]) if rows else _NO_COLLECTION)
    if status.advice:
        yield f"\n{status.advice}"
    if status.skipped:
        yield f"\nSkipped ({len(status.skipped):,}):"
    for skipped in status.skipped[:_MOST_SKIPS_IN_STATUS]:
        yield safe_line(f"  {skipped['path']}: {skipped['reason']}")
