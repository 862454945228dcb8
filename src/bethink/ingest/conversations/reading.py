"""One reading of a log, from where the last one stopped, and all that the next one needs to take it up."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from bethink.config import LimitsConfig
from bethink.ingest.conversations.bookmarks import Bookmarks
from bethink.ingest.conversations.recollection import Recollection
from bethink.readers.conversations import open_log
from bethink.store.tables.sources import SourceRow


class Reading:
    def __init__(self, source: SourceRow, fingerprint: str, limits: LimitsConfig) -> None:
        saved: dict[str, Any] = json.loads(source.resume_at or "{}")
        self._fingerprint = fingerprint
        # Once apart, always apart: its turns would otherwise be stored a second time.
        self.is_apart = bool(saved.get("apart") or source.labels.untrusted)
        before = saved.get("log")
        if saved.get("fingerprint") != fingerprint:
            saved = {}
        self.log = open_log(Path(source.path), source.type, saved.get("log", {}), limits)
        now = self.log.cursor()
        # The file has changed and is read from its start, so it may have lost turns.
        self.starts_over = bool(before and before.get("file") != now.get("file") and not now.get("offset"))
        if now.get("offset") == 0:  # rewritten
            saved = {}
        self.unmet: set[str] = set()  # if it starts over: the ids of the stored messages that it has not come to
        self.recollection = Recollection(saved.get("recollection", {}))
        self.bookmarks = Bookmarks(saved.get("bookmarks", {}))

    def resume_at(self) -> str:
        return json.dumps(
            {
                "fingerprint": self._fingerprint,
                "apart": self.is_apart,
                "log": self.log.cursor(),
                "recollection": self.recollection.saved(),
                "bookmarks": self.bookmarks.saved(),
            }
        )


def without_words(resume_at: str) -> str:
    saved = json.loads(resume_at)
    recollection = Recollection(saved.get("recollection", {}))
    recollection.drop_commands()
    recollection.drop_questions()
    return json.dumps(saved | {"recollection": recollection.saved()})
