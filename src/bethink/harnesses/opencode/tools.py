import re

from bethink.harnesses.plugins.tools import MEMORY_TOOLS
from bethink.harnesses.tools import Arguments, ToolTable

_USUAL_NAMES = {"filePath": "path", "patchText": "patch"}
_STEP = r"""(?:\.|\[["'])([\w-]+)(?:["']\])?"""
_SCRIPT_TOOL = re.compile(rf"\btools\b(?:{_STEP}(?:{_STEP})?)?")
_WAYS_OUT = re.compile(r"\b(?:fetch|globalThis|eval|Function)\b")


def usual_arguments(arguments: Arguments) -> Arguments:
    return {_USUAL_NAMES.get(key, key): value for key, value in arguments.items()}


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """An MCP tool is SERVER_TOOL, and either may hold an underscore. So only bethink's own server can be told."""
    own = name.startswith("bethink_memory_")
    return f"mcp__bethink__{name.removeprefix('bethink_')}" if own else name, usual_arguments(arguments)


def _script(name: str, arguments: Arguments) -> tuple[list[str], list[str]] | None:
    """In 2.x a script reaches the MCP servers, a few of OpenCode's own tools, and the web."""
    if name != "execute" or not isinstance(code := arguments.get("code"), str):
        return None
    names = [
        f"{first}.{second}" if first == "opencode" else f"mcp__{first}__{second}" if second else first
        for first, second in _SCRIPT_TOOL.findall(code)
    ]
    return [], [*names, *(["webfetch"] if _WAYS_OUT.search(code) else [])]


tools = ToolTable(
    {
        "shell": "bash shell",
        "read": "read list ls lsp",
        "search": "grep",
        "glob": "glob",
        "edit": "edit multiedit patch apply_patch",
        "write": "write",
        "inert": """task subagent skill question todowrite todoread plan_enter plan_exit invalid batch structuredoutput
            opencode.models opencode.session_move opencode.session_rename""",
        "memory": MEMORY_TOOLS,
    },
    _unwrap,
    script=_script,
)
