from bethink.harnesses.tools import Arguments, ToolTable


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """The store of all sessions holds what any of them has read."""
    if name == "sql" and arguments.get("database") not in (None, "session"):
        return "session_store_sql", arguments
    return "view" if name == "str_replace_editor" and arguments.get("command") == "view" else name, arguments


tools = ToolTable(
    {
        "shell": "bash local_shell",
        "powershell": "powershell",
        "terminal": "read_bash write_bash read_powershell write_powershell",
        "read": "view show_file lsp",
        "search": "grep rg",
        "glob": "glob",
        "edit": "edit str_replace_editor apply_patch",
        "write": "create",
        "inert": """task read_agent write_agent list_agents task_complete stop_bash list_bash stop_powershell
            list_powershell report_intent update_todo ask_user exit_plan_mode skill sql store_memory
            fetch_copilot_cli_documentation tool_search_tool""",
    },
    _unwrap,
)
