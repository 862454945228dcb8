"""Reads the recall log back: what each session asked for, and what it was given."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from bethink.api.listing import Listing, first
from bethink.api.types.sessions import Given, LoggedRecall, SessionRecalls
from bethink.core.errors import InvalidRequestError, StorageError
from bethink.core.records import iso_time
from bethink.core.trust import strictest
from bethink.ingest.conversations.listing import summaries_of
from bethink.memory import recall_log
from bethink.store.database import Transaction
from bethink.store.tables import passages, sessions, sources
from bethink.workspace.paths import printable_path

MOST_RECALLS = 5000
_MOST_OF_A_SESSION = 200
_OPENING_CHARACTERS = 160


class _Line(NamedTuple):
    time: str
    session: str | None
    query: str
    injected: bool
    ids: list[str]


def recalls_by_session(db: Transaction, workspace: Path, limit: int) -> list[SessionRecalls]:
    """The latest `limit` recalls. The session that recalled last comes first."""
    if type(limit) is not int or not 1 <= limit <= MOST_RECALLS:
        raise InvalidRequestError(f"limit must be a whole number from 1 to {MOST_RECALLS}, not {limit!r:.80}")
    lines = first(_latest_first(workspace / recall_log.FOLDER, limit), limit)
    grouped: dict[str | None, list[LoggedRecall]] = {}
    for line, recall in zip(lines, _recalls(db, lines), strict=True):
        grouped.setdefault(line.session, []).append(recall)
    return Listing((_described(db, name, recalls) for name, recalls in grouped.items()), lines.truncated)


def asked_by(db: Transaction, workspace: Path, session: str) -> list[LoggedRecall]:
    """The latest searches that a session made itself, the earliest of them first."""
    lines = _latest_first(workspace / recall_log.FOLDER, MOST_RECALLS, holding=json.dumps(session).encode())
    asked = (line for line in lines if line.session == session and not line.injected)
    return _recalls(db, first(asked, _MOST_OF_A_SESSION)[::-1])


def _recalls(db: Transaction, lines: Sequence[_Line]) -> list[LoggedRecall]:
    known = openings(db, list({each for line in lines for each in line.ids}))
    found = ((line, tuple(known[each] for each in line.ids if each in known)) for line in lines)
    return [LoggedRecall(it.time, it.query, it.injected, given, len(it.ids) - len(given)) for it, given in found]


def _latest_first(folder: Path, limit: int, holding: bytes = b"{") -> Iterator[_Line]:
    for path in sorted(folder.glob("*.jsonl"), reverse=True):
        try:
            with path.open("rb") as file:
                # Twice as many, since some may be damaged, and to parse a whole month would be slow.
                last = deque((line for line in file if holding in line), maxlen=2 * limit + 100)
        except OSError as error:
            raise StorageError(f"cannot read {printable_path(str(path))}: {error.strerror}") from error
        yield from filter(None, map(_parsed, reversed(last)))


def _parsed(line: bytes) -> _Line | None:
    """None for a line that a full disk tore, or an editor spoilt."""
    try:
        entry = json.loads(line)
        time = iso_time(datetime.fromisoformat(entry["time"]).timestamp())
        parsed = _Line(time, entry["session"], entry["query"], "injected" in entry, [h["id"] for h in entry["hits"]])
        names = ["" if parsed.session is None else parsed.session, *parsed.ids]
        "".join(names).encode()  # What the catalog is asked for must be text that it can hold.
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        return None
    return parsed if isinstance(parsed.query, str) else None


def openings(db: Transaction, ids: Sequence[str]) -> Mapping[str, Given]:
    """The first words of those of the passages that are still there."""
    found = passages.by_rows(db, list(passages.rows_by_id(db, ids).values())).values()
    files = sources.by_ids(db, list({each.source_id for each in found if each.source_id is not None}))
    return {
        each.id: Given(
            each.id,
            each.kind,
            printable_path(files[each.source_id].path) if each.source_id else each.memory_file,
            _opening(each.text),
            each.labels,
        )
        for each in found
    }


def _opening(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= _OPENING_CHARACTERS else words[: _OPENING_CHARACTERS - 1] + "…"


def _described(db: Transaction, name: str | None, recalls: Sequence[LoggedRecall]) -> SessionRecalls:
    stored = [each for each in sessions.named(db, name) if not each.scope] if name else []
    titles = [each.title for each in stored if each.title]
    titles = titles or [each.title for each in summaries_of(db, [each.id for each in stored]).values()]
    rises = [rise for each in stored for rise in sessions.rises(db, each.id)]
    return SessionRecalls(
        session=name,
        harnesses=tuple(each.harness for each in stored),
        title=next(iter(titles), ""),
        labels=strictest(rise.labels for rise in rises),
        causes=tuple(dict.fromkeys(rise.cause for rise in rises)),
        recalls=tuple(recalls),
    )
