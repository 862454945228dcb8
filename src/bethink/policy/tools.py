"""What a tool call does: whether it brings in outside content, and which files it reads and writes."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from bethink.policy.commands import add_command_line
from bethink.policy.effects import PATCHED_FILE, Effects, fixed_part, resolved

if TYPE_CHECKING:
    from bethink.config import TrustConfig


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The harnesses' own tools, in lower case. A name that is in none of these sets taints.
_SHELL_TOOLS = _names(
    "bash powershell monitor shell shell_command local_shell exec_command exec shell_exec bash_tool container.exec"
)
_TERMINAL_TOOLS = _names("write_stdin process bashoutput taskoutput wait")  # go on with a command that is running
_READ_TOOLS = _names("read notebookread ls read_file list_dir view_image view lsp")
_SEARCH_TOOLS = _names("grep glob find grep_files")
_EDIT_TOOLS = _names("write edit multiedit notebookedit apply_patch create_file str_replace")
_INERT_TOOLS = _names(
    """task agent skill slashcommand toolsearch todowrite todoread enterplanmode exitplanmode askuserquestion
    taskcreate taskupdate tasklist taskget taskstop killshell killbash enterworktree exitworktree sendmessage
    teamcreate teamdelete croncreate crondelete cronlist schedulewakeup structuredoutput
    update_plan request_user_input tool_search spawn_agent send_input wait_agent close_agent resume_agent
    listagents reportfindings list_agent_models get_goal create_goal update_goal
    session_status agents_list cron tts tool_describe sessions_yield
    python python_user_visible bio dalle.text2im image_gen canmore.create_textdoc canmore.update_textdoc
    canmore.comment_textdoc file_search file_search.msearch myfiles_browser artifacts repl present_files"""
)
# OpenClaw's own two, and bethink's as its plugin names them.
_MEMORY_TOOLS = _names("memory_search memory_get bethink_search bethink_get bethink_memory bethink_ask")
_MEMORY_PREFIX = "mcp__bethink__"

_PROCESS_KEYS = ("session_id", "sessionId", "task_id", "bash_id", "shell_id")
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "dir_path", "file")
_CHANGES_FILES = re.compile("write|edit|create|append|insert|replace|patch|save|copy|move|rename|delete")
_MENTION = re.compile(r"""(?<![\w@])@(?:"([^"\n]+)"|((?:\\ |[^\s"'`])+))""")
_SCRIPT_TOOL = re.compile(r"\btools\b(?:\.(\w+)|\[)")
_SCRIPT_COMMAND = re.compile(r"""\b(?:cmd|command)["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*+)""", re.DOTALL)


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str  # an MCP tool is `mcp__SERVER__TOOL`
    arguments: Mapping[str, object] = field(default_factory=dict)  # a tool that takes bare text has it as "input"
    cwd: str = ""


def effects_of(call: ToolCall, config: TrustConfig) -> Effects:
    if call.name == "tool_call" and isinstance(arguments := call.arguments.get("args", {}), dict):
        # OpenClaw's way to the tools that it does not list. The id of another plugin's tool stays unknown.
        named = next(iter(_strings(call.arguments, ("id",))), call.name).removeprefix("openclaw:core:")
        call = ToolCall(named, {**call.arguments, **arguments}, call.cwd)  # It also takes arguments beside the id.
    name = call.name.lower()
    if name.startswith(_MEMORY_PREFIX) or name in _MEMORY_TOOLS:
        return Effects(asks_bethink=True, may_return_hits=True)
    effects = Effects(may_return_hits=name in _TERMINAL_TOOLS)
    known = _add_effects(effects, call, config)
    listed = any(fnmatchcase(name, pattern.lower()) for pattern in config.safe_tools)
    if not listed and (config.policy == "strict" or not known):
        effects.outside = effects.outside or f"called {call.name or 'a tool with no name'}"
    return effects


def command_line_of(call: ToolCall) -> str:
    """What a call gives to a shell. Empty for any other tool."""
    if call.name.lower() not in _SHELL_TOOLS:
        return ""
    match call.arguments.get("command") or call.arguments.get("cmd"):
        case str(line) | [str(), "-c" | "-lc" | "-Command", str(line)]:
            return line
        case list(words):
            return shlex.join(word for word in words if isinstance(word, str))
    return ""


def process_polled_by(call: ToolCall) -> str:
    """The harness's id for the running command, or the subagent, that a call goes back to."""
    ids = map(call.arguments.get, _PROCESS_KEYS) if call.name.lower() in _TERMINAL_TOOLS else ()
    return next((str(each) for each in ids if isinstance(each, str | int)), "")


def effects_of_prompt(prompt: str, cwd: str) -> Effects:
    """A harness reads each `@file` that a prompt names, with no tool call."""
    mentions = (quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)") for quoted, bare in _MENTION.findall(prompt))
    return Effects(reads=[resolved(mention.partition("#")[0], cwd) for mention in mentions if mention])


def _add_effects(effects: Effects, call: ToolCall, config: TrustConfig) -> bool:
    """Whether the call is one that the policy can see into."""
    name, arguments = call.name.lower(), call.arguments
    cwd = resolved(next(iter(_strings(arguments, ("workdir", "cwd"))), "."), call.cwd)
    paths = [resolved(path, cwd) for path in _strings(arguments, _PATH_KEYS)]
    if name == "exec" and (script := _strings(arguments, ("input", "code"))):
        return _add_script(effects, script[0], cwd, config)
    if name in _SHELL_TOOLS | _TERMINAL_TOOLS:
        lines = _command_lines(arguments)
        for line in lines:
            add_command_line(effects, line.replace("\\", "/") if name == "powershell" else line, cwd, config)
        return bool(lines) or name in _TERMINAL_TOOLS
    if name in _SEARCH_TOOLS:
        patterns = _strings(arguments, ("pattern",)) if name == "glob" else []
        effects.searches += [fixed_part(resolved(p, root)) for root in paths or [cwd] for p in patterns or ["."]]
    elif name in _EDIT_TOOLS:
        patches = _strings(arguments, ("input", "patch", "command"))
        effects.writes += paths + [resolved(path, cwd) for patch in patches for path in PATCHED_FILE.findall(patch)]
        effects.reads += paths if name != "write" else []  # an edit's result quotes the file
    else:  # also for a tool that the config calls safe, such as a file server's
        effects.reads += paths
        if _CHANGES_FILES.search(name.rpartition("__")[2]):
            effects.writes += paths + [resolved(path, cwd) for path in _strings(arguments, ("source", "destination"))]
    if any("://" in path for path in _strings(arguments, _PATH_KEYS)):
        return False
    return name in _READ_TOOLS | _SEARCH_TOOLS | _EDIT_TOOLS | _INERT_TOOLS


def _add_script(effects: Effects, script: str, cwd: str, config: TrustConfig) -> bool:
    """Codex can call its tools from a JavaScript program. Only calls that are spelled out can be judged."""
    lines = [text.replace("\\n", "\n").replace('\\"', '"') for _, text in _SCRIPT_COMMAND.findall(script)]
    for line in lines:
        add_command_line(effects, line, cwd, config)
    names = _SCRIPT_TOOL.findall(script)
    all_spelled_out = len(lines) >= sum(name in _SHELL_TOOLS for name in names)
    for name in dict.fromkeys(names):
        if not (all_spelled_out and name in _SHELL_TOOLS):
            inner = effects_of(ToolCall(name), config)
            effects.outside = effects.outside or inner.outside
            effects.may_return_hits |= inner.may_return_hits
    return True


def _command_lines(arguments: Mapping[str, object]) -> list[str]:
    lines = _strings(arguments, ("command", "cmd", "chars", "data", "input"))
    for words in (arguments.get("command"), arguments.get("cmd")):
        if isinstance(words, list) and words:
            plain = (str(word) for word in words if not isinstance(word, list | dict))
            lines.append(" ".join("'" + word.replace("'", "'\\''") + "'" for word in plain))
    return lines


def _strings(arguments: Mapping[str, object], keys: Iterable[str]) -> list[str]:
    return [value for key in keys if isinstance(value := arguments.get(key), str) and value]
