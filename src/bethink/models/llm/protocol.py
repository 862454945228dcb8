"""What a replacement for the language model has to offer."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, Protocol, TypedDict

# The built-in models end an answer with this when it reached `max_tokens`.
CUT_OFF = "…"


class Message(TypedDict):
    role: Literal["system", "user"]
    content: str


class LLM(Protocol):
    """A chat model.

    If it has a method `context_tokens()`, the prompt is fitted to the smaller of that and the configured context.
    """

    @property
    def is_remote(self) -> bool:
        """Whether text leaves this machine. If so, neither method is ever given anything secret."""

    def count_tokens(self, messages: Sequence[Message]) -> int:
        """The length of the prompt, with what the chat template adds."""

    def generate(
        self, messages: Sequence[Message], *, max_tokens: int, temperature: float, top_p: float, seed: int
    ) -> Iterable[str]:
        """The reply, piece by piece."""
