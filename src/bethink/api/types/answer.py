"""What ask returns and streams. `to_dict` gives the JSON of every surface, and `from_dict` reads it back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from bethink.api.render import origin
from bethink.api.types.recall import Hit, Provenance
from bethink.trust import Labels, strictest

# Written by a language model; quoted from the passages; or "I don't know".
AnswerMethod = Literal["model", "quotes", "none"]


@dataclass(frozen=True)
class Mention:
    """One use of a marker."""

    at: int  # the marker's offset in the answer's text, in characters
    quote: str  # the sentence of the passage that best matches the claim there, as it is written


@dataclass(frozen=True)
class Citation:
    number: int  # the passage's place among the answer's, from 1
    passage: Hit
    mentions: tuple[Mention, ...]

    @property
    def marker(self) -> str:
        return f"[{self.number}]"

    @property
    def source(self) -> str:
        """File and lines, file and page, or session and time."""
        return origin(self.passage)

    @property
    def quote(self) -> str:
        return self.mentions[0].quote

    @property
    def quotes(self) -> list[str]:
        return list(dict.fromkeys(mention.quote for mention in self.mentions))

    @property
    def provenance(self) -> Provenance:
        return self.passage.provenance

    def to_dict(self) -> dict[str, Any]:
        return {
            "marker": self.marker,
            "number": self.number,
            "id": self.passage.id,
            "source": self.source,
            "quote": self.quote,
            "mentions": [dict(vars(mention)) for mention in self.mentions],
            **self.passage.labels.to_dict(),
            "provenance": self.provenance.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], passages: tuple[Hit, ...]) -> Citation:
        mentions = tuple(Mention(each["at"], each["quote"]) for each in data["mentions"])
        return cls(data["number"], passages[data["number"] - 1], mentions)


@dataclass(frozen=True)
class Answer:
    question: str
    method: AnswerMethod
    text: str
    citations: tuple[Citation, ...] = ()  # by number
    passages: tuple[Hit, ...] = ()  # all that the text was made from, cited or not
    gaps: tuple[str, ...] = ()

    @property
    def labels(self) -> Labels:
        return _labels_of(self.passages)

    def to_dict(self) -> dict[str, Any]:
        return {
            "question": self.question,
            "method": self.method,
            "text": self.text,
            "citations": [citation.to_dict() for citation in self.citations],
            **self.labels.to_dict(),
            "passages": [hit.to_dict() for hit in self.passages],
            "gaps": list(self.gaps),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Answer:
        passages = tuple(map(Hit.from_dict, data["passages"]))
        citations = tuple(Citation.from_dict(each, passages) for each in data["citations"])
        return cls(data["question"], data["method"], data["text"], citations, passages, tuple(data["gaps"]))


@dataclass(frozen=True)
class AnswerStarted:
    """The first event: what the text will be made from, and so its labels."""

    method: AnswerMethod
    passages: tuple[Hit, ...]

    @property
    def labels(self) -> Labels:
        return _labels_of(self.passages)

    def to_dict(self) -> dict[str, Any]:
        passages = [hit.to_dict() for hit in self.passages]
        return {"event": "started", "method": self.method, **self.labels.to_dict(), "passages": passages}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> AnswerStarted:
        return cls(data["method"], tuple(map(Hit.from_dict, data["passages"])))


@dataclass(frozen=True)
class AnswerText:
    """The next piece. Joined, the pieces are exactly the answer's text, and no marker is split between two."""

    text: str

    def to_dict(self) -> dict[str, Any]:
        return {"event": "text", "text": self.text}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> AnswerText:
        return cls(data["text"])


@dataclass(frozen=True)
class AnswerFinished:
    answer: Answer

    def to_dict(self) -> dict[str, Any]:
        return {"event": "finished", "answer": self.answer.to_dict()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> AnswerFinished:
        return cls(Answer.from_dict(data["answer"]))


AnswerEvent: TypeAlias = AnswerStarted | AnswerText | AnswerFinished
_EVENTS: dict[str, type[AnswerEvent]] = {"started": AnswerStarted, "text": AnswerText, "finished": AnswerFinished}


def event_from_dict(data: Mapping[str, Any]) -> AnswerEvent:
    return _EVENTS[data["event"]].from_dict(data)


def _labels_of(passages: tuple[Hit, ...]) -> Labels:
    return strictest((hit.labels for hit in passages), at_least=Labels())
