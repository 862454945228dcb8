"""What ask returns and streams."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from bethink.api.codec import Result
from bethink.api.render import origin
from bethink.api.types.recall import Hit, Provenance
from bethink.core.trust import Labels, strictest

# Written by a language model; quoted from the passages; or "I don't know".
AnswerMethod = Literal["model", "quotes", "none"]


@dataclass(frozen=True)
class Mention(Result):
    """One use of a marker."""

    at: int  # the marker's offset in the answer's text, in characters
    quote: str  # the sentence of the passage that best matches the claim there, as it is written


@dataclass(frozen=True)
class Citation(Result):
    number: int  # the passage's place among the answer's, from 1
    passage: Hit
    mentions: tuple[Mention, ...]
    _keys = "marker number id=passage.id source quote mentions *passage.labels provenance"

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

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], passages: tuple[Hit, ...]) -> Citation:  # type: ignore[override]
        """Its passage is written once, among those of the answer."""
        return cls(data["number"], passages[data["number"] - 1], tuple(map(Mention.from_dict, data["mentions"])))


@dataclass(frozen=True)
class Answer(Result):
    question: str
    method: AnswerMethod
    text: str
    citations: tuple[Citation, ...] = ()  # by number
    passages: tuple[Hit, ...] = ()  # all that the text was made from, cited or not
    gaps: tuple[str, ...] = ()
    _keys = "question method text citations *labels passages gaps"

    @property
    def labels(self) -> Labels:
        return _labels_of(self.passages)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Answer:
        answer = super().from_dict({**data, "citations": ()})
        return replace(answer, citations=tuple(Citation.from_dict(each, answer.passages) for each in data["citations"]))


@dataclass(frozen=True)
class AnswerStarted(Result):
    """The first event: what the text will be made from, and so its labels."""

    method: AnswerMethod
    passages: tuple[Hit, ...]
    _event = "started"
    _keys = "method *labels passages"

    @property
    def labels(self) -> Labels:
        return _labels_of(self.passages)


@dataclass(frozen=True)
class AnswerText(Result):
    """The next piece. Joined, the pieces are exactly the answer's text, and no marker is split between two."""

    text: str
    _event = "text"


@dataclass(frozen=True)
class AnswerFinished(Result):
    answer: Answer
    _event = "finished"


AnswerEvent: TypeAlias = AnswerStarted | AnswerText | AnswerFinished


def _labels_of(passages: tuple[Hit, ...]) -> Labels:
    return strictest((hit.labels for hit in passages), at_least=Labels())
