"""What the calls for apps return: `add_messages`, `context`, and those on added texts."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from bethink.api.codec import Result
from bethink.api.render import one_line
from bethink.api.types.recall import Hit
from bethink.core.trust import Labels


@dataclass(frozen=True)
class MessagesAdded(Result):
    """The counts are of messages. One that holds nothing to keep, such as a system prompt, is in neither."""

    added: int
    repeated: int  # given before, or forgotten
    labels: Labels  # the session's, with what these messages show
    _keys = "... *labels"

    @property
    def text(self) -> str:
        return (
            f"{self.added:,} added, {self.repeated:,} repeated." + " The session is untrusted." * self.labels.untrusted
        )


@dataclass(frozen=True)
class TurnContext(Result):
    """What a model is to be given before a turn. None of it is untrusted."""

    identity: str = ""
    briefing: str = ""
    recalled: str = ""
    results: tuple[Hit, ...] = ()  # one for each recalled line
    labels: Labels = Labels()
    _keys = "text ... *labels"

    @property
    def text(self) -> str:
        """All three parts, for the system prompt. It is empty while there is nothing to tell."""
        return "\n".join(filter(None, (self.identity, self.briefing, self.recalled)))


@dataclass(frozen=True)
class AddedText(Result):
    """A document that has no file."""

    name: str
    content: str
    metadata: dict[str, Any]
    labels: Labels
    added_at: datetime
    _keys = "... path *labels"

    @property
    def path(self) -> str:
        """As its hits cite it."""
        return f"text://{self.name}"

    @property
    def text(self) -> str:
        """One line about it."""
        labels = f"{self.labels.sensitivity}{', untrusted' * self.labels.untrusted}"
        return f"{one_line(self.path)}: {len(self.content):,} characters, {labels}"
