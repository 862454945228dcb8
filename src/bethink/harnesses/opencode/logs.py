"""OpenCode's logs: its database, an exported session, and the folders of JSON files that came before the database."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.beside import object_in
from bethink.harnesses.logs.databases import database_format
from bethink.harnesses.logs.documents import json_document
from bethink.harnesses.logs.events import Record
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.opencode.database import OpenCodeTables
from bethink.harnesses.opencode.messages import SessionReader, created, submitted
from bethink.harnesses.opencode.results import TOOLS

_SESSION_ID = re.compile(r'"(?:id|sessionID)"\s*:\s*"ses_')
_EXPORT = re.compile(r'\{\s*"(?:info"\s*:\s*\{|messages"\s*:\s*\[)')


def _is_export(path: Path, opening: str) -> bool:
    return bool(_EXPORT.match(opening) and (_SESSION_ID.search(opening) or '"projectID"' in opening))


def _exported(document: object, path: Path, unread: Counter[str]) -> Iterator[Record]:
    info, messages = (fields.table(document).get(name) for name in ("info", "messages"))
    reader = SessionReader({"id": path.stem} | fields.table(info), unread)
    return reader.records([fields.table(each) for each in fields.items(messages)])


def _is_stored(path: Path, opening: str) -> bool:
    return path.parts[-4:-2] == ("storage", "session") and bool(_SESSION_ID.search(opening))


def _stored(document: object, path: Path, unread: Counter[str]) -> Iterator[Record]:
    """A file for the session, which each turn rewrites, one for each message, and one for each part."""
    storage = path.parents[2]

    def objects(folder: Path) -> list[tuple[str, Json]]:
        found = [(file.stem, object_in(file)) for file in sorted(folder.glob("*.json"))]
        unread.update("file that is damaged or too large" for _, each in found if not each)
        return [(name, each) for name, each in found if each]

    messages = [
        {"info": info, "parts": [part for _, part in objects(storage / "part" / name)]}
        for name, info in objects(storage / "message" / path.stem)
    ]
    reader = SessionReader({"id": path.stem} | fields.table(document), unread)
    return reader.records(sorted(messages, key=lambda each: created(each) or 0))


logs = Logs(
    files={
        "opencode-database": database_format(OpenCodeTables),
        "opencode-export": json_document(_is_export, _exported),
        "opencode-storage": json_document(_is_stored, _stored),
    },
    tools=TOOLS,
    submitted=submitted,
)
