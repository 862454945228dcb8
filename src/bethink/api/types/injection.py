"""What `Session.inject` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from bethink.api.codec import Result
from bethink.api.types.recall import Handle, Hit

# The first two stand for notes and documents. The last three say why there is nothing.
Stage = Literal["hybrid", "keyword", "temporal-fallback", "transcript-fallback", "none", "disabled", "timeout"]


@dataclass(frozen=True)
class Injection(Result):
    engine: Stage = "none"
    text: str = ""  # to go before the prompt
    results: tuple[Hit, ...] = ()  # one for each of its lines
    handles: tuple[Handle, ...] = ()  # for an untrusted hit, whose text is not given
    _keys = "inject=text memoryCount=_count engine results handles?"

    @property
    def _count(self) -> int:
        return len(self.results)
