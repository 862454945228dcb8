"""Which repositories a command of `gh` or `glab` reads from."""

from __future__ import annotations

import re
from collections.abc import Callable

from bethink.core.addresses import repository_at, repository_name, source_at
from bethink.policy import graphql
from bethink.policy.effects import UNKNOWN
from bethink.policy.options import Arguments, parse
from bethink.policy.shell import Command

HOSTS = {"gh": "github.com", "glab": "gitlab.com"}
REPOSITORY_VARIABLES = {"gh": "GH_REPO", "glab": "GITLAB_REPO"}

_VALUED = """-R -q -t -L -b -B -H -F -S -A -X -D -O -n --repo --json --jq --template --limit --title --body --body-file
    --base --head --search --author --assignee --label --state --branch --workflow --job --commit --dir --output --name
    --pattern --method --header --field --raw-field --input --hostname --cache --owner --notes --attempt --interval"""
# These print an address or a fixed sentence. `close` and `reopen` print the title, which anyone may have chosen.
_ONLY_SEND = {
    "pr": "create new comment edit review ready merge lock unlock update-branch",
    "mr": "create new note comment approve",
    "issue": "create new comment note edit lock unlock",
    "release": "create new upload edit delete delete-asset",
    "run": "rerun cancel delete",
    "gist": "create new delete",
}
_IN_ONE_REPOSITORY = ("pr", "mr", "issue", "release", "run", "discussion", "browse")
_WIDER_SEARCH = re.compile(r"(?i)\b(?:repo|org|user|owner):|\bOR\b|\$")
_OWN_REPOSITORY = re.compile(r"repos/(?:\{owner\}/\{repo\}|:owner/:repo)(?=[/?]|$)|projects/:(?:id|fullpath)(?=/|$)")
_API_ROOTS = {"gh": "api.github.com/", "glab": "gitlab.com/api/v4/"}


def arguments_of(command: Command) -> Arguments:
    return parse(command.words[1:], f"{_VALUED} -f -p" if "api" in command.words[1:2] else _VALUED)


def sources_of(command: Command, own: Callable[[], list[str]]) -> list[str]:
    """None if it only sends. `own` gives the repositories that it uses when it is told of none."""
    arguments, host = arguments_of(command), HOSTS[command.program]
    noun, verb, *operands = [*arguments.operands, "", ""][: max(2, len(arguments.operands))]
    if verb in _ONLY_SEND.get(noun, "").split() or arguments.has("--help"):
        return []
    if arguments.has("--hostname --owner --group -g"):
        return [UNKNOWN]
    named = [repository_given(each, host) for value in arguments.values("-R --repo") for each in value.split(",")]
    if noun == "api":
        return _api_sources(command.program, verb, arguments, lambda: named or own())
    if noun == "search":
        return [UNKNOWN] if any(map(_WIDER_SEARCH.search, operands)) else named or [UNKNOWN]
    if noun == "repo":
        return [repository_given(each, host) for each in operands] or named or own()
    if noun not in _IN_ONE_REPOSITORY or any(map(_WIDER_SEARCH.search, arguments.values("-S --search"))):
        return [UNKNOWN]
    # A pull request or an issue may be given by its address, which then counts for more than the folder.
    addressed = {each: _repository_of_item(each, host) for each in [verb, *operands] if re.search(r"://|[$#]", each)}
    elsewhere = [source for source in addressed.values() if source is not None]
    is_addressed = verb != "list" and len(operands) == 1 and addressed.get(operands[0]) is not None
    return elsewhere + (named or ([] if is_addressed else own()))


def repository_given(value: str, host: str) -> str:
    """As `--repo` takes it: OWNER/NAME, HOST/OWNER/NAME or an address."""
    if ":" in value:
        return repository_at(value)
    first, _, rest = value.partition("/")
    if "/" in rest and ("." in first or host == HOSTS["gh"]):
        return repository_name(first, rest)
    return repository_name(host, value) if rest else UNKNOWN


def _repository_of_item(item: str, host: str) -> str | None:
    if "://" in item:
        return source_at(item)
    return None if re.fullmatch(r"#\d+", item) else repository_given(item.partition("#")[0], host)


def _api_sources(program: str, endpoint: str, arguments: Arguments, own: Callable[[], list[str]]) -> list[str]:
    path = endpoint.removeprefix("/")
    if path == "graphql" and program == "gh":
        fields = dict(each.partition("=")[::2] for each in arguments.values("-f -F --field --raw-field"))
        asked = [UNKNOWN] if arguments.has("--input") else graphql.repositories_asked(fields)
        named = [each and repository_name(HOSTS[program], each) for each in asked if each != "{owner}/{repo}"]
        return named + (own() if len(named) < len(asked) else [])
    if placeholder := _OWN_REPOSITORY.match(path):
        rest = path[placeholder.end() :].replace("{branch}", "branch")
        return own() if source_at(f"{HOSTS['gh']}/owner/name{rest}") else [UNKNOWN]
    source = source_at(path if "://" in path else _API_ROOTS[program] + path)
    # `glab` takes its host from the folder's remote.
    return [source if "/" in source else UNKNOWN, *(own() if program == "glab" else ())]
