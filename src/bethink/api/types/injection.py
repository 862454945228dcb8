"""What `Session.inject` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from bethink.api.types.recall import Handle, Hit

# The first two stand for notes and documents. The last three say why there is nothing.
Stage = Literal["hybrid", "keyword", "temporal-fallback", "transcript-fallback", "none", "disabled", "timeout"]


@dataclass(frozen=True)
class Injection:
    engine: Stage = "none"
    text: str = ""  # to go before the prompt
    results: tuple[Hit, ...] = ()  # one for each of its lines
    handles: tuple[Handle, ...] = ()  # for an untrusted hit, whose text is not given

    def to_dict(self) -> dict[str, Any]:
        results = [hit.to_dict() for hit in self.results]
        data = {"inject": self.text, "memoryCount": len(results), "engine": self.engine, "results": results}
        return data | {"handles": [handle.to_dict() for handle in self.handles]} if self.handles else data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Injection:
        handles = tuple(map(Handle.from_dict, data.get("handles", ())))
        return cls(data["engine"], data["inject"], tuple(map(Hit.from_dict, data["results"])), handles)
