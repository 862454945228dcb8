"""The `bethink` command. Each module here registers some commands, and imports what they need only to run them."""

from __future__ import annotations


def main(argv: list[str] | None = None) -> int:
    from bethink.surfaces.cli.program import run

    return run(argv)
