import re

from bethink.harnesses.tools import Arguments, ToolTable

_SCRIPT_TOOL = re.compile(r"\btools\b(?:\.(\w+)|\[)")
_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)


def _script(name: str, arguments: Arguments) -> tuple[list[str], list[str]] | None:
    """Codex can call its tools from a JavaScript program."""
    script = next((each for each in map(arguments.get, ("input", "code")) if isinstance(each, str) and each), "")
    if name != "exec" or not script:
        return None
    lines = [text.replace("\\n", "\n").replace('\\"', '"') for _, text in _SCRIPT_COMMAND.findall(script)]
    return lines, _SCRIPT_TOOL.findall(script)


tools = ToolTable(
    {
        "shell": "shell shell_command local_shell exec_command exec shell_exec container.exec",
        "terminal": "write_stdin wait",
        "read": "read_file list_dir view_image",
        "search": "grep_files",
        "edit": "apply_patch",
        "inert": """update_plan request_user_input tool_search spawn_agent send_input wait_agent close_agent
            resume_agent list_agent_models get_goal create_goal update_goal""",
    },
    script=_script,
)
