"""A cheap way to learn that something has changed."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path

from bethink.api.types.oversight import Revision
from bethink.memory import recall_log
from bethink.store.database import Transaction
from bethink.store.tables import overview


def revision(db: Transaction, workspace: Path) -> Revision:
    state = overview.state(db)
    for path in sorted((workspace / recall_log.FOLDER).glob("*.jsonl"))[-1:]:
        with suppress(OSError):
            state.append(((status := path.stat()).st_size, status.st_mtime_ns))
    return Revision(hashlib.sha256(ascii(state).encode()).hexdigest()[:16])
