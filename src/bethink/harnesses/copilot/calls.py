"""Copilot CLI's calls and results in the usual terms, for its hooks and its logs alike."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from bethink.harnesses.hook import Json

_USUAL_KEYS = {"shellId": "shell_id", "file_text": "content", "old_str": "old_string", "new_str": "new_string"}
_LONGEST_STATUS = 1000


def usual_call(tool: str, given: Json, servers: Iterable[str] = ()) -> tuple[str, Json]:
    """An MCP tool is named SERVER-TOOL, and either part may have a hyphen. No built-in tool has one."""
    if "-" not in tool:
        return tool, {_USUAL_KEYS.get(key, key): value for key, value in given.items()}
    # None of bethink's tools has one, so that no server passes for it by the start of its name.
    known = (each for each in servers if each != "bethink" and tool.startswith(f"{each}-"))
    server = max(known, key=len, default=tool.rpartition("-")[0])
    return f"mcp__{server}__{tool[len(server) + 1 :]}", given


def command_outcome(result: str) -> tuple[str, bool, str]:
    """What a command printed, whether it failed, and its shell if it still runs. Its last line says which."""
    import re  # Claude Code's hook loads this module too, and has no other use for it.

    printed, _, status = result.rstrip().rpartition("\n")
    if status.startswith("<") and status.endswith(">") and len(status) < _LONGEST_STATUS:
        if code := re.search(r"(?:completed|exited) with exit code (-?\d+)>", status):
            return printed, code[1] != "0", ""
        if shell := re.search(r"(?:shell|session)Id: ([\w-]+)", status):
            return printed, False, shell[1]
    return result, False, ""
