"""The `bethink` command. Each module here registers some commands, and imports what they need only to run them."""

from __future__ import annotations

import gc
import sys

from bethink.surfaces import PLACE_OPTIONS

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    command = _command(words)
    if _is_hook(words, command):
        from bethink.surfaces.hooks.process import run as run_hook

        return run_hook(words, is_the_process=argv is None)
    from bethink.surfaces.cli.program import run

    if {"-h", "--help"} & set(words):
        command = None  # Help may list them all.
    if argv is not None:  # Another program's process is not ours to tune.
        return run(words, command)
    # Imports and reading make many objects and little cyclic garbage, and the collection at exit frees nothing of use.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        return run(words, command)
    finally:
        gc.freeze()


def _command(words: list[str]) -> str | None:
    """The first word that is neither an option nor its value."""
    pairs = zip(["", *words], words, strict=False)
    return next((word for last, word in pairs if not word.startswith("-") and last not in PLACE_OPTIONS), None)


def _is_hook(words: list[str], command: str | None) -> bool:
    """Also if the rest is wrong, since the status of a usage error would block the prompt."""
    if "hook" not in words or words[words.index("hook") :] in (["hook", "-h"], ["hook", "--help"]):
        return False
    if command == "hook":
        return True
    from bethink.surfaces.cli.program import build_parser, subcommands

    commands = {parser.prog.split()[1] for parser in subcommands(build_parser())}
    return (commands - {"hook"}).isdisjoint(words)
