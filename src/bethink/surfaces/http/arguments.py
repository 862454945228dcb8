"""The body that a route takes, worked out from its operation's signature."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from bethink.api.rows import OWNER, Operation
from bethink.core.errors import InvalidRequestError, LimitError
from bethink.surfaces.http.replies import invalid

_NAMING_THE_SESSION = {"sessionKey": (str | None, None), "harness": (str | None, None)}
_MOST_ITEMS = 10_000  # pydantic makes an error of a kilobyte for each wrong item, and aborts if memory runs out.


class Arguments:
    """Checks names and JSON types. What the values may be is for the library to say."""

    def __init__(self, operation: Operation) -> None:
        self._operation = operation
        self._fields = {operation.renamed.get(name, name): field[:2] for name, field in operation.parameters.items()}
        self._parameters = {key: name for name, key in operation.renamed.items()}
        fields: dict[str, Any] = self._fields | (_NAMING_THE_SESSION if operation.who != OWNER else {})
        title = "".join(map(str.title, operation.path.removesuffix("/stream").split("/")[2:])) + "Request"
        self.model: type[BaseModel] = create_model(title, __config__=ConfigDict(extra="forbid"), **fields)

    def from_body(self, body: Mapping[str, Any]) -> dict[str, Any]:
        given = self._known(body)
        self._validated(given, strict=True)
        for name in self._operation.files:
            require_absolute(name, given.get(name) or [])
        return {self._parameters.get(key, key): value for key, value in given.items()}

    def from_query(self, pairs: Iterable[tuple[str, str]]) -> dict[str, Any]:
        """Numbers and flags are read from their text, and a name that is repeated makes a list."""
        lists: dict[str, list[str]] = {}
        for name, value in pairs:
            lists.setdefault(name, []).append(value)
        given = self._known({name: values if values[1:] else values[0] for name, values in lists.items()})
        return self.from_body(self._validated(given, strict=False).model_dump(exclude_unset=True))

    def as_request_body(self) -> dict[str, Any]:
        """For OpenAPI."""
        return {"requestBody": {"content": {"application/json": {"schema": self.model.model_json_schema()}}}}

    def as_parameters(self, renamed: Mapping[str, str]) -> dict[str, Any]:
        schema = self.model.model_json_schema()
        parameters = [
            {"name": renamed.get(name, name), "in": "query", "required": name in schema["required"], "schema": each}
            for name, each in schema["properties"].items()
        ]
        return {"parameters": parameters}

    def _known(self, body: Mapping[str, Any]) -> dict[str, Any]:
        if unknown := body.keys() - self._fields.keys() - _NAMING_THE_SESSION.keys():
            known = f"the options are {', '.join(self._fields)}" if self._fields else "it takes none"
            raise InvalidRequestError(f"unknown option {min(unknown)!r:.80} for {self._operation.path}: {known}")
        # Beside a session's id, `harness` says whose session calls, and is no filter.
        names = self._fields.keys() - (() if body.get("sessionKey") is None else _NAMING_THE_SESSION)
        return {name: value for name, value in body.items() if name in names and value is not None}

    def _validated(self, given: dict[str, Any], *, strict: bool) -> BaseModel:
        for name, value in given.items():
            if isinstance(value, list) and len(value) > _MOST_ITEMS:
                raise LimitError(f"{name} has over {_MOST_ITEMS:,} items: send fewer at a time")
        try:
            return self.model.model_validate(given, strict=strict)
        except ValidationError as error:
            raise invalid(error.errors()) from None


def require_absolute(name: str, paths: str | list[str]) -> None:
    for path in [paths] if isinstance(paths, str) else paths:
        if not (os.path.isabs(path) or path.startswith("~")):
            raise InvalidRequestError(f"{name} must be absolute, since the daemon runs elsewhere, not {path!r:.80}")
