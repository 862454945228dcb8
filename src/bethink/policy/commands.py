"""What shell commands do: which reach outside the machine, and which files they name."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import TYPE_CHECKING

from bethink.policy.effects import PATCHED_FILE, Effects, add_outside, fixed_part, resolved
from bethink.policy.shell import Command, TooIntricateError, commands_in, program_name

if TYPE_CHECKING:
    from bethink.config import TrustConfig

_OUTSIDE_PROGRAMS = """curl wget wget2 http https xh curlie aria2c lynx w3m links elinks yt-dlp youtube-dl
    ssh scp sftp mosh ftp lftp telnet nc ncat netcat socat websocat wscat grpcurl
    invoke-webrequest invoke-restmethod iwr irm mutt neomutt himalaya agent-browser playwright-cli"""
_OUTSIDE_SUBCOMMANDS = {
    "gh": "issue,pr,api,gist,search,discussion,release,run,browse,status,repo view",
    "glab": "issue,mr,api",
    "openssl": "s_client",
}
_OUTSIDE_COMMANDS = {  # by program
    **{program: [program] for program in _OUTSIDE_PROGRAMS.split()},
    **{program: [f"{program} {name}" for name in names.split(",")] for program, names in _OUTSIDE_SUBCOMMANDS.items()},
}

_SEARCHERS = ("rg", "ag", "ack", "fd", "find", "tree")
_RECURSIVE_OPTION = re.compile(r"-[A-QS-Za-qs-z]*+[rR][A-Za-z]*+|--recursive")
_WRITERS = ("tee", "touch", "rm", "mv", "truncate", "mkdir", "rmdir", "shred", "unlink", "chmod")
_COPIERS = ("cp", "install", "ln", "rsync")


def add_command_line(effects: Effects, line: str, cwd: str, config: TrustConfig) -> None:
    # A `cd` in a subshell does not last, so a path is tried from the first folder as well as from the latest.
    latest = cwd
    try:
        for command in commands_in(line):
            if name := _outside_command(command, config):
                add_outside(effects, f"ran {name}")
            if command.program == "bethink":
                effects.asks_bethink = effects.may_return_hits = True
            if command.program in ("cd", "pushd"):
                latest = resolved(command.words[-1] if command.words[1:] else "~", latest)
                continue
            for folder in dict.fromkeys((cwd, latest)):
                _add_paths(effects, command, folder)
    except TooIntricateError:
        add_outside(effects, "ran a command that is too intricate to judge")


def _outside_command(command: Command, config: TrustConfig) -> str:
    if any(path.startswith(("/dev/tcp/", "/dev/udp/")) for path in command.inputs + command.outputs):
        return "a command on a network socket"
    if command.program == "rsync" and any(re.match(r"[^/-][^/]+:", word) for word in command.words[1:]):
        return "rsync"
    program = command.program
    for name in (*_OUTSIDE_COMMANDS.get(program, ()), *config.tainting_commands):
        words = name.split()
        if words and program == program_name(words[0]) and _begins_with(command.words[1:], words[1:]):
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


def _add_paths(effects: Effects, command: Command, cwd: str) -> None:
    program, arguments = command.program, command.words[1:]
    operands = [word for word in arguments if word and not word.startswith("-")]
    values = [word.partition("=")[2] for word in arguments if "=" in word]
    paths = [resolved(word, cwd) for word in operands]
    effects.writes += [resolved(word, cwd) for word in command.outputs]
    effects.writes += [resolved(path, cwd) for text in command.fed + operands for path in PATCHED_FILE.findall(text)]
    if program in _WRITERS or (program in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", w) for w in arguments)):
        effects.writes += paths
    elif program in _COPIERS:
        effects.writes += paths[-1:]
    elif program == "dd":
        effects.writes += [resolved(word[3:], cwd) for word in operands if word.startswith("of=")]
    effects.reads += [cwd, *paths, *(resolved(word, cwd) for word in command.inputs + values if word)]
    effects.searches += [fixed_part(path) for path in paths if "**" in path]
    recursive = program.endswith("grep") and any(map(_RECURSIVE_OPTION.fullmatch, arguments))
    if recursive or program in _SEARCHERS or (program == "git" and arguments[:1] == ["grep"]):
        effects.searches += _search_roots(program, arguments, cwd)


def _search_roots(program: str, arguments: list[str], cwd: str) -> list[str]:
    if program in ("find", "tree"):
        roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), arguments))
    else:
        roots = [word for word in arguments if not word.startswith("-")][1:]  # the first is the pattern
        # Without knowing which options take a value, only a last word that looks like a path rules out this folder.
        if not roots or "/" not in roots[-1]:
            roots.append(".")
    return [fixed_part(resolved(root, cwd)) for root in roots or ["."]]
