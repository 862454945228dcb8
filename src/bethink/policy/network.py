"""Where a network client reads from. An option that is not known to be harmless may be a proxy: it hides the source."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bethink.core.addresses import is_loopback, source_at
from bethink.policy.effects import UNKNOWN
from bethink.policy.options import Arguments, parse
from bethink.policy.shell import Command

REMOTE_PATH = re.compile(r"(?:rsync|scp|sftp)://|(\[[^/\]]++\]|[^/:-][^/:]++):")


def _urls(arguments: Arguments) -> list[str]:
    return arguments.operands + arguments.values("--url")


def _first(arguments: Arguments) -> list[str]:
    return arguments.operands[:1]


def _host_before_port(arguments: Arguments) -> list[str]:
    return ["[::1]" if host == "::1" else host for host in arguments.operands[:1]]


def _after_method(arguments: Arguments) -> list[str]:
    """HTTPie's form, in which `:8000/health` is on this machine."""
    operands = arguments.operands
    has_method = len(operands) > 1 and re.fullmatch("get|head|post|put|patch|delete|options", operands[0].lower())
    return [re.sub(r"^:(?=\d)|^:(?=/|$)", lambda _: "localhost:", url) for url in operands[bool(has_method) :][:1]]


class Client(NamedTuple):
    flags: str = ""
    valued: str = ""
    redirects: str = ""  # flags with which it goes wherever the server sends it
    addresses: Callable[[Arguments], list[str]] = _urls


_CURL = Client(
    """-s -S -f -i -I -k -v -g -G -N -O -J -R -q -4 -6 -0 -# -Z --silent --show-error --fail --fail-with-body
    --fail-early --include --show-headers --head --insecure --verbose --globoff --get --no-buffer --remote-name
    --remote-name-all --remote-header-name --remote-time --disable --ipv4 --ipv6 --compressed --create-dirs --raw
    --http1.0 --http1.1 --http2 --http2-prior-knowledge --http3 --no-progress-meter --progress-bar --parallel --basic
    --digest --retry-connrefused --retry-all-errors --tlsv1.2 --tlsv1.3 --no-keepalive""",
    """-o -X -H -d -F -u -A -e -b -c -m -w -D -T -r -C -E -z --output --output-dir --request --header --data --json
    --data-raw --data-binary --data-urlencode --form --form-string --user --user-agent --referer --cookie --cookie-jar
    --max-time --connect-timeout --write-out --dump-header --upload-file --range --continue-at --cert --key --cacert
    --retry --retry-delay --retry-max-time --url --url-query --proto --max-redirs --max-filesize --limit-rate --noproxy
    --oauth2-bearer --stderr --trace --trace-ascii""",
    "-L --location --location-trusted",
)
_WGET = Client(
    """-q -v -S -c -N -4 -6 --quiet --verbose --no-verbose --server-response --continue --timestamping --spider
    --no-check-certificate --no-clobber --no-proxy --show-progress --content-disposition --retry-connrefused""",
    """-O -P -o -a -T -t -U -n --output-document --directory-prefix --output-file --append-output --timeout --tries
    --user-agent --header --post-data --post-file --method --body-data --user --password --max-redirect --progress
    --waitretry""",
)
_HTTPIE = Client(
    """-b -h -v -j -f -q -d -I --body --headers --verbose --json --form --quiet --download --check-status
    --ignore-stdin""",
    "-a -o -p --auth --output --print --timeout --verify --pretty",
    "-F --follow",
    _after_method,
)
_NETCAT = Client("-z -v -n -u -N -4 -6", "-w -q -G", addresses=_host_before_port)
_SSH_VALUED = "-p -l -i -o -E"
_SCP_VALUED = "-P -i -o -l"
CLIENTS = {
    "curl": _CURL,
    **dict.fromkeys(("wget", "wget2"), _WGET),
    **dict.fromkeys(("http", "https", "xh"), _HTTPIE),
    **dict.fromkeys(("nc", "ncat", "netcat"), _NETCAT),
    "telnet": Client(addresses=_host_before_port),
    "ssh": Client("-t -T -q -v -n -A -a -C -4 -6", _SSH_VALUED, addresses=_first),
    "grpcurl": Client("", "-d -H", addresses=_first),
    "wscat": Client(valued="-c --connect -x -H", addresses=lambda arguments: arguments.values("-c --connect")),
    "websocat": Client("-1 -n -t -E -v"),
    "aria2c": Client("-q -c", "-d -o -x -s --dir --out"),
}
_PLAIN_SSH_SETTING = re.compile(
    r"(?:BatchMode|ConnectTimeout|StrictHostKeyChecking|UserKnownHostsFile|LogLevel|IdentitiesOnly|Port|User)[= ]", re.I
)
_WORDS_THAT_ARE_FLAGS = ("-plaintext", "-insecure", "-dump", "-source", "-nolist", "-usebasicparsing", "-uri")


def arguments_of(command: Command) -> Arguments:
    words = [word for word in command.words[1:] if word.lower() not in _WORDS_THAT_ARE_FLAGS]
    return parse(words, CLIENTS.get(command.program, Client()).valued, ends_at_operand=command.program == "ssh")


def sources_of(command: Command) -> list[str]:
    """Loopback is among them. There are none if it connects to nothing, or only sends."""
    program = command.program
    if command.words[1:] in (["--version"], ["--help"], ["-V"]):
        return []
    if program in ("scp", "rsync"):
        return list(_copied_from(command))
    client, arguments = CLIENTS.get(program), arguments_of(command)
    if program == "ssh" and (arguments.has("-G") or not (command.words[1:] or command.is_relayed)):  # only prints
        return []
    if client is None:  # Only a whole URL is surely an address.
        client = Client(addresses=lambda given: [each if "://" in each else "" for each in given.operands])
    if not arguments.has_only(f"{client.flags} {client.valued} {client.redirects}"):
        return [UNKNOWN]
    if program == "ssh" and not all(map(_PLAIN_SSH_SETTING.match, arguments.values("-o"))):
        return [UNKNOWN]
    sources = [_source(address) for address in client.addresses(arguments)] or [UNKNOWN]
    if arguments.has(client.redirects):
        sources = [UNKNOWN if is_loopback(source) else source for source in sources]
    if any(re.match(r"(?i)\s*host\s*:|@", header) for header in arguments.values("-H --header")):
        sources = [source if is_loopback(source) else UNKNOWN for source in sources]  # Many sites share a server.
    return sources


def _source(address: str) -> str:
    """A variable in the path leaves the source in doubt, except on this machine."""
    host = source_at(re.split("(?<![:/])/", address, maxsplit=1)[0])
    return host if is_loopback(host) else source_at(address)


def _copied_from(command: Command) -> Iterator[str]:
    arguments = parse(command.words[1:], _SCP_VALUED if command.program == "scp" else "-e --rsh")
    is_rerouted = arguments.has("-J -F -S -e --rsh") or not all(map(_PLAIN_SSH_SETTING.match, arguments.values("-o")))
    operands = arguments.operands
    # What a command copies to another machine is only sent. An unknown option's value may pass for the last operand.
    only_sends = len(operands) > 1 and not any("$" in each or REMOTE_PATH.match(each) for each in operands[:-1])
    if only_sends and (command.program == "scp" or command.words[-1] == operands[-1]):
        return
    for operand in operands:
        if remote := REMOTE_PATH.match(operand):
            yield UNKNOWN if is_rerouted else source_at(remote[1] or operand.replace(remote[0], "ssh://", 1))
        elif "$" in operand:
            yield UNKNOWN
