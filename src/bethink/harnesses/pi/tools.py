from bethink.harnesses.plugins.tools import MEMORY_TOOLS
from bethink.harnesses.tools import Arguments, ToolTable


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """Its file tools take a path with an @ before it."""
    path = arguments.get("path")
    return name, {**arguments, "path": path[1:]} if isinstance(path, str) and path.startswith("@") else arguments


tools = ToolTable(
    {
        "shell": "bash",
        "powershell": "powershell",
        "read": "read ls",
        "search": "grep find",
        "edit": "edit",
        "write": "write",
        # A codemode script can only call tools, and both the hook and the log are told of each call.
        "inert": "codemode tool_search",
        "memory": MEMORY_TOOLS,
    },
    _unwrap,
)
