"""Cline's logs: a session's file of messages, and an older version's task. Each is written anew as it grows."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from bethink.harnesses.cline import older
from bethink.harnesses.cline.messages import MessageReader, submitted
from bethink.harnesses.cline.sessions import log_folder
from bethink.harnesses.logs import Logs, ToolText, Values, fields
from bethink.harnesses.logs.beside import object_in
from bethink.harnesses.logs.documents import json_document
from bethink.harnesses.logs.events import Answer, Conversation, Question, Record, Reported, Returned, Said
from bethink.harnesses.logs.fields import Json

_SUFFIX = ".messages.json"
_TASK_FILE = "api_conversation_history.json"
_AGENT = re.compile(r'"agent"\s*:\s*"(?:lead|subagent|teammate)"')
_TASK = re.compile(r'\[\s*\{\s*"role"\s*:\s*"user"[^<]{0,200}"<task>\\n')
# `cline connect` lets anyone in a chat write its prompts.
_CHATS = re.compile(r"slack|telegram|discord|whatsapp|gchat|linear|connector", re.IGNORECASE)


def _is_session(path: Path, opening: str) -> bool:
    is_described = opening.startswith("{") and '"sessionId"' in opening
    if path.name == path.parent.name + _SUFFIX:
        return opening.startswith("{")
    return is_described and (path.name.endswith(_SUFFIX) or bool(_AGENT.search(opening) and '"messages"' in opening))


def _is_task(path: Path, opening: str) -> bool:
    return (path.name == _TASK_FILE and opening.startswith("[")) or bool(_TASK.match(opening))


def _session(document: object, path: Path, unread: Counter[str]) -> Iterator[Record]:
    log = fields.table(document)
    name, origin = fields.name(log.get("sessionId")) or path.name.removesuffix(_SUFFIX), fields.table(log.get("origin"))
    about = _manifest(path.parent)
    if log.get("agent") in (None, "lead"):
        conversation = Conversation("cline", name, _forked_from(about))
        original = _original(path.parent) or name
    else:
        lead = fields.name(origin.get("parentThreadId")) or name.partition("__")[0]
        conversation = Conversation("cline", name, lead if lead != name else path.parent.name, is_subagent=True)
        original = name
    first = Record(conversation, [], "", fields.moment(about.get("started_at")), cwd=fields.text(about.get("cwd")))
    first.is_scripted = about.get("interactive") is False or origin.get("mode") == "automation"
    reader = MessageReader(unread, is_subagent=conversation.is_subagent, is_older=False)
    is_in_chat = _is_chat(about) or _is_chat(origin)
    for record in _records(fields.items(log.get("messages")), first, reader, original):
        if is_in_chat:
            record.events = [
                Said("other", e.text) if isinstance(e, Said) and e.role == "owner" else e for e in record.events
            ]
        yield record


def _task(document: object, path: Path, unread: Counter[str]) -> Iterator[Record]:
    """Its folder is named by the time of its start."""
    name = path.parent.name if path.name == _TASK_FILE else path.stem
    first = Record(Conversation("cline", name), [], "", fields.moment(name))
    return _records(fields.items(document), first, MessageReader(unread, is_subagent=False, is_older=True), name)


def _records(items: list[object], first: Record, reader: MessageReader, original: str) -> Iterator[Record]:
    """`first` has what is known before any message. `original` is the session itself, unless that is a fork."""
    messages = list(map(fields.table, items))
    cwd, epoch, met = first.cwd, 0, Counter[str]()
    time = first.time or next(filter(None, (fields.moment(each.get("ts")) for each in messages)), None)
    for message in messages:
        for block in fields.blocks(message.get("content")):
            folder, noted = older.surroundings_in(fields.text(block.get("text")))
            cwd, time = folder or cwd, noted or time
        ref, stamp = fields.name(message.get("id")), fields.moment(message.get("ts"))
        # A fork's copies keep both. A place would not do: a long history loses its start or its middle.
        mark = ref or fields.digest(repr(fields.blocks(message.get("content"))[:1]))
        met[mark] += 1
        key = f"{ref} {stamp}" if ref and stamp else f"{original} {mark} {met[mark]}"
        time = stamp or time
        epoch += fields.table(message.get("metadata")).get("kind") == "compaction_summary"
        if events := reader.events(message, key):
            yield replace(first, events=events, key=key, time=time, ref=ref or None, cwd=cwd, epoch=epoch)


def _manifest(folder: Path) -> Json:
    return object_in(folder / f"{folder.name}.json")


def _forked_from(manifest: Json) -> str:
    return fields.name(fields.table(fields.table(manifest.get("metadata")).get("fork")).get("forkedFromSessionId"))


def _original(folder: Path) -> str:
    """The first session in a line of forks."""
    line: list[str] = []
    while (parent := _forked_from(_manifest(folder))) and parent not in line:
        line.append(parent)
        folder = folder.parent / os.path.basename(parent)
    return line[-1] if line else ""


def _is_chat(described: Json) -> bool:
    return bool(_CHATS.search(fields.text(described.get("source"))))


def _is_from_outside(prompt: str, session: str) -> bool:
    return _is_chat(_manifest(Path(log_folder(), os.path.basename(session))))


def _report(result: Returned) -> Iterator[Reported]:
    yield Reported(fields.text(fields.embedded_json(result.text).get("text")))


def _question(arguments: Values) -> Iterator[Question]:
    options = fields.texts(arguments.get("options")) or None
    yield Question("", fields.text(arguments.get("question")), options, takes_several=False, is_secret=False)


logs = Logs(
    files={"cline-session": json_document(_is_session, _session), "cline-task": json_document(_is_task, _task)},
    tools={
        "spawn_agent": ToolText(reports=_report),
        "ask_question": ToolText(
            questions=_question, answers=lambda result: [Answer("", fields.texts(result.text), [])]
        ),
    },
    submitted=submitted,
    is_from_outside=_is_from_outside,
)
