"""export and import."""

from __future__ import annotations

import argparse
from collections.abc import Iterator, Mapping

from bethink.api.types.exchange import Exported, Merged
from bethink.core.wording import counted
from bethink.surfaces.cli.calls import add_call, flag
from bethink.surfaces.cli.common import Commands
from bethink.surfaces.cli.terminal import safe_line, warn

_NOUNS = ("note", "session", "turn", "document", "text", "mark", "change")
_MOST_IDS = 5


def register(commands: Commands) -> None:
    about = "write the whole memory as JSON Lines, for another machine or program"
    force = flag("--force", "replace the file at PATH even if it is no export")
    add_call(commands, "export", about, _exported, path="the file to write", overwrite=force)
    add_call(
        commands,
        "merge",
        "merge an export into this memory",
        _merged,
        path="what `bethink export` wrote",
        embed="leave the vectors to the next sync",
        forget="purge here what the other memory has forgotten",
    )


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(counts[noun], noun) for noun in _NOUNS if noun in counts)


def _exported(done: Exported, args: argparse.Namespace) -> Iterator[str]:
    facts = filter(None, (_listed(done.lines), f"{-(-done.bytes // 1000):,} kB"))
    yield safe_line(f"Wrote {done.path} ({', '.join(facts)}). It is not encrypted, and holds secret text too.")


def _merged(done: Merged, args: argparse.Namespace) -> Iterator[str]:
    parts = [
        f"{verb} {_listed(counts)}" for verb, counts in (("added", done.added), ("updated", done.updated)) if counts
    ]
    parts += [f"tightened {counted(done.tightened, 'label')}"] if done.tightened else []
    parts += [f"purged {done.purged:,} that it had forgotten"] if done.purged else []
    yield f"From {done.origin}: {'; '.join(parts) or ('no new text' if done.for_review else 'nothing new')}."
    if done.for_review:
        yield f"Identity entries and vouches that await `bethink memory review`: {done.for_review:,}."
    if done.held_back:
        yield f"Held back {counted(done.held_back, 'correction')} by untrusted sessions. Vouch, and import again."
    if ids := done.forgotten_elsewhere:
        shown = ", ".join(ids[:_MOST_IDS]) + ", …" * (len(ids) > _MOST_IDS)
        yield f"Forgotten elsewhere and still here: {len(ids):,} ({shown}). Import with --forget to purge that."
    for warning in done.warnings:
        warn(warning)
