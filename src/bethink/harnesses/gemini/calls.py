"""Gemini CLI's calls and results in the usual terms, for its hooks and its logs alike."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from bethink.harnesses.hook import Json

SHELL = "run_shell_command"

_USUAL_KEYS = {
    SHELL: {"dir_path": "cwd", "directory": "cwd"},
    "read_file": {"absolute_path": "file_path"},
    "read_background_output": {"pid": "shell_id"},
    "list_directory": {"dir_path": "path"},
}
_OWN_TOOL = "mcp_bethink_memory"
_WRAPPED = "<untrusted_context>\n", "\n</untrusted_context>"
_AFTER_OUTPUT = ("Error", "Exit Code", "Signal", "Background PIDs", "Process Group PGID")  # in this order


def usual_call(tool: str, given: Json, server: str = "", its_tool: str = "") -> tuple[str, Json]:
    """The name of an MCP tool does not show where its server's ends, so both are given where they are known."""
    if server:
        return f"mcp__{server}__{its_tool}", given
    if tool.startswith(_OWN_TOOL):
        return f"mcp__bethink__{tool.removeprefix('mcp_bethink_')}", given
    arguments = {_USUAL_KEYS.get(tool, {}).get(key, key): value for key, value in given.items()}
    if tool == "read_many_files":
        lists = (each for each in map(given.get, ("paths", "include")) if isinstance(each, list))
        arguments["paths"] = [path for each in lists for path in each]
    return tool, arguments


def unwrapped(result: str) -> str:
    result = result.strip()
    return result.removeprefix(_WRAPPED[0]).removesuffix(_WRAPPED[1]) if result.startswith(_WRAPPED[0]) else result


def command_outcome(result: str) -> tuple[str, bool]:
    """What a command printed, and whether it failed. Gemini CLI calls it a success either way."""
    if result.startswith("Command: "):  # Early versions repeat the command and its folder.
        result = result[result.find("\nOutput: ") + 1 :]
    if not result.startswith("Output: "):
        return result, result.startswith("Command was ")  # cancelled
    printed, facts = result.removeprefix("Output: "), {}
    for name in reversed(_AFTER_OUTPUT):
        before, _, last = printed.rpartition("\n")
        if last.startswith(f"{name}: ") and (name != "Error" or last == "Error: (none)"):
            printed, facts[name] = before, last.partition(": ")[2]
    has_failed = facts.get("Exit Code", "0") not in ("0", "(none)") or facts.get("Signal", "(none)") != "(none)"
    return "" if printed == "(empty)" else printed, has_failed
