import re

from bethink.harnesses.tools import Arguments, ToolTable

_SCRIPT_TOOL = re.compile(r"\b(?:web_search|web_extract|terminal(?=\s*\()|terminal(?=\s+as\b))")
_SCRIPT_COMMAND = re.compile(r"""\bterminal\(\s*(?:command\s*=\s*)?(["'])((?:(?!\1)[^\\\n])*+)\1\s*\)""")


def _unwrap(name: str, arguments: Arguments) -> tuple[str, Arguments]:
    inner, image = arguments.get("arguments"), arguments.get("image_url")
    if name == "tool_call" and isinstance(given := arguments.get("name"), str) and isinstance(inner, dict):
        return given, inner  # its way to the tools that it does not list
    if name == "vision_analyze" and isinstance(image, str) and "://" not in image:
        return "read_file", {"path": image}
    return name, arguments


def _script(name: str, arguments: Arguments) -> tuple[list[str], list[str]] | None:
    """Hermes can call its tools from a Python program."""
    code = arguments.get("code") if name == "execute_code" else None
    if not isinstance(code, str) or not (called := _SCRIPT_TOOL.findall(code)):
        return None
    has_other_address = "://" in _SCRIPT_COMMAND.sub("", code)
    return [] if has_other_address else [line for _, line in _SCRIPT_COMMAND.findall(code)], called


def _addresses(name: str, arguments: Arguments) -> list[object]:
    if name == "web_extract":
        return urls if isinstance(urls := arguments.get("urls"), list) else [urls]
    return [arguments.get("url")] if name == "browser_navigate" else []


tools = ToolTable(
    {
        "shell": "terminal",
        "terminal": "process read_terminal close_terminal",
        "code": "execute_code",
        "read": "read_file",
        "search": "search_files",
        "edit": "patch",
        "write": "write_file",
        # Not session_search, which returns what earlier sessions read, without its labels.
        "inert": """todo clarify delegate_task memory cronjob skills_list skill_view skill_manage tool_search
            tool_describe text_to_speech image_generate video_generate project_list project_create project_switch""",
    },
    _unwrap,
    _script,
    addresses=_addresses,
)
