"""`Spaces`, in a daemon."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bethink.api.types.exchange import Exported
from bethink.api.types.spaces import NewToken, Token
from bethink.client import transport
from bethink.client.remote import Remote
from bethink.core.closing import Closing
from bethink.workspace.folder import StrPath
from bethink.workspace.space_records import checked_name

if TYPE_CHECKING:
    from bethink.client.client import Client


class RemoteSpaces(Remote, Closing):
    """`Client.spaces`. It reaches the spaces that the client's token is for."""

    def __init__(self, client: Client) -> None:
        super().__init__(client._route)
        self._client = client
        self.tokens = RemoteTokens(client._route)

    def __getitem__(self, name: str) -> Client:
        """A client of one space, which its first call makes."""
        return self._client._in_space(checked_name(name))

    def get(self, name: str) -> Client | None:
        return self[name] if name in self.names() else None

    def close(self) -> None:
        """No connection outlasts its call."""

    def __iter__(self) -> Iterator[str]:
        return iter(self.names())

    def names(self) -> list[str]:
        return list(self._post("/api/spaces/list")["spaces"])

    def delete(self, name: str) -> None:
        self._post("/api/spaces/delete", name=name)

    def export(self, name: str, path: StrPath, *, overwrite: bool = False) -> Exported:
        """Download the whole of a space into a file on this machine."""
        from bethink.exchange.saving import save

        return save(transport.download(self._route, "/api/spaces/export", {"name": name}), path, overwrite=overwrite)

    def share(self, name: str, reader: str) -> None:
        self._post("/api/spaces/share", name=name, reader=reader)

    def unshare(self, name: str, reader: str) -> None:
        self._post("/api/spaces/unshare", name=name, reader=reader)

    def shared_with(self, reader: str) -> list[str]:
        return list(self._post("/api/spaces/shared-with", name=reader)["shared"])


class RemoteTokens(Remote):
    """`Client.spaces.tokens`, for the workspace's owner."""

    def create(
        self,
        spaces: str | Iterable[str] = (),
        *,
        role: str = "agent",
        all_spaces: bool = False,
        requests_per_minute: int | None = None,
        body_kb: int | None = None,
    ) -> NewToken:
        limits = {"requests_per_minute": requests_per_minute, "body_kb": body_kb}
        made = self._post("/api/tokens/create", spaces=spaces, role=role, all_spaces=all_spaces, **limits)
        return NewToken.from_dict(made)

    def list(self) -> list[Token]:
        return [Token.from_dict(each) for each in self._post("/api/tokens/list")["tokens"]]

    def revoke(self, id: str) -> Token:
        return Token.from_dict(self._post("/api/tokens/revoke", id=id))
