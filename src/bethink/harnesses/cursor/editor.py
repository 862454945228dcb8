"""The editor's `state.vscdb`. A chat is a "composer", whose row lists its messages, the "bubbles", in order."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from dataclasses import replace

from bethink.core.addresses import source_at
from bethink.harnesses.cursor.turns import call_of, events_of_prompt, key_of, reply_in
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.databases import Listed, Tables
from bethink.harnesses.logs.events import Called, ContextAdded, Conversation, Event, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import as_brief
from bethink.harnesses.logs.sqlite import Database

_OWNER, _AGENT = 1, 2
_COMPOSER = "composerData:"
_WITH_PREFIX = "FROM cursorDiskKV WHERE key > ?1 || ':' AND key < ?1 || ';'"
_LATEST_MEASURED = 20
_FROM_THE_WEB = ("webReferences", "docsReferences", "aiWebSearchResults", "externalLinks", "webCitations")


class Editor(Tables):
    @staticmethod
    def recognises(database: Database) -> bool:
        return {"key", "value"} <= database.columns("cursorDiskKV")

    def sessions(self) -> Iterator[Listed]:
        """A row that is saved again gets a new rowid. In case one is updated instead, the latest chats are measured."""
        rows, stamps = self._database.rows, {}
        for key, saved in rows(f"SELECT key, rowid {_WITH_PREFIX} ORDER BY rowid", _COMPOSER[:-1]):
            name = fields.text(key).removeprefix(_COMPOSER)
            ((count, latest),) = rows(f"SELECT count(*), max(rowid) {_WITH_PREFIX}", f"bubbleId:{name}")
            stamps[name] = [latest or saved, count, saved]
        for name in sorted(stamps, key=stamps.__getitem__)[-_LATEST_MEASURED:]:
            stamps[name] += rows(f"SELECT sum(length(value)) {_WITH_PREFIX}", f"bubbleId:{name}")
            stamps[name] += rows("SELECT length(value) FROM cursorDiskKV WHERE key = ?", _COMPOSER + name)
        return (Listed(name, stamp) for name, stamp in stamps.items())

    def records(self, session: Listed) -> Iterator[Record]:
        composer = self._value(_COMPOSER + session.name)
        composer = self._header(session.name) | composer
        parent = fields.name(fields.table(composer.get("subagentInfo")).get("parentComposerId"))
        conversation = Conversation("cursor", session.name, parent, bool(parent), fields.text(composer.get("name")))
        bubbles, counts = self._bubbles(session.name, composer), dict[str, int]()
        is_streaming = composer.get("status") == "generating" or bool(composer.get("generatingBubbleIds"))
        time, cwd = fields.moment(composer.get("createdAt")), _folder_of(composer, bubbles)
        for bubble in bubbles:
            time, ref = _time_of(bubble) or time, fields.name(bubble.get("bubbleId")) or None
            call_id = ""
            for event in self._events(bubble, bool(parent), is_streaming and bubble is bubbles[-1]):
                key = call_id if isinstance(event, Returned) else key_of(session.name, event, counts)
                if isinstance(event, Called | Returned):
                    event, call_id = replace(event, call_id=key), key
                yield Record(conversation, [event], key, time, ref, cwd)

    def _bubbles(self, name: str, composer: Json) -> list[Json]:
        headers = map(fields.table, fields.items(composer.get("fullConversationHeadersOnly")))
        apart = [self._value(f"bubbleId:{name}:{fields.name(header.get('bubbleId'))}") for header in headers]
        # Older versions keep the bubbles in the composer's own row.
        return list(filter(None, apart or map(fields.table, fields.items(composer.get("conversation")))))

    def _events(self, bubble: Json, is_subagent: bool, is_unfinished: bool) -> Iterator[Event]:
        kind, text = bubble.get("type"), fields.text(bubble.get("text"))
        if kind == _OWNER:
            events = events_of_prompt(text)
            if bubble.get("isSimulatedMsg"):
                events = [ContextAdded(each.text) if isinstance(each, Said) else each for each in events]
            yield from as_brief(events) if is_subagent else events
        elif kind != _AGENT:
            fields.count_unknown(self._unread, "message", kind)
        yield from _attached(bubble)
        if kind == _AGENT:
            yield from [] if is_unfinished else reply_in(text)
            yield from _tool_events(fields.table(bubble.get("toolFormerData")), is_unfinished)

    def _value(self, key: str) -> Json:
        rows = self._database.rows("SELECT value FROM cursorDiskKV WHERE key = ?", key)
        return self._object(rows[0][0]) if rows else {}

    def _header(self, name: str) -> Json:
        if not {"composerId", "value"} <= self._database.columns("composerHeaders"):
            return {}
        rows = self._database.rows("SELECT value FROM composerHeaders WHERE composerId = ?", name)
        return self._object(rows[0][0]) if rows else {}


def _time_of(bubble: Json) -> float | None:
    timing = fields.table(bubble.get("timingInfo"))
    return fields.moment(bubble.get("createdAt")) or fields.moment(timing.get("clientRpcSendTime"))


def _path_in(holder: object) -> str:
    uri = fields.table(fields.table(holder).get("uri"))
    return fields.text(uri.get("fsPath") or uri.get("path"))


def _selected(bubble: Json) -> list[str]:
    context = fields.table(bubble.get("context"))
    chosen = (each for key in ("fileSelections", "selections") for each in fields.items(context.get(key)))
    return list(filter(None, map(_path_in, chosen)))


def _relative(bubble: Json) -> list[str]:
    keys = ("attachedFileCodeChunksMetadataOnly", "attachedCodeChunks")
    chunks = (fields.table(each) for key in keys for each in fields.items(bubble.get(key)))
    return [path for chunk in chunks if (path := fields.text(chunk.get("relativeWorkspacePath")))]


def _folder_of(composer: Json, bubbles: list[Json]) -> str:
    """Older versions do not say. A file that is named both in full and within the project shows it."""
    if folder := _path_in(composer.get("workspaceIdentifier")):
        return folder
    for bubble in bubbles:
        for full in (_selected(bubble) + _selected(composer))[:50]:
            for path in _relative(bubble)[:50]:
                if not os.path.isabs(path) and full.replace("\\", "/").endswith("/" + path.replace("\\", "/")):
                    return full[: -len(path) - 1]
    return ""


def _attached(bubble: Json) -> Iterator[ContextAdded]:
    context = fields.table(bubble.get("context"))
    pages = [each for holder in (bubble, context) for key in _FROM_THE_WEB for each in fields.items(holder.get(key))]
    pages += fields.items(context.get("selectedDocs"))
    sources = tuple(source_at(fields.text(fields.table(each).get("url"))) for each in pages)
    paths = (*_selected(bubble), *_relative(bubble), *fields.texts(bubble.get("attachedFolders")))
    if paths or pages:
        yield ContextAdded("", paths, "was given a web page" if pages else "", sources)


def _tool_events(tool: Json, is_last: bool) -> Iterator[Event]:
    name, status = fields.text(tool.get("name")), tool.get("status")
    arguments = fields.arguments(tool.get("params") or {}) | fields.arguments(tool.get("rawArgs") or {})
    if not (name or arguments):
        return
    if (served := fields.table(next(iter(fields.items(arguments.get("tools"))), None))).get("serverName"):
        given = fields.arguments(served.get("parameters"))
        name, arguments = "CallMcpTool", {"server": served["serverName"], "toolName": served.get("name")}
        arguments["arguments"] = given
    has_ended = status in ("completed", "error", "cancelled")
    # Its arguments may still be coming in.
    yield replace(call_of(name, arguments), indexed=has_ended or not is_last)
    if has_ended:
        result, error = fields.arguments(tool.get("result")), fields.arguments(tool.get("error"))
        failed = status != "completed" or bool(result.get("exitCode") or result.get("rejected"))
        texts = (result.get("output"), error.get("clientVisibleErrorMessage") or error.get("input"))
        whole = json.dumps(result, ensure_ascii=False) if result and not failed and "output" not in result else ""
        yield Returned("", "\n".join(filter(None, map(fields.text, texts))) or whole, failed)
