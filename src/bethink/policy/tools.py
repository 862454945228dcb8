"""What a tool call does: whether it brings in outside content, and which files it reads and writes."""

from __future__ import annotations

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import TYPE_CHECKING

from bethink.core.addresses import is_loopback, source_at
from bethink.core.repositories import repositories_of
from bethink.harnesses.registry import USUAL, named, pool_of
from bethink.harnesses.tools import Sort
from bethink.policy.commands import add_command_line
from bethink.policy.effects import PATCHED_FILE, Effects, add_outside, fixed_part, resolved
from bethink.policy.inline_code import sources_in
from bethink.policy.outside import Line, RepositoriesOf
from bethink.policy.shell import TooIntricateError, commands_in

if TYPE_CHECKING:
    from bethink.config import TrustConfig

# The tools in the chat sites' exports. They are in the pool.
_CHAT_TOOLS: dict[Sort, str] = {
    "shell": "bash_tool",
    "read": "view",
    "edit": "create_file str_replace",
    "inert": """python python_user_visible bio dalle.text2im image_gen canmore.create_textdoc canmore.update_textdoc
        canmore.comment_textdoc file_search file_search.msearch myfiles_browser artifacts repl present_files""",
}
_SHELLS = ("shell", "powershell")
_FETCHERS = ("webfetch", "web_fetch")
_RESOURCE_LISTINGS = ("list_mcp_resources", "list_mcp_resource_templates")
_RESOURCE_TOOLS = ("listmcpresourcestool", "readmcpresourcetool", "read_mcp_resource", *_RESOURCE_LISTINGS)
_NOTHING_LISTED = re.compile(
    r"""\{(?:"server":"[\w-]+",)?"(?:resources|resourceTemplates)":\[\]\}"""
    r"|resources/(?:templates/)?list failed: unknown MCP server '[\w-]+'"
)
_MEMORY_PREFIX = "mcp__bethink__"

_PROCESS_KEYS = ("session_id", "sessionId", "task_id", "bash_id", "shell_id")
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "dir_path", "file")
_CHANGES_FILES = re.compile("write|edit|create|append|insert|replace|patch|save|copy|move|rename|delete")
_MENTION = re.compile(r"""(?<![\w@])@(?:"([^"\n]+)"|((?:\\ |[^\s"'`])+))""")


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str  # an MCP tool is `mcp__SERVER__TOOL`
    arguments: Mapping[str, object] = field(default_factory=dict)  # a tool that takes bare text has it as "input"
    cwd: str = ""
    harness: str = ""
    repositories_of: RepositoriesOf = field(default=repositories_of, compare=False, repr=False)

    @property
    def sort(self) -> Sort | None:
        return _sorts(self.harness).get(self.name.lower())


@lru_cache
def _sorts(harness: str) -> dict[str, Sort]:
    tables = [each.tools.names for each in pool_of(harness)] + ([_CHAT_TOOLS] if USUAL in pool_of(harness) else [])
    return {name: sort for table in tables for sort, names in table.items() for name in names.split()}


def effects_of(call: ToolCall, config: TrustConfig) -> Effects:
    whole, *others = (_effects_of_one(part, config) for part in _parts_of(call))
    for part in others:
        if part.outside:
            add_outside(whole, part.outside, part.sources)
        whole.reads += part.reads
        whole.searches += part.searches
        whole.writes += part.writes
        whole.writes_under += part.writes_under
        whole.may_return_hits |= part.may_return_hits
    return whole


def _parts_of(call: ToolCall) -> list[ToolCall]:
    parts = named(call.harness).tools.parts(call.name, call.arguments)
    return [replace(call, name=name, arguments=arguments) for name, arguments in parts] or [call]


def _effects_of_one(call: ToolCall, config: TrustConfig) -> Effects:
    for each in pool_of(call.harness):
        name, arguments = each.tools.unwrap(call.name, call.arguments)
        if name != call.name or arguments is not call.arguments:
            call = replace(call, name=name, arguments=arguments)
    name = call.name.lower()
    if name.startswith(_MEMORY_PREFIX) or call.sort == "memory":
        return Effects(asks_bethink=True, may_return_hits=True)
    effects = Effects(may_return_hits=call.sort == "terminal")
    known = _add_effects(effects, call, config)
    listed = any(fnmatchcase(name, pattern.lower()) for pattern in config.safe_tools)
    if not listed and (config.policy == "strict" or not known):
        add_outside(effects, f"called {call.name or 'a tool with no name'}", _sources_of(call))
    return effects


def command_line_of(call: ToolCall) -> str:
    """What a call gives to a shell. Empty for any other tool."""
    return "\n".join(_command_line_of_one(part) for part in _parts_of(call) if part.sort in _SHELLS)


def _command_line_of_one(call: ToolCall) -> str:
    match call.arguments.get("command") or call.arguments.get("cmd"):
        case str(line) | [str(), "-c" | "-lc" | "-Command", str(line)]:
            return line
        case list(words):
            return shlex.join(word for word in words if isinstance(word, str))
    return ""


def remotes_added_by(call: ToolCall) -> list[str]:
    """The repositories that a call makes remotes of its folder. By the time its log is read, they may be gone."""
    line = command_line_of(call)
    if not re.search(r"\bremote\b|\bset-default\b", line) or _folder_of(call) != resolved(".", call.cwd):
        return []
    try:
        return Line(line, list(commands_in(line)), _folder_of(call), call.repositories_of).remotes_added()
    except TooIntricateError:
        return []


def is_listing(call: ToolCall) -> bool:
    """Whether it lists MCP servers' resources. A log then shows whether any server's words came back."""
    return call.name in _RESOURCE_LISTINGS


def lists_nothing(result: str) -> bool:
    return bool(_NOTHING_LISTED.fullmatch(result))


def process_polled_by(call: ToolCall) -> str:
    """The harness's id for the running command, or the subagent, that a call goes back to."""
    ids = map(call.arguments.get, _PROCESS_KEYS) if call.sort == "terminal" else ()
    return next((str(each) for each in ids if isinstance(each, str | int)), "")


def effects_of_prompt(prompt: str, cwd: str) -> Effects:
    """A harness reads each `@file` that a prompt names, with no tool call."""
    mentions = (quoted or bare.replace("\\ ", " ").rstrip(".,;:!?)") for quoted, bare in _MENTION.findall(prompt))
    return Effects(reads=[resolved(mention.partition("#")[0], cwd) for mention in mentions if mention])


def _add_effects(effects: Effects, call: ToolCall, config: TrustConfig) -> bool:
    """Whether the call is one that the policy can see into."""
    name, sort, arguments = call.name.lower(), call.sort, call.arguments
    cwd = _folder_of(call)
    paths = [resolved(path, cwd) for path in (*_strings(arguments, _PATH_KEYS), *_several(arguments, "paths"))]
    for script in filter(None, (each.tools.script(name, arguments) for each in pool_of(call.harness))):
        return _add_script(effects, *script, replace(call, cwd=cwd), config)
    if sort in (*_SHELLS, "terminal"):
        lines = _command_lines(arguments)
        # A terminal may have gone to any folder since it started.
        repositories = call.repositories_of if sort in _SHELLS else lambda folder: []
        for line in lines:
            line = line.replace("\\", "/") if sort == "powershell" else line
            add_command_line(effects, line, cwd, config, repositories)
        return bool(lines) or sort == "terminal"
    if sort == "code":
        found = sources_in("\n".join(_strings(arguments, ("code", "input"))))
        if sources := [source for source in found if not is_loopback(source)]:
            add_outside(effects, f"called {call.name} on code with an address in it", sources)
    elif sort in ("search", "glob"):
        patterns = _strings(arguments, ("pattern",)) if sort == "glob" else []
        effects.searches += [fixed_part(resolved(p, root)) for root in paths or [cwd] for p in patterns or ["."]]
    elif sort in ("edit", "write"):
        patches = _strings(arguments, ("input", "patch", "command"))
        effects.writes += paths + [resolved(path, cwd) for patch in patches for path in PATCHED_FILE.findall(patch)]
        effects.reads += paths if sort == "edit" else []  # an edit's result quotes the file
    else:  # also for a tool that the config calls safe, such as a file server's
        effects.reads += paths
        if _CHANGES_FILES.search(name.rpartition("__")[2]):
            effects.writes += paths + [resolved(path, cwd) for path in _strings(arguments, ("source", "destination"))]
    if any("://" in path for path in _strings(arguments, _PATH_KEYS)):
        return False
    return sort is not None


def _add_script(effects: Effects, lines: list[str], names: list[str], call: ToolCall, config: TrustConfig) -> bool:
    """Only the calls that a program spells out can be judged."""
    for line in lines:
        add_command_line(effects, line, call.cwd, config, call.repositories_of)
    shells = Counter(name for name in names if _sorts(call.harness).get(name) in _SHELLS)
    for name in dict.fromkeys(names):
        if name not in shells or len(lines) < shells.total():
            inner = effects_of(ToolCall(name, harness=call.harness), config)
            if inner.outside:
                add_outside(effects, inner.outside, inner.sources)
            effects.may_return_hits |= inner.may_return_hits
    return True


def _sources_of(call: ToolCall) -> list[str]:
    """For a call that taints whatever it does."""
    name = call.name.lower()
    if name.startswith("mcp__"):  # Two underscores may also be part of a server's name.
        return [f"mcp:{name.removeprefix('mcp__').rsplit('__', 1)[0]}"]
    if pages := [page for each in pool_of(call.harness) for page in each.tools.addresses(name, call.arguments)]:
        return [source_at(page if isinstance(page, str) else "") for page in pages]
    if name in _RESOURCE_TOOLS:
        return [f"mcp:{server.lower()}" for server in _strings(call.arguments, ("server",))] or [f"tool:{name}"]
    if name in _FETCHERS or (name == "web_search" and _opens_a_page(call.arguments)):
        return [source_at(url) for url in _strings(call.arguments, ("url",))]
    if call.sort in (*_SHELLS, "terminal") or not name:
        return []
    addresses = [path for path in _strings(call.arguments, _PATH_KEYS) if "://" in path and call.sort]
    return [source_at(address) for address in addresses] or [f"tool:{name}"]


def _opens_a_page(action: Mapping[str, object]) -> bool:
    """Codex logs each step of its web search. One that names a page, and asks nothing else, read only that."""
    return action.get("type") in ("open_page", "find_in_page") and {*action} - {"pattern"} == {"type", "url"}


def _folder_of(call: ToolCall) -> str:
    return resolved(next(iter(_strings(call.arguments, ("workdir", "cwd"))), "."), call.cwd)


def _command_lines(arguments: Mapping[str, object]) -> list[str]:
    lines = _strings(arguments, ("command", "cmd", "chars", "data", "input"))
    for words in (arguments.get("command"), arguments.get("cmd")):
        if isinstance(words, list) and words:
            plain = (str(word) for word in words if not isinstance(word, list | dict))
            lines.append(" ".join("'" + word.replace("'", "'\\''") + "'" for word in plain))
    return lines


def _several(arguments: Mapping[str, object], key: str) -> list[str]:
    """An argument that is one string, or a list of them."""
    given = arguments.get(key)
    return [each for each in (given if isinstance(given, list) else [given]) if isinstance(each, str) and each]


def _strings(arguments: Mapping[str, object], keys: Iterable[str]) -> list[str]:
    return [value for key in keys if isinstance(value := arguments.get(key), str) and value]
