"""recalls/YYYY-MM.jsonl: who asked what, and what they were given."""

from __future__ import annotations

import json
import logging
import time
from pathlib import Path

from bethink.api.types.recall import Recall
from bethink.core.records import iso_time

log = logging.getLogger(__name__)

FOLDER = "recalls"


def append(workspace: Path, session: str | None, found: Recall, *, injected: str | None = None) -> None:
    """`injected` is the stage that found the hits, if they were given unasked."""
    from bethink.core.redaction import redact

    now = iso_time(time.time())
    hits = [
        {"id": hit.id, "kind": hit.kind} | {key: getattr(hit.provenance, key) for key in ("session", "epoch", "record")}
        for hit in found.results
    ]
    entry = {"time": now, "session": session, "query": redact(found.query), "hits": hits}
    line = json.dumps(entry | ({"injected": injected} if injected else {})).encode() + b"\n"
    try:
        (workspace / FOLDER).mkdir(exist_ok=True)
        # One unbuffered write, so that the lines of many processes do not mix.
        with (workspace / FOLDER / f"{now[:7]}.jsonl").open("ab", buffering=0) as file:
            file.write(line)
    except OSError as error:
        log.warning("cannot log the recall in %s: %s", workspace / FOLDER, error.strerror)
