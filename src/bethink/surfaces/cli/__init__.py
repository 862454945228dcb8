"""The `bethink` command. Each module here registers some commands, and imports what they need only to run them."""

from __future__ import annotations

import sys


def main(argv: list[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    if _is_hook(words):
        from bethink.surfaces.hooks.process import run as run_hook

        return run_hook(words)
    from bethink.surfaces.cli.program import run

    return run(argv)


def _is_hook(words: list[str]) -> bool:
    """Also if the rest is wrong, since the status of a usage error would block the prompt."""
    if "hook" not in words or words[words.index("hook") :] in (["hook", "-h"], ["hook", "--help"]):
        return False
    for previous, word in zip(["", *words], words, strict=False):
        if word == "hook" and previous not in ("--workspace", "--config", "--model-cache"):
            return True
        if not word.startswith("-") and previous not in ("--workspace", "--config", "--model-cache"):
            break
    from bethink.surfaces.cli.program import build_parser, subcommands

    commands = {parser.prog.split()[1] for parser in subcommands(build_parser())}
    return (commands - {"hook"}).isdisjoint(words)
