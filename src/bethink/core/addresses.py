"""Name the host, or the repository on a forge, that an address leads to. Whatever is in doubt has no name."""

from __future__ import annotations

import re

_ADDRESS = re.compile(
    r"(?:(?:https?|s?ftp|wss?|ssh|git|git\+ssh)://)?(?:[\w.~%:+=-]*+@)?"
    r"(?P<host>[a-z0-9_][a-z0-9_.-]{0,252}+|\[[0-9a-f:]{2,45}\])(?::\d{1,5})?"
    r"(?:/(?P<path>[^?#\\$`\s]*+))?(?:[?#][^$`]*+)?",
    re.ASCII,
)
_SCP_ADDRESS = re.compile(r"(?:[\w.-]++@)?([\w.-]{2,}+):(?!//)/?(.+)")
_NAME = re.compile(r"(?!\.+$)[\w.-]{1,100}", re.ASCII)
# A path with one of these can end up anywhere on its host: a step up, or a pattern that curl or a shell expands.
_WANDERS = re.compile(r"(?:^|/|%2f|%5c)(?:\.|%2e){2}(?:$|[/;%])|[{\[]")
_LOOPBACK = re.compile(r"localhost|127(?:\.\d{1,3}){3}|0\.0\.0\.0|\[::1\]")

# By host: the forge that it serves, and what comes before a repository's name in a path.
_FORGES = {
    "github.com": ("github.com", ""),
    "www.github.com": ("github.com", ""),
    "api.github.com": ("github.com", "repos/"),
    "codeload.github.com": ("github.com", ""),
    "raw.githubusercontent.com": ("github.com", ""),
    "gitlab.com": ("gitlab.com", "(?:api/v4/projects/)?"),
    "bitbucket.org": ("bitbucket.org", ""),
    "api.bitbucket.org": ("bitbucket.org", r"2\.0/repositories/"),
    "codeberg.org": ("codeberg.org", "(?:api/v1/repos/)?"),
}


def source_at(address: str) -> str:
    """`docs.python.org` or `github.com/acme/shop`. A forge's page outside any repository gives its host."""
    host, path = _split(address)
    if host not in _FORGES:
        return host
    if _WANDERS.search(path):
        return ""
    forge, prefix = _FORGES[host]
    before = re.match(prefix, path)
    names = path[before.end() :].rstrip("/").split("/") if before else []
    if forge != "gitlab.com":
        names = names[:2]
    elif before and before[0]:
        names = names[0].split("%2f")
    else:  # Its groups nest.
        names = re.split(r"/-(?:/|$)|\.git/", "/".join(names))[0].split("/")
    return repository_name(forge, "/".join(names)) if len(names) > 1 else host


def repository_at(remote: str) -> str:
    """The repository that git reaches by this address, on any host."""
    if "://" not in remote:
        short = _SCP_ADDRESS.fullmatch(remote)
        return repository_name(short[1], short[2]) if short else ""
    host, path = _split(remote)
    return repository_name(host.removeprefix("www."), path)


def repository_name(host: str, path: str) -> str:
    names = [host, *path.strip("/").removesuffix(".git").split("/")]
    return "/".join(names).lower() if len(names) < 20 and all(map(_NAME.fullmatch, names)) else ""


def is_loopback(host: str) -> bool:
    return bool(_LOOPBACK.fullmatch(host))


def _split(address: str) -> tuple[str, str]:
    # Only ASCII's letters are lowered: the Kelvin sign would otherwise become a `k`.
    found = _ADDRESS.fullmatch(address.encode(errors="replace").lower().decode())
    return (found["host"].removesuffix("."), found["path"] or "") if found else ("", "")
