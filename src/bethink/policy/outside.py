"""Which commands of a line bring in outside content, and from where."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from bethink.core.addresses import is_loopback, repository_at
from bethink.core.lazy import lazy_property
from bethink.policy import forges, inline_code, network
from bethink.policy.effects import UNKNOWN, Effects, add_outside, resolved
from bethink.policy.options import parse
from bethink.policy.shell import Command, commands_in, program_name

if TYPE_CHECKING:
    from bethink.config import TrustConfig

RepositoriesOf = Callable[[str], list[str]]  # given a folder

_PROGRAMS = """curl wget wget2 http https xh curlie aria2c lynx w3m links elinks yt-dlp youtube-dl
    ssh scp sftp mosh ftp lftp telnet nc ncat netcat socat websocat wscat grpcurl
    invoke-webrequest invoke-restmethod iwr irm mutt neomutt himalaya agent-browser playwright-cli"""
_SUBCOMMANDS = {
    "gh": "issue,pr,api,gist,search,discussion,release,run,browse,status,repo view",
    "glab": "issue,mr,api",
    "openssl": "s_client",
}
_LISTED = {  # by program
    **{program: [program] for program in _PROGRAMS.split()},
    **{program: [f"{program} {name}" for name in names.split(",")] for program, names in _SUBCOMMANDS.items()},
}
_REROUTING_VARIABLE = re.compile(
    r"(?i)\b(?:(?:https?|all|ftp)_proxy|CURL_HOME|WGETRC|HOSTALIASES|HOME|XDG_CONFIG_HOME|GH_HOST|GH_CONFIG_DIR"
    r"|GITLAB_HOST|GIT_DIR|GIT_COMMON_DIR|GIT_CONFIG\w*+)\+?=(?!\s|''|\"\")"
)
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]*)")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_MOST_FOLDERS = 8


class Line:
    """What one command leaves behind, such as a folder or a variable, bears on where the others go."""

    def __init__(self, text: str, commands: list[Command], cwd: str, repositories_of: RepositoriesOf) -> None:
        self._text = text
        self._commands = commands
        self._cwd = cwd
        self._repositories_of = repositories_of

    def add_reads(self, effects: Effects, config: TrustConfig) -> None:
        for command in self._commands:
            for name, sources in self._reads(command, config):
                if sources and (command.is_relayed or self._is_rerouted):
                    sources = [UNKNOWN]
                if config.policy == "strict":
                    sources = sources or [UNKNOWN]
                elif any(map(is_loopback, sources)):
                    effects.may_return_hits = True  # It may be asking bethink's daemon.
                    sources = [source for source in sources if not is_loopback(source)]
                if sources:
                    add_outside(effects, f"ran {name}", sources)

    def remotes_added(self) -> list[str]:
        """The repositories that it makes remotes of the folder that it starts in."""
        return self._new_remotes if self._cwd in self._folders else []

    def _reads(self, command: Command, config: TrustConfig) -> Iterator[tuple[str, list[str]]]:
        for socket in filter(None, map(_SOCKET.match, command.inputs + command.outputs)):
            yield "a command on a network socket", [socket[1] if is_loopback(socket[1]) else UNKNOWN]
        if name := _listed_as(command, config.tainting_commands):
            yield name, [UNKNOWN]
        elif name := _listed_as(command, _LISTED.get(command.program, [])) or _remote_rsync(command):
            yield name, self._sources(self._with_numbers(command), config)
        elif sources := inline_code.sources_of(command):
            yield f"{command.program} on code with an address in it", sources

    def _sources(self, command: Command, config: TrustConfig) -> list[str]:
        if command.program in forges.HOSTS:
            sources = forges.sources_of(command, lambda: self._own_repositories(command))
        else:
            sources = network.sources_of(command)
        if command.program == "ssh" and sources:
            remote = "\n".join([" ".join(network.arguments_of(command).operands[1:]), *command.fed])
            if any(_may_reach_out(each, config) for each in commands_in(remote)):
                return [*sources, UNKNOWN]
        return sources

    @lazy_property
    def _is_rerouted(self) -> bool:
        return bool(_REROUTING_VARIABLE.search(self._text))

    def _own_repositories(self, command: Command) -> list[str]:
        variable, host = forges.REPOSITORY_VARIABLES[command.program], forges.HOSTS[command.program]
        if given := command.variables.get(variable):
            return [forges.repository_given(given, host)]
        exported = [forges.repository_given(value, host) for value in self._values.get(variable, ())]
        return exported + ([UNKNOWN] if command.is_moved else self._repositories_of_folders)

    @lazy_property
    def _repositories_of_folders(self) -> list[str]:
        found = [self._repositories_of(folder) if folder else [] for folder in self._folders]
        return list(dict.fromkeys([name for names in found for name in names or [UNKNOWN]] + self._new_remotes))

    @lazy_property
    def _folders(self) -> list[str]:
        """All that it may be in, since a `cd` can fail or be in a subshell. One that cannot be told is empty."""
        folders = [self._cwd]
        for command in self._commands:
            if command.program in ("cd", "pushd", "chdir", "set-location"):
                target = command.words[-1] if command.words[1:] else "~"
                is_plain = len(folders) < _MOST_FOLDERS and not re.search(r"[*?\[{]|\$(?!HOME\b)|^-$", target)
                reached = [resolved(target, start) if start and is_plain else "" for start in folders]
                leads = command is self._commands[0] and re.match(r"\s*cd [^|&;\n]*+(?:&&|[;\n])", self._text)
                folders = list(dict.fromkeys(reached if leads else folders + reached))
        return folders

    @lazy_property
    def _new_remotes(self) -> list[str]:
        return [name for command in self._commands for name in _remotes_set_by(command)]

    @lazy_property
    def _values(self) -> dict[str, list[str]]:
        """What each variable may be set to. A word that is a name may be `read` into."""
        values: dict[str, list[str]] = {}
        for command in self._commands:
            if command.program == "for" and command.words[3:]:
                values.setdefault(command.words[1], []).extend(command.words[3:])
                continue
            declares = command.program in ("export", "declare", "local", "typeset", "read", "mapfile", "printf")
            declared = [word.partition("=")[::2] for word in command.words[1:]] if declares else []
            for name, value in [*command.variables.items(), *declared]:
                values.setdefault(name, []).append(value)
        return values

    @lazy_property
    def _numbers(self) -> set[str]:
        return {name for name, values in self._values.items() if all(map(str.isdigit, values))}

    def _with_numbers(self, command: Command) -> Command:
        """A variable that only ever holds a number, as in a loop over pull requests, can choose an item and no more."""

        def filled(word: str) -> str:
            def number(found: re.Match[str]) -> str:
                is_late = found.start() == 0 or word.count("/", 0, found.start()) > (4 if "://" in word else 2)
                is_whole = found.end() == len(word) or (found.start() > 0 and word[found.end()] == "/")
                return "0" if is_late and is_whole and (found[1] or found[2]) in self._numbers else found[0]

            return _VARIABLE.sub(number, word, count=2)

        return replace(command, words=list(map(filled, command.words)))


def _remotes_set_by(command: Command) -> list[str]:
    if any(path.endswith(".git/config") for path in command.outputs):
        return [UNKNOWN]
    if command.program not in ("git", *forges.HOSTS):
        return []
    match parse(command.words[1:], "-C -c -t -m").operands:
        case ["remote", "add" | "set-url", _, address, *_]:
            return [repository_at(address)]
        case ["repo", "set-default", repository] if command.program in forges.HOSTS:
            return [forges.repository_given(repository, forges.HOSTS[command.program])]
        case ["repo", "fork" | "clone" | "create", *_] | ["clone", *_]:
            return [UNKNOWN]
        case ["config", *rest] if any(word.startswith(("remote.", "url.", "include")) for word in rest[:-1]):
            return [UNKNOWN]
    return []


def _may_reach_out(command: Command, config: TrustConfig) -> bool:
    names = (*_LISTED.get(command.program, ()), *config.tainting_commands)
    return bool(_listed_as(command, names) or _remote_rsync(command) or inline_code.sources_of(command))


def _remote_rsync(command: Command) -> str:
    return "rsync" if command.program == "rsync" and any(map(network.REMOTE_PATH.match, command.words[1:])) else ""


def _listed_as(command: Command, names: Iterable[str]) -> str:
    for name in names:
        words = name.split()
        if words and command.program == program_name(words[0]) and _begins_with(command.words[1:], words[1:]):
            return name
    return ""


def _begins_with(words: list[str], wanted: list[str]) -> bool:
    """Whether `wanted` are the first operands. A word after an option may be that option's value."""
    matched, after_option = 0, False
    for word in words:
        if matched == len(wanted):
            break
        if word == wanted[matched]:
            matched += 1
        elif not word.startswith("-") and not after_option:
            break
        after_option = word.startswith("-") and "=" not in word
    return matched == len(wanted)
