"""The parts of `Client`: a session, the owner's memory, and what they have in common."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from bethink.api import operations
from bethink.api.messages import as_json
from bethink.api.options import Place
from bethink.api.rows import Calls, Operation
from bethink.client import transport, wire
from bethink.core.errors import InvalidRequestError
from bethink.core.trust import Labels, Sensitivity
from bethink.policy import UNTRUSTED, Effects
from bethink.workspace.folder import StrPath
from bethink.workspace.paths import current_folder, from_here


class Remote(Calls):
    def __init__(self, route: transport.Route, headers: Mapping[str, str] | None = None) -> None:
        self._route = route
        self._headers = headers or {}

    def _post(self, path: str, /, **body: Any) -> Any:
        return transport.call(self._route, path, body, self._headers)

    def _perform(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        if operation.method.__name__ in ("brief", "why"):
            arguments["project"] = self._folder_meant(arguments["project"])
        request = self._route, operation.path, _body(operation, arguments), self._headers
        return transport.stream(*request) if operation.streams else operation.decode(transport.call(*request))

    def _folder_meant(self, project: Any) -> Any:
        """The daemon works elsewhere. A session has a project of its own, and the owner's is the current folder."""
        if self._route.leads_to_a_space:  # There a name is never a folder.
            return project
        if project is None:
            return None if self._role == "agent" else current_folder() or None
        return (
            os.path.abspath(project) if isinstance(project, str | os.PathLike) and os.path.isdir(project) else project
        )


def _body(operation: Operation, arguments: dict[str, Any]) -> dict[str, Any]:
    arguments |= {name: _absolute(arguments[name]) for name in operation.files if arguments[name] is not None}
    if "messages" in arguments:
        arguments["messages"] = as_json(arguments["messages"])
    if "project" in arguments:
        arguments["project"] = _from_here(arguments["project"])
    return {operation.renamed.get(name, name): value for name, value in arguments.items()}


def _from_here(project: Any) -> Any:
    """A project's folder is relative to the caller's. Its name stays a name."""
    if isinstance(project, str | os.PathLike):
        return from_here(os.path.expanduser(os.fspath(project)))
    return list(map(_from_here, project)) if isinstance(project, list | tuple) else project


def _absolute(paths: object) -> str | list[Any]:
    """Relative to the caller's folder and home, not to the daemon's."""
    from bethink.ingest.registry import resolve

    is_many = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    return [resolve(path) for path in paths] if is_many else resolve(paths)  # type: ignore[attr-defined]


class RemoteMemory(Remote, operations.MemoryCalls):
    """`Engine.memory`, in a daemon."""


class RemoteSession(Remote, operations.SessionCalls):
    """A `Session`, in a daemon."""

    _role = "agent"

    def __init__(
        self,
        route: transport.Route,
        id: str | None,
        harness: str | None,
        reported: bool,
        client: str | None,
        project: Place | None = None,
    ) -> None:
        """Use `Client.session`."""
        if (id is None and reported) or not all(isinstance(each, str | None) for each in (id, harness, client)):
            raise InvalidRequestError(f"a session's id and harness must be strings, not {id!r:.80} and {harness!r:.80}")
        if not isinstance(place := _from_here(project), str | None):
            raise InvalidRequestError(f"project must be a folder or a name, not {project!r:.80}")
        values = zip(wire.SESSION_HEADERS, (id, harness, "true" if reported else "false", client, place), strict=True)
        super().__init__(route, {name: quote(value, errors="replace") for name, value in values if value is not None})
        self._named = {"sessionKey": id, "harness": harness, "reported": reported, "client": client}

    @property
    def id(self) -> str:
        return str(self._post(operations.SESSION_STATE)["id"])

    @property
    def harness(self) -> str:
        return str(self._post(operations.SESSION_STATE)["harness"])

    @property
    def label(self) -> Labels:
        return Labels.from_dict(self._post(operations.SESSION_STATE))

    @property
    def epoch(self) -> int:
        return int(self._post(operations.SESSION_STATE)["epoch"])

    @property
    def clearance(self) -> Sensitivity:
        return Sensitivity.parse(self._post(operations.SESSION_STATE)["clearance"])

    def taint(self, cause: str = "read untrusted content", labels: Labels = UNTRUSTED) -> None:
        if not isinstance(labels, Labels):
            raise InvalidRequestError(f"labels must be a bethink.Labels, not {labels!r:.80}")
        self._post(operations.TAINT, cause=cause, **labels.to_dict())

    def new_epoch(self) -> int:
        return int(self._post(operations.NEW_EPOCH)["epoch"])

    def inherit(self, parent: RemoteSession, *, subagent: bool = False) -> None:
        self._post(operations.INHERIT, parent=parent._named, subagent=subagent)

    def set_log(self, path: StrPath) -> None:
        self._post(operations.SET_LOG, path=_absolute(path))

    def before_tool(self, effects: Effects) -> None:
        self._post(
            operations.BEFORE_TOOL,
            effects=asdict(effects)
            | {name: [*map(os.path.abspath, getattr(effects, name))] for name in ("writes", "writes_under")},
        )

    def wrote(self, path: StrPath) -> None:
        self._post(operations.WROTE, path=_absolute(path))
