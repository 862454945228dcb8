"""`Engine`'s calls, made in a daemon."""

from __future__ import annotations

from copy import copy
from pathlib import Path
from typing import Self

from bethink.api import operations
from bethink.api.options import Place
from bethink.api.types.status import Activity
from bethink.client import transport
from bethink.client.remote import Remote, RemoteMemory, RemoteSession
from bethink.client.spaces import RemoteSpaces
from bethink.core.closing import Closing
from bethink.workspace import folder as places
from bethink.workspace.folder import StrPath, Workspace
from bethink.workspace.space_records import checked_name


class Client(Remote, operations.EngineCalls, Closing):
    """Its calls take, return and raise what those of `Engine` do. One client may serve many threads."""

    def __init__(
        self,
        workspace: StrPath | None = None,
        *,
        token: str | None = None,
        space: str | None = None,
        agent: bool = False,
        start: bool = True,
        config: StrPath | None = None,
        model_cache: StrPath | None = None,
    ) -> None:
        """Call a workspace's daemon as its owner, or with `agent` by the agents' token. Nothing is sent yet.

        Whenever none is running, one is started with `config` and `model_cache`, unless `start` is false.
        In the place of a workspace may stand a daemon's address, such as "http://127.0.0.1:7411", with a `token`.
        `space` names one of the workspace's spaces. A token that is for only one needs none.
        """
        if isinstance(workspace, str) and workspace.startswith(("http://", "https://")):
            super().__init__(transport.ByAddress(workspace, token))
        else:
            options = ["--model-cache", str(places.model_cache(model_cache))]
            options += ["--config", str(Path(config).absolute())] if config else []
            role, root = "agent" if agent else "owner", Workspace(workspace).root
            super().__init__(transport.ByWorkspace(root, role, token, options if start else None))
        self._route.space = None if space is None else checked_name(space)
        self.memory = RemoteMemory(self._route)

    @property
    def spaces(self) -> RemoteSpaces:
        """Stands in for `Spaces`."""
        return RemoteSpaces(self)

    def _in_space(self, name: str) -> Self:
        other = copy(self)
        other._route = copy(self._route)
        other._route.space = name
        other.memory = RemoteMemory(other._route)
        return other

    @classmethod
    def open(
        cls, workspace: StrPath | None = None, *, config: StrPath | None = None, model_cache: StrPath | None = None
    ) -> Self:
        """Stands in for `Engine.open`."""
        return cls(workspace, config=config, model_cache=model_cache)

    def close(self) -> None:
        """No connection outlasts its call, and the daemon stays for others."""

    def init(self) -> None:
        self._post(operations.INIT)

    def session(
        self,
        id: str | None,
        harness: str | None = None,
        *,
        reported: bool = True,
        client: str | None = None,
        project: Place | None = None,
    ) -> RemoteSession:
        return RemoteSession(self._route, id, harness, reported, client, project)

    def activity(self) -> Activity:
        """What the daemon is doing in the background."""
        return Activity.from_dict(self._post(operations.ACTIVITY))

    def pause(self) -> Activity:
        """Stop background work after its present step, until `resume`. Calls are answered as before."""
        return Activity.from_dict(self._post(operations.PAUSE))

    def resume(self) -> Activity:
        return Activity.from_dict(self._post(operations.RESUME))
