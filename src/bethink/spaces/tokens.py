"""The HTTP tokens that are bound to spaces. Each is a file that holds its digest, and never the token."""

from __future__ import annotations

import hashlib
import json
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from hmac import compare_digest
from pathlib import Path

from bethink.api.types.spaces import NewToken, Token
from bethink.core.errors import InvalidRequestError, NotFoundError, StorageError
from bethink.workspace import atomic
from bethink.workspace.space_records import checked_name, reported

_ID = "[0-9a-f]{16}"
_TOKEN = re.compile(f"bethink_({_ID})_[0-9a-f]{{64}}")
_ROLES = ("owner", "agent")


class Tokens:
    """Every request reads its token's file, so a change holds at once, in every process."""

    def __init__(self, workspace: Path) -> None:
        self._folder = workspace / "tokens"

    def create(
        self,
        spaces: str | Iterable[str] = (),
        *,
        role: str = "agent",
        all_spaces: bool = False,
        requests_per_minute: int | None = None,
        body_kb: int | None = None,
    ) -> NewToken:
        """A token for these spaces, which need not exist yet. Only this reply holds it."""
        is_one = isinstance(spaces, str) or not isinstance(spaces, Iterable)
        names = tuple(dict.fromkeys(map(checked_name, [spaces] if is_one else spaces)))
        if type(all_spaces) is not bool or bool(names) == all_spaces:
            raise InvalidRequestError("a token is either for the spaces that you name, or for all spaces")
        if role not in _ROLES:
            raise InvalidRequestError(f"role must be owner or agent, not {role!r:.80}")
        for name, limit in (("requests_per_minute", requests_per_minute), ("body_kb", body_kb)):
            if limit is not None and (type(limit) is not int or not 1 <= limit <= 10**9):
                raise InvalidRequestError(f"{name} must be a whole number from 1 to a billion, not {limit!r:.80}")
        now = datetime.now(UTC).replace(microsecond=0)
        token = Token(secrets.token_hex(8), role, names, all_spaces, now, requests_per_minute, body_kb)
        secret = f"bethink_{token.id}_{secrets.token_hex(32)}"
        with self._changing():
            self._write(token, _digest(secret))
        return NewToken(secret, token)

    def list(self) -> list[Token]:
        """The oldest first."""
        stored = (self._read(path.stem) for path in self._folder.glob("*.json"))
        return sorted((each[0] for each in stored if each), key=lambda token: (token.created_at, token.id))

    def revoke(self, id: str) -> Token:
        """By its id, or by the token itself."""
        whole = _TOKEN.fullmatch(id) if isinstance(id, str) else None
        with self._changing():
            if not (stored := self._read(whole[1] if whole else id)):
                raise NotFoundError("no token has that id: `bethink tokens list` shows them")
            self._delete(stored[0])
        return stored[0]

    def find(self, secret: str) -> Token | None:
        """What a token that was presented may do. None if it is wrong or revoked."""
        stored = self._read(whole[1]) if (whole := _TOKEN.fullmatch(secret)) else None
        return stored[0] if stored and compare_digest(stored[1], _digest(secret)) else None

    def _unbind(self, name: str) -> None:
        """Otherwise a deleted space's token would make it anew, or reach the next space of that name."""
        with self._changing():
            for token in (each for each in self.list() if name in each.spaces):
                if (rest := tuple(each for each in token.spaces if each != name)) and (stored := self._read(token.id)):
                    self._write(replace(token, spaces=rest), stored[1])
                else:
                    self._delete(token)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """One change at a time, so that rewriting a token cannot undo its revocation."""
        from filelock import FileLock

        with reported(self._folder):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            with FileLock(self._folder / "lock"):
                yield

    def _read(self, token_id: object) -> tuple[Token, str] | None:
        if not isinstance(token_id, str) or not re.fullmatch(_ID, token_id):
            return None
        path = self._folder / f"{token_id}.json"
        try:
            with reported(path), suppress(FileNotFoundError):
                data = json.loads(path.read_bytes())
                return Token.from_dict(data), str(data["sha256"])
        except (ValueError, TypeError, KeyError) as error:
            raise StorageError(f"the token's file {path.name} is damaged: delete it, and make a new token") from error
        return None

    def _write(self, token: Token, digest: str) -> None:
        with atomic.new_file(self._folder / f"{token.id}.json") as file:
            file.write(json.dumps(token.to_dict() | {"sha256": digest}).encode())

    def _delete(self, token: Token) -> None:
        (self._folder / f"{token.id}.json").unlink()
        atomic.flush_folder(self._folder)


def _digest(secret: str) -> str:
    """A token is 256 random bits, so it needs neither a salt nor a slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()
