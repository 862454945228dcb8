import re

from bethink.harnesses.tools import Arguments, ToolTable

_SCRIPT_TOOL = re.compile(r"\btools\b(?:\.(\w+)|\[)")
_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)
_SCRIPT_FOLDER = re.compile(r"""\b(?:workdir|cwd)\b["']?\s*(?::\s*(["'])([^"'\\\n]*+)\1\s*[,}])?""")
_SUBAGENT_TOOLS = """spawn_agent send_input send_message followup_task wait_agent list_agents interrupt_agent
    close_agent resume_agent list_agent_models"""
_SUBAGENT_NAMESPACE = re.compile(r"^(?:collaboration|multi_agent_v\d+)(?:\.|__)?")


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    """A hook is told a subagent tool's namespace and name with nothing between them."""
    bare = _SUBAGENT_NAMESPACE.sub("", name)
    return bare if bare in _SUBAGENT_TOOLS.split() else name, arguments


def _script(name: str, arguments: Arguments) -> tuple[list[str], list[str]] | None:
    """Codex can call its tools from a JavaScript program."""
    script = next((each for each in map(arguments.get, ("input", "code")) if isinstance(each, str) and each), "")
    if name != "exec" or not script:
        return None
    lines = [text.replace("\\n", "\n").replace('\\"', '"') for _, text in _SCRIPT_COMMAND.findall(script)]
    # Which command runs in which folder is not told apart, so each may be in any.
    folders = list(dict.fromkeys(folder or "$unknown" for _, folder in _SCRIPT_FOLDER.findall(script)))
    moves = "".join(f"(cd '{folder}'); " for folder in (folders if len(folders) < 4 else ["$unknown"]))
    return [moves + line for line in lines], _SCRIPT_TOOL.findall(script)


tools = ToolTable(
    {
        "shell": "shell shell_command local_shell exec_command exec shell_exec container.exec",
        "terminal": "write_stdin wait",
        "read": "read_file list_dir view_image",
        "search": "grep_files",
        "edit": "apply_patch",
        "inert": f"""update_plan request_user_input request_permissions tool_search tool_suggest get_goal create_goal
            update_goal load_workspace_dependencies {_SUBAGENT_TOOLS}""",
    },
    _unwrap,
    _script,
)
