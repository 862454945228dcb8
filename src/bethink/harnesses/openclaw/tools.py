from bethink.harnesses.plugins.tools import MEMORY_TOOLS
from bethink.harnesses.tools import Arguments, ToolTable


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """OpenClaw's way to the tools that it does not list. The id of another plugin's tool stays unknown."""
    if name != "tool_call" or not isinstance(inner := arguments.get("args", {}), dict):
        return name, arguments
    name = given if isinstance(given := arguments.get("id"), str) and given else name
    return name.removeprefix("openclaw:core:"), {**arguments, **inner}  # It also takes arguments beside the id.


tools = ToolTable(
    {
        "terminal": "process",
        "search": "find",
        "inert": "session_status agents_list cron tts tool_describe sessions_yield",
        "memory": f"memory_search memory_get {MEMORY_TOOLS}",  # The first two are OpenClaw's own.
    },
    _unwrap,
)
