import json
import shlex

from bethink.harnesses.plugins.tools import MEMORY_TOOLS
from bethink.harnesses.tools import Arguments, ToolTable

# Tools that take a list: the keys under which a model may give it or its only item, and the usual key of an item.
_LISTS = {
    "run_commands": (("commands", "command", "cmd"), "command"),
    "read_files": (("files", "paths", "file_paths", "path", "file_path", "filePath"), "path"),
    "fetch_web_content": (("requests", "url"), "url"),
    "search_codebase": (("queries", "query"), "query"),
}


def parts(name: str, arguments: Arguments) -> list[tuple[str, Arguments]]:
    if name not in _LISTS:
        return []
    keys, usual = _LISTS[name]
    return [(name, {usual: item}) for item in _items(dict(arguments), (*keys, "input"))]


def _items(given: object, keys: tuple[str, ...], depth: int = 0) -> list[str]:
    """Cline accepts many shapes, JSON in a string among them."""
    if isinstance(given, str) and given.lstrip().startswith(('["', "[{", "[\n")):
        try:
            given = json.loads(given)
        except (ValueError, RecursionError):
            return [given]
    if isinstance(given, dict) and isinstance(given.get("command"), str) and isinstance(given.get("args"), list):
        return [f"{given['command']} {shlex.join(word for word in given['args'] if isinstance(word, str))}".strip()]
    if isinstance(given, dict | list) and depth < 5:
        inner = map(given.get, keys) if isinstance(given, dict) else given
        return [item for each in inner for item in _items(each, keys, depth + 1)]
    return [given] if isinstance(given, str) and given else []


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """Gives an MCP tool and a fetch the names by which their sources are known."""
    server = arguments.get("server_name")
    if name in ("use_mcp_tool", "access_mcp_resource") and isinstance(server, str) and server:
        return f"mcp__{server}__{arguments.get('tool_name', 'resource')}", {}
    if "__" in name and not name.startswith("mcp__"):
        return f"mcp__{name}", arguments
    return "web_fetch" if name == "fetch_web_content" else name, arguments


tools = ToolTable(
    {
        "shell": "run_commands execute_command",
        "read": "read_files read_file list_files list_code_definition_names",
        "search": "search_codebase search_files",
        "edit": "editor apply_patch replace_in_file",
        "write": "write_to_file new_rule",
        "inert": """skills use_skill ask_question submit_and_exit spawn_agent switch_to_act_mode ask_followup_question
            attempt_completion plan_mode_respond plan_mode_response act_mode_respond new_task condense summarize_task
            focus_chain load_mcp_documentation generate_explanation report_bug team_spawn_teammate
            team_shutdown_teammate team_status team_task team_run_task team_cancel_run team_list_runs team_await_runs
            team_send_message team_broadcast team_read_mailbox team_mission_log team_cleanup team_create_outcome
            team_attach_outcome_fragment team_review_outcome_fragment team_finalize_outcome team_list_outcomes""",
        "memory": MEMORY_TOOLS,
    },
    _unwrap,
    parts=parts,
)
