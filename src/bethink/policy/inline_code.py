"""The addresses in code that a command line hands to an interpreter. Whether it fetches them cannot be told."""

from __future__ import annotations

import re

from bethink.core.addresses import source_at
from bethink.policy.effects import UNKNOWN
from bethink.policy.shell import Command

_INTERPRETER = re.compile(
    r"(?:i?python|pypy|py|node(?:js)?|deno|bun|tsx|ts-node|zx|j?ruby|irb|perl|raku|php|lua(?:jit)?|r|rscript|julia|ghci?"
    r"|elixir|erl|groovy|scala|kotlin|jshell|swift|clojure|bb|racket|guile|tclsh|osascript|pwsh|powershell|duckdb)"
    r"[\d.]*+w?"
)
_CODE_OPTION = re.compile(
    r"-[A-Za-z]{0,5}[ceEpr]|-[cer]\W.*|--(?:eval|print|exec|command)\b.*|-[cC]ommand|-?eval", re.S
)
# What follows an address shows whether the code goes on to add to it.
_URL = re.compile(r"""((?:https?|ftp|wss?):(?:\\?/){2}[^\s'"`<>)\\,;]*+)(\\?['"`]\s*+[+.%&~]|\\[^'"n])?""", re.I)


def is_interpreter(program: str) -> bool:
    return bool(_INTERPRETER.fullmatch(program))


def sources_of(command: Command) -> list[str]:
    """None for a script in a file, whatever its arguments are."""
    arguments = command.words[1:]
    if not is_interpreter(command.program) or not (command.fed or any(map(_CODE_OPTION.fullmatch, arguments))):
        return []
    return sources_in("\n".join(arguments + command.fed))


def sources_in(code: str) -> list[str]:
    sources = [_source(url, bool(goes_on)) for url, goes_on in _URL.findall(code)]
    return [*sources, UNKNOWN] if sources and re.search("(?i)prox(?:y|ies)", code) else sources


def _source(url: str, goes_on: bool) -> str:
    fixed, *filled_in = re.split(r"[{$]|#\{|%[sd]", url, maxsplit=1)
    if not goes_on and not filled_in:
        return source_at(url)
    # The rest of the address is unknown, so only a host that has ended, and that is no forge, is certain.
    source = source_at(f"{fixed}/../")
    return source if fixed.count("/") > 2 else UNKNOWN
