"""What a replacement for the embedder or the reranker has to offer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Reading(NamedTuple):
    """What a model makes of one text, as a whole and word by word."""

    vector: NDArray[np.float32]
    words: tuple[str, ...]  # each once, without function words
    states: NDArray[np.float32]  # a unit row for each word


def is_remote(model: object) -> bool:
    """Whether what a model is given may leave this machine. One that does not say is taken to be elsewhere."""
    return bool(getattr(model, "is_remote", True))


class Embedder(Protocol):
    """Turns text into vectors whose cosine says how close two texts are in meaning.

    It is given secret text only if it has `is_remote = False`.

    Ranking also uses these, if they are there:
    - `familiarity(text)`, from 0 to 1: how much of a text is in a language that the model knows;
    - `cosine_scale()`, a pair: a question's usual cosine with an unrelated passage, and with its answer;
    - `read_passages(texts)` and `read_query(text)`: a `Reading` of each text, to compare turns word by word.
    """

    @property
    def fingerprint(self) -> str:
        """Changes whenever the vectors would. Reading it loads nothing and needs no network."""

    def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row for each text, which does not depend on the other texts."""

    def embed_query(self, text: str) -> NDArray[np.float32]:
        """The vector of a question."""


class Reranker(Protocol):
    """Reads a question together with each passage. It is given secret text only if it has `is_remote = False`."""

    def score(self, query: str, texts: Sequence[str]) -> NDArray[np.float32]:
        """A score for each text; the higher, the better it answers the question."""
