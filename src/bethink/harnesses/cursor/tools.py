from bethink.harnesses.tools import Arguments, ToolTable

# The editor's database has names of its own for the tools of the transcripts and the hooks, and for their arguments.
_NAMES = {
    **dict.fromkeys(("run_terminal_cmd", "run_terminal_command_v2"), "Shell"),
    **dict.fromkeys(("read_file", "read_file_v2", "ReadFile"), "Read"),
    **dict.fromkeys(("grep", "grep_search", "ripgrep_raw_search", "rg"), "Grep"),
    **dict.fromkeys(("edit_file", "edit_file_v2", "search_replace"), "StrReplace"),
    **dict.fromkeys(("list_dir", "list_dir_v2"), "LS"),
    **dict.fromkeys(("codebase_search", "semantic_search_full"), "SemanticSearch"),
    **dict.fromkeys(("glob_file_search", "file_search"), "Glob"),
    **dict.fromkeys(("task", "task_v2"), "Task"),
    "write": "Write",
    "apply_patch": "ApplyPatch",
    "delete_file": "Delete",
    "edit_notebook": "EditNotebook",
    "read_lints": "ReadLints",
    "todo_write": "TodoWrite",
    "create_plan": "CreatePlan",
    "await": "Await",
    "ask_question": "AskQuestion",
    "switch_mode": "SwitchMode",
    "web_search": "WebSearch",
    "web_fetch": "WebFetch",
}
_KEYS = {
    **dict.fromkeys(("target_file", "targetFile", "relativeWorkspacePath", "target_notebook", "file_path"), "path"),
    **dict.fromkeys(("target_directory", "targetDirectory", "relative_workspace_path"), "path"),
    **dict.fromkeys(("glob_pattern", "globPattern"), "pattern"),
    **dict.fromkeys(("search_term", "searchTerm"), "query"),
    "working_directory": "cwd",
}


def usual_form(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    server, tool = arguments.get("server") or arguments.get("namespace"), arguments.get("toolName")
    if name in ("CallMcpTool", "CallDynamicTool", "call_mcp_tool") and isinstance(server, str):
        inner = arguments.get("arguments")
        # The owner's own servers have this prefix. A project's have another, and stay apart from them.
        return f"mcp__{server.removeprefix('user-')}__{tool}", inner if isinstance(inner, dict) else {}
    if name.startswith("mcp__"):
        return name, arguments
    renamed = {_KEYS.get(key, key): value for key, value in arguments.items()}
    if isinstance(folders := arguments.get("target_directories"), list) and len(folders) == 1:
        renamed["path"] = folders[0]
    return _NAMES.get(name, name), renamed


tools = ToolTable(
    {
        "shell": "shell",
        "terminal": "await awaitshell writeshellstdin",
        "read": "read ls list",
        "search": "grep semanticsearch",
        "glob": "glob",
        "edit": "strreplace edit multiedit applypatch editnotebook",
        "write": "write delete",
        "inert": """readlints todowrite todo_read task subagent askquestion createplan switchmode updatecurrentstep
            generateimage getmcptools getdynamictools fetch_rules create_diagram update_memory""",
    },
    usual_form,
)
