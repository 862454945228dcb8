"""The HTTP tokens of spaces."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from bethink.api.codec import Result


@dataclass(frozen=True)
class Token(Result):
    """What a token may do. A limit of None is the config's."""

    id: str
    role: str  # "owner" or "agent", within its spaces
    spaces: tuple[str, ...]
    all_spaces: bool
    created_at: datetime
    requests_per_minute: int | None = None
    body_kb: int | None = None


@dataclass(frozen=True)
class NewToken(Result):
    token: str = field(repr=False)  # what a request sends; it is not stored, and cannot be shown again
    grant: Token
    _keys = "token *grant"

    @property
    def id(self) -> str:
        return self.grant.id
