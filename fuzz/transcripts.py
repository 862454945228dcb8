"""Conversation logs of each format, from their bytes to the turns and labels that would be stored."""

import io
import json
import sqlite3
import zipfile
from contextlib import closing, contextmanager, suppress

from bethink import Config, Engine
from bethink.core.errors import UnreadableFileError
from bethink.harnesses.logs.streams import zstd
from bethink.ingest.conversations.drafts import Drafter
from bethink.ingest.conversations.recollection import Recollection
from bethink.policy import UNTRUSTED
from bethink.readers.conversations import log_format, open_log
from fuzz import mutation
from fuzz import transcript_seeds as seeds
from fuzz.target import Target

_CONFIG = Config.from_dict({"embedder": {"model": "none"}})


def _drafts(path, format_name, cursor, recollected):
    """Each record's draft, with where a later reading would go on."""
    log = open_log(path, format_name, cursor, _CONFIG.limits)
    recollection = Recollection(recollected)
    drafter = Drafter(_CONFIG, {"/srv/shop/inbox": UNTRUSTED}, recollection, 0.0)
    for record in log.records():
        draft = record and drafter.draft(record)
        is_no_place_to_stop = (draft and format_name == "export") or (record and record.is_mid_line)
        yield draft, None if is_no_place_to_stop else json.dumps([log.cursor(), recollection.saved()])


def read_log(path, data):
    """A log gives text that can be stored, or a reason. Stopping half way and going on gives the same turns."""
    path.write_bytes(data)
    with suppress(UnreadableFileError):
        if not (format_name := log_format(path, _CONFIG.limits)):
            return
        whole = list(_drafts(path, format_name, {}, {}))
        for draft in filter(None, (draft for draft, _ in whole)):
            said = [text for turn in draft.turns for text in (*turn.pieces, turn.who or "")]
            names = [draft.conversation.name, draft.conversation.title, draft.ref or "", draft.project or ""]
            assert b"\0" not in "".join(said + names).encode()
        middle = len(whole) // 2
        if whole and whole[middle][1] and format_name != "openclaw-database":  # whose sessions may be rewritten
            rest = _drafts(path, format_name, *json.loads(whole[middle][1]))
            assert _with_steps(rest) == _with_steps(whole[middle + 1 :])


def _with_steps(drafts):
    """A database that goes on may first repeat a session's title."""
    return [draft for draft, _ in drafts if draft and draft.steps]


def _of_json(logs):
    @contextmanager
    def opened(scratch):
        yield Target(
            lambda data: read_log(scratch / "conversations.json", data),
            logs,
            runs=100,
            mutate=lambda rng, data: mutation.of_json(rng, data, logs),
        )

    return opened


plain, claude_code, codex, openclaw, export, gemini, copilot, opencode, pi, cline = map(_of_json, seeds.BY_FORMAT)


def _of_binary(path, logs):
    return Target(lambda data: read_log(path, data), logs, runs=100, mutate=mutation.of_binary, is_text=False)


def _zipped(name, content, method):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, method)
    return buffer.getvalue()


@contextmanager
def packed(scratch):
    small = _zipped("conversations.json", b'[{"chat_messages": []}]', zipfile.ZIP_STORED)
    logs = [small, _zipped("conversations-1.zip", small, zipfile.ZIP_DEFLATED)]
    logs += [_zipped("conversations.json", seeds.EXPORTS[0], zipfile.ZIP_DEFLATED)]
    logs += [zstd.compress(seeds.CODEX[0]), seeds.PLAIN[0].decode().encode("utf-16")]
    yield _of_binary(scratch / "conversations.zip", logs)


@contextmanager
def database(scratch):
    path = scratch / "sessions.sqlite"
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA page_size = 512")
        db.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at)")
        for seq, line in enumerate(seeds.OPENCLAW[0].splitlines()[:4]):
            row = (line.decode(), None) if seq % 2 else (None, zstd.compress(line))
            db.execute("INSERT INTO transcript_events VALUES ('o-1', ?, ?, ?, 1772442000)", (seq << 60, *row))
    yield _of_binary(path, [path.read_bytes()])


@contextmanager
def importing(scratch):
    """Through a real workspace: no log fails `add`, and a second pass finds nothing new."""
    logs = [log for of_format in seeds.BY_FORMAT for log in of_format]

    def check(data):
        (scratch / "log.jsonl").write_bytes(data)
        engine.add(scratch / "log.jsonl", name="log")
        assert engine.sync().passages == 0
        json.dumps(engine.recall("deploy").to_dict(), ensure_ascii=False, allow_nan=False).encode()
        engine.remove("log")

    with Engine.open(scratch / "workspace", config=_CONFIG) as engine:
        yield Target(check, logs, runs=20, mutate=lambda rng, data: mutation.of_json(rng, data, logs), is_text=False)
