"""Runs fuzz targets. Each input that breaks a promise is saved, and the exit status is then 1."""

import argparse
import faulthandler
import importlib
import itertools
import sys
import tempfile
import time
import traceback
import zlib
from pathlib import Path
from random import Random

from fuzz import growth, mutation

_MODULES = {
    "keyword": ("query", "text", "segment", "manifest"),
    "memory": ("note", "notes_file", "identity_file", "merge"),
    "transcripts": (
        "plain",
        "claude_code",
        "codex",
        "openclaw",
        "gemini",
        "copilot",
        "opencode",
        "pi",
        "cline",
        "export",
        "packed",
        "database",
        "importing",
    ),
    "tables": ("rows",),
    "documents": ("markdown", "rst", "tex", "csv", "mbox", "notebook", "canvas"),
    "lines": ("shell", "redaction", "dates", "settings"),
}
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
_HANG_SECONDS = 120


def main():
    parser = argparse.ArgumentParser(prog="python -m fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"by default all: {', '.join(_MODULE_OF)}")
    parser.add_argument("--seconds", type=int, help="CPU time for each target (default: a short, fixed run)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--findings", type=Path, default=Path("build/fuzz"), help="where failing inputs are saved")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--growth", action="store_true", help="look for input that takes more than linear time")
    mode.add_argument("--guided", action="store_true", help="let atheris steer one target by its coverage")
    mode.add_argument("--replay", type=Path, metavar="FILE", help="give a saved input to the target")
    args = parser.parse_args()
    if unknown := set(args.targets) - set(_MODULE_OF):
        parser.error(f"no target is called {unknown.pop()}")
    if (args.guided or args.replay) and len(args.targets) != 1:
        parser.error("name one target")
    args.findings.mkdir(parents=True, exist_ok=True)
    if args.guided:
        _run_guided(args.targets[0], args)
    failures = 0
    for name in args.targets or _MODULE_OF:
        with tempfile.TemporaryDirectory() as scratch, _opened(name, Path(scratch)) as target:
            if args.replay:
                target.check(args.replay.read_bytes())
            elif target.is_text or not args.growth:
                failures += _run(name, target, args)
    return int(failures > 0)


def _opened(name, scratch):
    return getattr(importlib.import_module(f"fuzz.{_MODULE_OF[name]}"), name)(scratch)


def _mutated(target, rng, data):
    return target.mutate(rng, data) if target.mutate else mutation.of_bytes(rng, data, target.seeds)


def _run(name, target, args):
    """Gives the number of different failures."""
    rng, found, started = Random(f"{name} {args.seed}"), {}, time.process_time()
    for run in itertools.count():
        if time.process_time() - started > args.seconds if args.seconds else run >= target.runs:
            break
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        if args.growth:
            if data := growth.superlinear_input(target, rng):
                found.setdefault(f"Time grows faster than input of the kind {data[len(data) // 2 :][:24]!r}", data)
            continue
        data = target.seeds[run] if run < len(target.seeds) else _mutated(target, rng, rng.choice(target.seeds))
        try:
            target.check(data)
        except Exception as error:
            found.setdefault("".join(traceback.format_tb(error.__traceback__, -3)) + type(error).__name__, data)
    faulthandler.cancel_dump_traceback_later()
    for failure, data in found.items():
        path = args.findings / f"{name}-{zlib.crc32(data):08x}"
        path.write_bytes(data)
        print(f"{failure}\nTo see it again: python -m fuzz {name} --replay {path}\n")
    print(f"{name}: {run} inputs, {len(found)} failures", flush=True)
    return len(found)


def _run_guided(name, args):
    """Does not return: libFuzzer ends the process. Its corpus stays beside the findings, for the next run."""
    import atheris

    corpus = args.findings / f"{name}-corpus"
    corpus.mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=args.findings) as scratch,
        atheris.instrument_imports(include=["bethink"]),
        _opened(name, Path(scratch)) as target,
    ):
        for number, seed in enumerate(target.seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
            target.check(seed)  # Much is imported only when first needed.

        def mutate(data, most, seed):
            by_libfuzzer = seed % 3 == 0 and not target.mutate
            return atheris.Mutate(data, most) if by_libfuzzer else _mutated(target, Random(seed), data)[:most]

        options = [f"-max_total_time={args.seconds or 60}", f"-seed={args.seed}", f"-timeout={_HANG_SECONDS}"]
        options += [f"-artifact_prefix={args.findings / name}-", "-max_len=40000", str(corpus)]
        atheris.Setup([sys.argv[0], *options], target.check, custom_mutator=mutate)
        atheris.Fuzz()


sys.exit(main())
