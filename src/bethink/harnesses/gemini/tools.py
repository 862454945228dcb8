from bethink.harnesses.tools import Arguments, ToolTable

_OWN_AGENTS = ("generalist", "codebase_investigator", "cli_help")


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """Any other agent may run on another machine, where nothing shows what it reads."""
    agent = arguments.get("agent_name") if name in ("invoke_agent", "delegate_to_agent") else None
    return f"agent.{agent}" if agent and agent not in _OWN_AGENTS else name, arguments


def _addresses(name: str, arguments: Arguments) -> list[object]:
    """It fetches each address that its prompt has."""
    words = f"{arguments.get('url') or ''} {arguments.get('prompt') or ''}".split() if name == "web_fetch" else []
    return [word.strip("\"'`<>().,;") for word in words if "://" in word]


tools = ToolTable(
    {
        "shell": "run_shell_command",
        "terminal": "read_background_output",
        "read": "read_file list_directory",
        "search": "grep_search search_file_content read_many_files",
        "glob": "glob",
        "edit": "replace",
        "write": "write_file",
        "inert": """invoke_agent delegate_to_agent codebase_investigator cli_help complete_task write_todos save_memory
            activate_skill ask_user enter_plan_mode exit_plan_mode update_topic get_internal_docs
            list_background_processes tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks
            tracker_add_dependency tracker_visualize""",
    },
    _unwrap,
    addresses=_addresses,
)
