"""recalls/YYYY-MM.jsonl: who asked what, and what they were given."""

from __future__ import annotations

import json
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from bethink.api.types.recall import Hit, Recall
from bethink.config import RecallConfig
from bethink.core.records import iso_time
from bethink.recall.weights import WORTH_SHOWING

log = logging.getLogger(__name__)

FOLDER = "recalls"
PURGE_LOCK = ".purge.lock"  # Forgetting holds it while it overwrites lines here.

_MONTHS = "[0-9][0-9][0-9][0-9]-[0-9][0-9].jsonl"
_DAY = 86_400


def append(
    workspace: Path,
    session: str | None,
    found: Recall,
    config: RecallConfig,
    *,
    injected: str | None = None,
) -> None:
    """`injected` is the stage that found the hits, if they were given unasked."""
    from bethink.core.redaction import redact

    now = iso_time(time.time())
    entry = {"time": now, "session": session, "query": redact(found.query), "hits": list(map(_logged, found.results))}
    line = json.dumps(entry | ({"injected": injected} if injected else {})).encode() + b"\n"
    try:
        (workspace / FOLDER).mkdir(exist_ok=True)
        # One unbuffered write, so that the lines of many processes do not mix.
        with (workspace / FOLDER / f"{now[:7]}.jsonl").open("ab", buffering=0) as file:
            file.write(line)
        _keep_within_limits(workspace, config)
    except OSError as error:
        log.warning("cannot log the recall in %s: %s", workspace / FOLDER, error.strerror)


def _logged(hit: Hit) -> dict[str, object]:
    """A query says nothing of a weak hit, and so outlives the forgetting of it."""
    place = {key: getattr(hit.provenance, key) for key in ("session", "epoch", "record")}
    return {"id": hit.id, "kind": hit.kind} | place | ({"weak": True} if hit.confidence < WORTH_SHOWING else {})


def _keep_within_limits(workspace: Path, config: RecallConfig) -> None:
    first_month, room = iso_time(max(0, time.time() - config.log_days * _DAY))[:7], config.log_kb * 1000
    sizes = {path: path.stat().st_size for path in sorted((workspace / FOLDER).glob(_MONTHS), reverse=True)}
    if all(path.stem >= first_month for path in sizes) and sum(sizes.values()) <= room:
        return
    import filelock

    room = room * 3 // 4  # so that the next recall need not cut again
    with suppress(filelock.Timeout), filelock.FileLock(workspace / PURGE_LOCK, blocking=False):
        for path, size in sizes.items():
            if path.stem < first_month or room <= 0:
                path.unlink(missing_ok=True)
            elif size > room:
                _keep_end(path, room)
            room -= size


def _keep_end(path: Path, most_bytes: int) -> None:
    """In place, so that a process which has the file open still appends to the log."""
    with path.open("r+b") as file:
        if (size := os.fstat(file.fileno()).st_size) > most_bytes:
            file.seek(size - most_bytes - 1)
            file.readline()
            kept = file.read()
            file.seek(0)
            file.write(kept)
            file.truncate()
