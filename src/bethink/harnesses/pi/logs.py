"""pi's sessions."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from bethink.harnesses.logs import Logs, fields
from bethink.harnesses.logs.attached import prompt_with_files
from bethink.harnesses.logs.entry_tree import EntryTree
from bethink.harnesses.logs.events import Called, ContextAdded, Event, Record, Returned, Said
from bethink.harnesses.logs.fields import Json
from bethink.harnesses.logs.markup import inside, prompt_events

_TIME_IN_NAME = re.compile(r"^\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-\d{3}Z_")
_FOLDER_NAME = re.compile(r"--.*--")
_OWN_MARKS = re.compile(r'"preamble": ?"[^"]{0,200} inside pi\b|"customType": ?"(?:pi\.|bethink")')


class Pi(EntryTree):
    harness = "pi"

    @staticmethod
    def claims(path: Path, opening: str) -> bool:
        return bool(
            _TIME_IN_NAME.match(path.name) or _FOLDER_NAME.fullmatch(path.parent.name) or _OWN_MARKS.search(opening)
        )

    def parse(self, line: Json) -> Record | None:
        if line.get("type") == "session_info" and (title := fields.text(line.get("name"))):
            record = self._record(line, {}, [])
            return replace(record, conversation=replace(record.conversation, title=title))
        return super().parse(line)

    def _session_in(self, file_stem: str) -> str:
        return _TIME_IN_NAME.sub("", file_stem)

    def _prompt(self, message: Json, text: str) -> list[Event]:
        # Format 1 took the pasted files for the owner's words too.
        whole = next((each.text for each in prompt_events(text) if isinstance(each, Said)), "")
        return [replace(each, known_as=whole) if isinstance(each, Said) else each for each in prompt_with_files(text)]

    def _owners_command(self, message: Json) -> list[Event]:
        if message.get("excludeFromContext") is True:
            return []
        return [*super()._owners_command(message), ContextAdded(fields.text(message.get("output")))]

    def _result(self, message: Json, result: Returned) -> list[Event]:
        """A script, or an extension's tool, may have called other tools."""
        if not (nested := fields.table(message.get("nestedCalls"))):
            return [result]
        events: list[Event] = []
        calls = list(map(fields.table, fields.items(nested.get("calls"))))
        for call in calls:
            tool, call_id = fields.text(call.get("name")), fields.name(call.get("id"))
            events.append(Called(tool, fields.table(call.get("arguments")), call_id))
            events.append(Returned(call_id, "", call.get("status") == "error"))
        is_whole = nested.get("complete") is True and all("arguments" in call for call in calls)
        return [
            *events,
            ContextAdded(result.text, outside="" if is_whole else "made calls that its log leaves out"),
            result,
        ]


def _submitted(prompt: str) -> list[Event]:
    """The extension reports a command that the owner typed after `!` as a prompt."""
    if prompt.startswith("<bash-input>"):
        return [Called("bash", {"command": inside(prompt, "bash-input")}, indexed=False)]
    return prompt_with_files(prompt)


logs = Logs(Pi, submitted=_submitted)
