"""OpenCode's database. 2.x copies the sessions of 1.x into tables of its own, and may leave the old ones."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from bethink.harnesses.logs import fields
from bethink.harnesses.logs.databases import Listed, Tables
from bethink.harnesses.logs.events import Record
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.sqlite import Database
from bethink.harnesses.opencode.messages import SessionReader, created

# Each version's table of sessions, and the tables of what was said in them. The newer has the last word.
_LAYOUTS = {"session": ("message", "part"), "session_v2": ("session_message",)}
_SESSION_COLUMNS = ("id", "parent_id", "fork_session_id", "directory", "title", "permission", "time_created")


def _holds_messages(database: Database, table: str) -> bool:
    return {"session_id", "data"} <= database.columns(table)


def _layouts_in(database: Database) -> list[str]:
    return [
        sessions
        for sessions, tables in _LAYOUTS.items()
        if {"id", "directory"} <= database.columns(sessions) and all(_holds_messages(database, each) for each in tables)
    ]


class OpenCodeTables(Tables):
    @staticmethod
    def recognises(database: Database) -> bool:
        return bool(_layouts_in(database))

    def sessions(self) -> Iterator[Listed]:
        changes = defaultdict(list)
        for table in ("message", "part", "session_message", "session_part"):
            if _holds_messages(self._database, table):
                time = "time_updated" if "time_updated" in self._database.columns(table) else "length(data)"
                for session, *change in self._database.rows(
                    f"SELECT session_id, count(*), total({time}) FROM {table} GROUP BY 1"
                ):
                    changes[fields.name(session)].append(change)
        rows = {fields.name(row["id"]): row for row in self._session_rows()}
        for name, row in sorted(rows.items(), key=lambda each: fields.moment(each[1]["time_created"]) or 0):
            if name:
                yield Listed(name, (row, changes[name]), fields.name(row["parent_id"]))

    def records(self, session: Listed) -> Iterator[Record]:
        layouts = _layouts_in(self._database)
        messages = self._of_1(session.name) if "session" in layouts else []
        if "session_v2" in layouts or (not messages and _holds_messages(self._database, "session_message")):
            # The copies have lost their attachments, so the originals count.
            originals = set(map(created, messages))
            messages += [each for each in self._of_2(session.name) if created(each) not in originals]
            messages = sorted(messages, key=lambda each: created(each) or 0) if originals else messages
        for row in self._session_rows("WHERE id = ?", session.name)[-1:]:
            info = row | {"parentID": row["parent_id"], "fork": {"sessionID": row["fork_session_id"]}}
            with suppress(ValueError, RecursionError):
                info["permission"] = json.loads(fields.text(row["permission"]))
            yield from SessionReader(info, self._unread).records(messages)

    def _session_rows(self, condition: str = "", *values: str) -> list[Json]:
        return [
            row
            for table in _layouts_in(self._database)
            for row in self._select(table, _SESSION_COLUMNS, condition, *values)
        ]

    def _of_1(self, session: str) -> list[Json]:
        messages = self._rows_of(session, "message", ("id", "time_created"), "time_created, id")
        parts = defaultdict(list)
        for row, data in self._rows_of(session, "part", ("id", "message_id"), "id"):
            parts[row["message_id"]].append(data)
        return [{"info": _described(row, data), "parts": parts[row["id"]]} for row, data in messages]

    def _of_2(self, session: str) -> list[Json]:
        """The parts of a message that is being written have rows of their own."""
        messages = self._rows_of(session, "session_message", ("id", "type", "seq", "time_created"), "seq, time_created")
        parts: defaultdict[object, list[Json]] = defaultdict(list)
        if _holds_messages(self._database, "session_part"):
            for row, data in self._rows_of(session, "session_part", ("message_id", "ordinal"), "ordinal"):
                parts[row["message_id"]].append(data | {"isOpen": True})
        return [
            _described(row, data) | {"type": row["type"], "content": parts[row["id"]] or data.get("content")}
            for row, data in messages
        ]

    def _rows_of(self, session: str, table: str, columns: tuple[str, ...], order: str) -> list[tuple[Json, Json]]:
        rows = self._select(table, (*columns, "data"), f"WHERE session_id = ? ORDER BY {order}", session)
        return [(row, data) for row in rows if (data := self._object(row.pop("data")))]

    def _select(self, table: str, columns: tuple[str, ...], rest: str, *values: str) -> list[Json]:
        return self._database.named_rows(
            f"SELECT {self._database.selection(table, columns)} FROM {table} {rest}", *values
        )


def _described(row: Json, data: Json) -> Json:
    return data | {"id": row["id"], "time": {"created": row["time_created"]} | fields.table(data.get("time"))}
