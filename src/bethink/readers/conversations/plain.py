"""The plain format: a turn a line, for any program that wants its conversations remembered."""

from __future__ import annotations

import re

from bethink.core.errors import InvalidRequestError
from bethink.core.roles import ROLES
from bethink.core.trust import UNLABELLED, Labels, Sensitivity
from bethink.harnesses.logs import fields
from bethink.harnesses.logs.events import Called, Conversation, Event, LineFormat, Record, Said
from bethink.harnesses.logs.fields import Json

HARNESS = "plain"

# "WebFetch URL", "web_search words", "fetch(URL)" and "bash: ls" name a tool. Anything else is a command line.
_TOOL = re.compile(r"([A-Z][\w.-]*|[a-z]+_[\w.-]+|[\w.-]+(?=[(:]))(?:\((.*)\)$|[(:]|\s|$)\s*(.*)", re.DOTALL)
_MOST_REMEMBERED = 500


class Plain(LineFormat):
    @staticmethod
    def recognises(line: Json) -> bool:
        return all(key in line for key in ("session", "role", "text"))

    def parse(self, line: Json) -> Record | None:
        session, text = fields.name(line.get("session")), line.get("text")
        if not session or not isinstance(text, str):
            self._unread["line without a session or a text"] += 1
            return None
        role, speaker = fields.text(line.get("role")).strip().lower(), fields.name(line.get("speaker")).strip()
        event = self._event(role, text, speaker or None)
        if event is None:
            return None
        time = fields.moment(line.get("time"))
        if time is None:
            self._unread["time that is missing or not ISO 8601"] += 1
        ref = fields.name(line.get("id")) or None
        # A number enters the key as a count, whatever it means, so that stored turns keep their ids.
        mark = fields.counted_seconds(line["time"]) if fields.is_count(line.get("time")) else time
        key = fields.digest(session, str(mark), role, speaker, ref or self._repeat(mark, session, role, speaker, text))
        project = fields.name(line.get("project"))
        return Record(Conversation(HARNESS, session), [event], key, time, ref, project, labels=self._labels(line))

    def _event(self, role: str, text: str, speaker: str | None) -> Event | None:
        if role in ("owner", "user"):
            return Said("owner", text, speaker)
        if role == "call":
            return _call(text)
        if role in ROLES:
            return Said(role, text, speaker)
        fields.count_unknown(self._unread, "role", role)
        return None

    def _repeat(self, time: float | None, *said: str) -> str:
        """How often this was said before at the same time. Turns without ids differ by nothing else."""
        if self._state.get("time", -1) != time or len(self._state["said"]) > _MOST_REMEMBERED:
            self._state.update(time=time, said={})
        counts, key = self._state["said"], fields.digest(*said)
        counts[key] = counts.get(key, 0) + 1
        return f"#{counts[key]}"

    def _labels(self, line: Json) -> Labels:
        """A label that cannot be read counts as the strictest."""
        untrusted = line.get("untrusted") not in (None, False, "", "false")
        if line.get("class") in (None, ""):
            return Labels(UNLABELLED.sensitivity, untrusted)
        try:
            return Labels(Sensitivity.parse(fields.text(line["class"])), untrusted)
        except InvalidRequestError:
            self._unread["unknown class, taken as secret"] += 1
            return Labels(Sensitivity.SECRET, untrusted)


def _call(text: str) -> Called:
    named = _TOOL.match(text.strip())
    if not named:
        return Called("shell", {"command": text}, wording=text)
    rest = named[2] or named[3]
    address = {"url": rest} if re.fullmatch(r"https?://\S+", rest) else {}
    return Called(named[1], fields.embedded_json(rest) or {"command": rest, "path": rest, **address}, wording=text)
