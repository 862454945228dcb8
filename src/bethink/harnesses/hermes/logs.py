"""Hermes' `state.db`, and what `hermes sessions export` prints: a line for each session."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from bethink.config import MEGABYTE
from bethink.harnesses.hermes.copies import Message
from bethink.harnesses.hermes.home import owners_in
from bethink.harnesses.hermes.messages import HermesSession, marks_of
from bethink.harnesses.hermes.prompts import events_of_prompt
from bethink.harnesses.logs import Logs, ToolText, Values, fields
from bethink.harnesses.logs.databases import Listed, Tables, database_format
from bethink.harnesses.logs.events import Answer, LineFormat, Question, Record, Reported, Returned
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.sqlite import Database
from bethink.harnesses.logs.streams import as_text, open_bytes

_OF_SESSION = "id source user_id chat_type display_name model_config parent_session_id started_at cwd git_branch title"
_OF_MESSAGE = """id role content tool_call_id tool_calls tool_name timestamp observed active compacted api_content
    display_kind"""
_LONGEST_PARENT = 64 * MEGABYTE


class _State(Tables):
    @staticmethod
    def recognises(database: Database) -> bool:
        has_sessions = {"id", "source", "started_at"} <= database.columns("sessions")
        return has_sessions and {"id", "session_id", "role", "content", "tool_calls"} <= database.columns("messages")

    def sessions(self) -> Iterator[Listed]:
        """No row's text is changed in place, and no id is used twice."""
        counted = self._database.rows("SELECT session_id, count(*), max(id) FROM messages GROUP BY session_id")
        sizes = {session: size for session, *size in counted}
        columns = self._database.selection("sessions", ["id", "parent_session_id", "title", "cwd"])
        for session, parent, *shown in self._database.rows(f"SELECT {columns} FROM sessions ORDER BY started_at"):
            if session in sizes:
                yield Listed(fields.name(session), (sizes[session], parent, shown), fields.name(parent))

    def records(self, session: Listed) -> Iterator[Record]:
        database = self._database
        columns = database.selection("sessions", _OF_SESSION.split())
        children = "SELECT 1 FROM sessions WHERE parent_session_id = ? LIMIT 1"
        has_children = "parent_session_id" in database.columns("sessions") and database.rows(children, session.name)
        for row in database.named_rows(f"SELECT {columns} FROM sessions WHERE id = ?", session.name):
            owners = owners_in(str(database.path.parent)) if row["user_id"] else []
            its = HermesSession(row, owners, bool(has_children), self._unread)
            parents = self._messages(session.parent) if its.branched_from else []
            yield from its.records(self._messages(session.name), marks_of(parents))

    def _messages(self, session: str) -> list[Json]:
        columns = self._database.selection("messages", _OF_MESSAGE.split())
        rows = self._database.named_rows(f"SELECT {columns} FROM messages WHERE session_id = ? ORDER BY id", session)
        return [row if self._fits(fields.text(row["content"])) else row | {"content": ""} for row in rows]


class _Export(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        return {"id", "source", "started_at"} <= line.keys() and isinstance(line.get("messages"), list)

    def parse(self, line: Json) -> None:
        fields.count_unknown(self._unread, "record", line.get("type"))

    def records(self, line: Json) -> list[Record]:
        if not self.recognises(line):
            return super().records(line)
        records: list[Record] = []
        earlier: list[Message] = []
        for row, messages in _segments(line):
            session = HermesSession(row, [], False, self._unread)
            if session.conversation.name:
                parents = earlier or (self._marks.get(session.branched_from, []) if session.branched_from else [])
                records += session.records(messages, parents)
            else:
                self._unread["session without an id"] += 1
            earlier = marks_of(messages) if row is not line else []
        return records

    @cached_property
    def _marks(self) -> dict[str, list[Message]]:
        """Of every session in the file, since a branch may stand before its parent."""
        with open_bytes(self._path) as stream:
            lines = (fields.embedded_json(as_text(raw)) for raw in iter(lambda: stream.readline(_LONGEST_PARENT), b""))
            return {fields.name(row.get("id")): marks_of(its) for line in lines for row, its in _segments(line)}


def _segments(line: Json) -> Iterator[tuple[Json, list[Json]]]:
    """Each with its messages. A session that went on under new ids after compactions has a segment for each id."""
    for row in map(fields.table, fields.items(line.get("segments")) or [line]):
        yield row, list(map(fields.table, fields.items(row.get("messages"))))


def _plan(arguments: Values) -> str:
    """Without the steps' progress, so that the plan is stored once."""
    steps = (fields.text(fields.table(step).get("content")) for step in fields.items(arguments.get("todos")))
    return "\n".join(f"- {step}" for step in steps if step)


def _reports(result: Returned) -> Iterator[Reported]:
    for each in fields.items(result.details.get("results")):
        yield Reported(fields.text(fields.table(each).get("summary")))


def _question(arguments: Values) -> list[Question]:
    text, choices = fields.text(arguments.get("question")), fields.items(arguments.get("choices"))
    options = fields.texts(choices)
    return [Question(text.strip(), text, options if len(options) == len(choices) else None, False, False)]


def _answer(result: Returned) -> list[Answer]:
    """Where nobody answers, Hermes does so itself."""
    given = fields.texts(result.details.get("user_response"))
    is_unanswered = any(each.startswith(("[", "The user did not provide a response")) for each in given)
    return [] if is_unanswered else [Answer(fields.text(result.details.get("question")), given, [])]


logs = Logs(
    _Export,
    {"hermes-database": database_format(_State)},
    {
        "todo": ToolText(plan=_plan),
        "delegate_task": ToolText(reports=_reports),
        "clarify": ToolText(questions=_question, answers=_answer),
    },
    submitted=events_of_prompt,
)
