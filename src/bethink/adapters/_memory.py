"""What the adapters share. Each only turns its framework's messages into those of `add_messages`, and calls this."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeAlias, TypeVar

from bethink.aio.twin import Twin
from bethink.api.messages import as_json
from bethink.api.operations import SessionCalls
from bethink.core.errors import InvalidRequestError, LimitError, NotFoundError, RefusedError
from bethink.harnesses.logs import fields
from bethink.surfaces.mcp import tools
from bethink.surfaces.mcp.calls import Origin, ToolRequest

if TYPE_CHECKING:
    from bethink.aio.facades import AsyncSession

Run = TypeVar("Run")  # what a framework tells of the run in progress
AnySession: TypeAlias = "SessionCalls | AsyncSession"

# A whole history is sent at each step, and neither files nor most of a tool's result are kept.
_BULKY = ("image_url", "file_data", "data", "output", "result", "encrypted_content")
_LONGEST_RESULT = 8000


class MemoryTool(NamedTuple):
    name: str  # one that the policy knows as bethink's own
    tool: tools.Tool
    arguments: tuple[str, ...]  # those that an app's model has a use for

    @property
    def schema(self) -> dict[str, Any]:
        whole = self.tool.input_schema
        return whole | {"properties": {name: whole["properties"][name] for name in self.arguments}}


TOOLS = (
    MemoryTool("bethink_search", tools.SEARCH, ("query", "limit", "since", "until", "include_untrusted")),
    MemoryTool("bethink_get", tools.GET, ("id", "around")),
    MemoryTool("bethink_memory", tools.MEMORY, ("action", "text", "file", "old", "new", "supersedes", "id")),
)


class RunMemory(Generic[Run]):
    """Every call here blocks. The messages are stored before each model call and after it, and so before any tool runs.

    That is what taints a session in time: no memory write can follow a tool's result and find the session clean.
    """

    def __init__(
        self, session: AnySession | Callable[[Run], AnySession], safe_tools: Iterable[str], max_characters: int
    ) -> None:
        self._given = session
        self._safe_tools = (safe_tools,) if isinstance(safe_tools, str) else tuple(safe_tools)
        self._max_characters = max_characters

    def before_model(self, run: Run, messages: Sequence[Any], also_safe: Sequence[str] = ()) -> str:
        """Gives the context for the last thing that the user said."""
        self.capture(run, messages, also_safe)
        said = [(each.get("role"), fields.text_in(each.get("content"))) for each in as_json(messages)]
        said = [(role, text) for role, text in said if text and role in ("user", "assistant")]
        prompt = next((text for role, text in reversed(said) if role == "user"), "")
        return self._session(run).context(prompt, max_characters=self._max_characters, in_view=len(said)).text

    def capture(self, run: Run, messages: Sequence[Any], also_safe: Sequence[str] = ()) -> None:
        # Strict, since an app's `read` or `find` need not be the harmless tool that a harness has of that name.
        light = map(_lightened, as_json(messages))
        self._session(run).add_messages(light, safe_tools=[*self._safe_tools, *also_safe], strict=True)

    def call(self, run: Run, tool: MemoryTool, arguments: Mapping[str, Any]) -> str:
        """What the model can mend, it is told. Any other failure is the app's to handle."""
        request = ToolRequest(tool.tool, arguments, Origin(None, None, {}), compact=True)
        session = self._session(run)
        try:
            return request.run_as(session).text
        except (InvalidRequestError, LimitError, NotFoundError, RefusedError) as error:
            return f"Error: {error}"

    def _session(self, run: Run) -> SessionCalls:
        given: Any = self._given(run) if callable(self._given) else self._given
        session = given._blocking() if isinstance(given, Twin) else given
        if not isinstance(session, SessionCalls):
            raise InvalidRequestError(f"an adapter needs a session, as from engine.session(id), not {given!r:.80}")
        return session


def _lightened(value: Any, is_bulky: bool = False) -> Any:
    if isinstance(value, dict):
        is_bulky |= value.get("role") == "tool"
        return {key: _lightened(each, is_bulky or key in _BULKY) for key, each in value.items()}
    if isinstance(value, list):
        return [_lightened(each, is_bulky) for each in value]
    return value[:_LONGEST_RESULT] if is_bulky and isinstance(value, str) else value
