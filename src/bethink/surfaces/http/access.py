"""Whose a token is, which space its request is for, and how much it may send."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable, Mapping
from hmac import compare_digest
from typing import NamedTuple
from urllib.parse import parse_qs, unquote

from starlette.datastructures import Headers
from starlette.types import Scope

from bethink.api.operations import BEFORE_TOOL, INHERIT, NEW_EPOCH, OPERATIONS, SESSION_STATE, TAINT
from bethink.api.types.spaces import Token
from bethink.client import wire
from bethink.core.errors import InvalidRequestError, RefusedError, StorageError
from bethink.spaces import confinement
from bethink.spaces.spaces import Spaces
from bethink.workspace.space_records import checked_name

log = logging.getLogger(__name__)

METRICS = "/metrics"
_OF_ALL_SPACES = ("/api/spaces/", "/api/tokens/")  # These name their spaces in the body, and check the token there.
# A route that is neither here nor an operation's is closed to the tokens of spaces.
_OPEN_TO_SPACES = {
    *(SESSION_STATE, TAINT, NEW_EPOCH, INHERIT, BEFORE_TOOL),
    *("/mcp", "/api/memory/search", "/api/hooks/recall", "/api/hooks/session-start", "/api/hooks/compaction"),
}
_BUCKETS_BEFORE_A_SWEEP = 1000


class Bearer(NamedTuple):
    role: str  # "owner", "agent" or "metrics"
    grant: Token | None = None  # None for the workspace's own tokens
    secret: str = ""


class Access:
    def __init__(self, tokens: Mapping[str, str], spaces: Spaces | None) -> None:
        self._tokens = {role: token.encode() for role, token in tokens.items() if token}
        self._spaces = spaces

    def bearer(self, headers: Headers) -> Bearer | None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        if roles := [role for role, token in self._tokens.items() if compare_digest(given.strip().encode(), token)]:
            return Bearer(min(roles))  # never the owner, if two are equal
        try:
            grant = self._spaces.tokens.find(given.strip()) if self._spaces else None
        except StorageError as error:
            log.warning("%s", error)
            return None
        return Bearer(grant.role, grant, given.strip()) if grant else None

    def space(self, bearer: Bearer, scope: Scope, headers: Headers) -> str | None:
        """None is the workspace's own memory. No refusal depends on which spaces exist."""
        path, grant, named = scope["path"], bearer.grant, _named_space(scope, headers)
        if path == METRICS or bearer.role == "metrics":
            if path != METRICS or grant or bearer.role == "agent":
                raise RefusedError(
                    f"{METRICS} takes the workspace's owner.token, or metrics.token, which opens no more"
                )
            return None
        if path.startswith(_OF_ALL_SPACES):
            return None
        if grant is None:
            if named is not None and bearer.role != "owner":
                raise RefusedError("this token is not for a space: make one with `bethink tokens create`")
            return named
        if path not in _OPEN_TO_SPACES and all(path != row.path for row in OPERATIONS.values()):
            raise confinement.refusal(f"{path!r:.80}")
        if named is None and len(grant.spaces) != 1:
            raise InvalidRequestError(f"this token is for several spaces: name one in the header {wire.SPACE_HEADER}")
        assert self._spaces  # Only they know of grants.
        require_reach(self._spaces, grant, named := named or grant.spaces[0])
        return named


def reaches(spaces: Spaces, grant: Token | None, name: str) -> bool:
    """What every space searches is written only with a token that names it."""
    return grant is None or name in grant.spaces or (grant.all_spaces and name not in spaces.config.spaces.shared)


def require_reach(spaces: Spaces, grant: Token | None, name: str) -> None:
    if not reaches(spaces, grant, name):
        raise RefusedError("this token is not for that space")


def _named_space(scope: Scope, headers: Headers) -> str | None:
    """Bytes that are not UTF-8 are refused, since mending them would make two names one."""
    try:
        names = {
            unquote(each.encode("latin-1").decode(), errors="strict") for each in headers.getlist(wire.SPACE_HEADER)
        }
    except UnicodeError:
        raise InvalidRequestError(f"{wire.SPACE_HEADER} must be a name in UTF-8, percent-encoded") from None
    query = scope["query_string"].decode(errors="surrogateescape")
    names.update(parse_qs(query, keep_blank_values=True, errors="surrogateescape").get("space", ()))
    if len(names) > 1:
        raise InvalidRequestError("a request names one space at most")
    return checked_name(names.pop()) if names else None


class Rates:
    """A bucket for each token, which holds a minute's requests and fills evenly. Only the event loop calls it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._full_at: dict[str, float] = {}
        self._sweep_at = _BUCKETS_BEFORE_A_SWEEP

    def seconds_to_wait(self, token_id: str, per_minute: int) -> int:
        """0 lets a request in, and counts it."""
        now = self._clock()
        owed = max(0.0, self._full_at.get(token_id, now) - now) + 60 / per_minute
        if owed > 60 + 1e-9:
            return math.ceil(owed - 60)
        self._full_at[token_id] = now + owed
        if len(self._full_at) > self._sweep_at:
            self._full_at = {each: moment for each, moment in self._full_at.items() if moment > now}
            self._sweep_at = _BUCKETS_BEFORE_A_SWEEP + 2 * len(self._full_at)
        return 0
