"""A backup that needs no bethink: the three Markdown files, and each conversation in the plain transcript format."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby, pairwise
from pathlib import Path

from bethink.config import Config
from bethink.core.records import Passage, to_datetime
from bethink.core.roles import TOOL_ROLES
from bethink.ingest.conversations import outputs
from bethink.ingest.tokens import estimate_tokens
from bethink.memory import contents
from bethink.store.database import Transaction
from bethink.store.tables import added_texts, collections, memory_files, transcripts
from bethink.store.tables.sessions import SessionRow
from bethink.upkeep import drafts
from bethink.workspace.paths import printable_path

_README = """\
# A plain backup from bethink

- `memory.md` and `user.md`: what every session is given.
- `notes.md`: the notes. Each heading gives the note's class, and says if it is untrusted.
- `texts.jsonl`, if there is one: the texts that were added with no file, one a line, with their metadata and labels.
- `transcripts/`: a conversation a file and a turn a line, as JSON. Each turn has its `class`, and is marked if it is
  `untrusted`, which means that an outsider may have shaped it.

Secret text is here too. To use all this in a new workspace, copy the three Markdown files into it before its first
use, and run `bethink add transcripts`. Do not add this whole folder: read as a document, `notes.md` loses its labels.

Documents that have files are not copied. The collections were:

"""
# A shorter match between the end of one piece and the start of the next may be chance.
_LEAST_OVERLAP = 12


def write_plain(path: Path, db: Transaction, config: Config) -> None:
    db.is_salvaging = True
    with drafts.new_folder(path) as folder:
        drafts.write_private(folder / "README.md", [_readme(db).encode()])
        for name in memory_files.NAMES:
            drafts.write_private(folder / name, [contents.whole(db, name, memory_files.revision(db, name))])
        if texts := added_texts.every(db):
            drafts.write_private(
                folder / "texts.jsonl", (json.dumps(each.to_dict()).encode() + b"\n" for each in texts)
            )
        sessions = transcripts.sessions_with_turns(db)
        namesakes = Counter(session.name for session in sessions)
        for session in sessions:
            # The plain format knows a session by its name alone.
            name = session.name if namesakes[session.name] == 1 else f"{session.name}~{session.id}"
            lines = _lines(db, session, name, config.index.overlap_tokens)
            drafts.write_private(folder / "transcripts" / _file_name(session), lines)


def _readme(db: Transaction) -> str:
    return _README + "".join(
        f"    {json.dumps({'name': each.name, 'path': printable_path(each.root), **each.labels.to_dict()})}\n"
        for each in collections.every(db)
    )


def _file_name(session: SessionRow) -> str:
    """The number keeps names apart that differ only in case, or in what is left out."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", f"{session.harness} {session.name}").strip("-")
    return f"{session.id:06}-{words[:80]}.jsonl"


def _lines(db: Transaction, session: SessionRow, name: str, overlap_tokens: int) -> Iterator[bytes]:
    for _, group in groupby(transcripts.pieces_in_order(db, session.id), lambda piece: piece.record):
        pieces = list(group)
        first = pieces[0]
        time = to_datetime(first.created_at) + timedelta(seconds=first.created_at % 1)
        turn = {
            "session": name,
            "time": time.isoformat().replace("+00:00", "Z"),
            "role": first.role,
            "text": _joined(pieces, overlap_tokens),
            **{
                key: value
                for key, value in (("id", first.ref), ("speaker", first.who), ("project", first.project))
                if value
            },
            **first.labels.to_dict(),
        }
        yield json.dumps(turn, ensure_ascii=False).encode() + b"\n"


def _joined(pieces: Sequence[Passage], overlap_tokens: int) -> str:
    """A long turn is stored in pieces, each of which may begin by repeating the end of the last."""
    if pieces[0].role in TOOL_ROLES:  # or with the command
        command, _ = outputs.parted(pieces[0].text)
        return "\n".join(
            [pieces[0].text, *(outputs.parted(each.text)[1] if command else each.text for each in pieces[1:])]
        )
    rests = (_continuation(before.text, after.text, overlap_tokens) for before, after in pairwise(pieces))
    return pieces[0].text + "".join(rests)


def _continuation(before: str, after: str, overlap_tokens: int) -> str:
    start, opening = 0, after[:_LEAST_OVERLAP]
    while (start := before.find(opening, start + 1)) > 0:
        if after.startswith(repeated := before[start:]) and estimate_tokens(repeated) <= overlap_tokens + 1:
            return after[len(repeated) :]
    return f"\n\n{after}"
