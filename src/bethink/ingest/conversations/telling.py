"""Decide whether what a command line prints tells something that is worth keeping, and safe to keep."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bethink.ingest.conversations.messages import subcommand
from bethink.policy.shell import Command, runs_another


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READERS = _names(
    """cat tac nl head tail sed awk gawk less more bat batcat cut tr sort uniq column fold rev paste jq yq xxd od
    hexdump strings base64 zcat diff grep egrep fgrep zgrep rg ag ack find fd tree ls get-content gc type
    select-string select-object get-childitem"""
)
# These add nothing of their own to a line.
_SILENT = _names("cd pushd popd pwd echo printf true false : test [ [[ for done fi esac } read set export sleep tee")
_ECHOES = _names("echo printf write-output")
_GIT_READERS = _names("show diff blame annotate grep cat-file ls-files ls-tree")
_GIT_SUMMARY = re.compile(r"--(?:(?:short|num|dir)?stat\b.*|name-(?:only|status)|summary|check|no-patch|quiet)|-s")
_GIT_PATCH = ("-p", "-u", "--patch")

_ENVIRONMENT_PRINTERS = _names("env printenv")
_VARIABLE_LISTERS = _names("export declare typeset")
_CREDENTIAL_PRINTERS = re.compile(
    r"""(?:gh|glab)\ auth\ (?:token|git-credential|status\ (?:.*\ )?(?:-t|--show-token))
      | git\ credential | (?:git|docker)-credential- | security\ (?:find-\w+-password|dump-keychain)
      | aws\ (?:.*\ )?(?:export-credentials|configure\ get|assume-role)
      | aws\ (?:.*\ )?get-(?:session-token|login-password|secret-value|parameter)
      | gcloud\ (?:.*\ )?(?:print-\w+-token|secrets\ versions\ access)
      | az\ (?:account\ get-access-token|keyvault\ secret)
      | (?:kubectl|oc)\ (?:.*\ )?(?:get\ secrets?|config\ view|create\ token) | vault\ (?:read|kv\ get|print|token)
      | op\ (?:read|item\ get|inject) | (?:pass|gopass|sops|secret-tool|bw)\  | doppler\ secrets | npm\ token
      | (?:heroku|fly|flyctl)\ (?:auth.token|config) | (?:docker\ compose|docker-compose)\ config
      | \S+\ (?:.*\ )?auth\ token\b | \S+\ .*\ (?:env|printenv)$ | (?:go|mise|direnv)\ (?:env|export)$
      | systemctl\ (?:.*\ )?show-environment | ps\ [a-z]*e[a-z]*(?:\ |$) | (?:docker|podman)\ (?:\w+\ )?inspect
      | \S+\ env:""",
    re.VERBOSE,
)
_SECRETS_FILE = re.compile(
    r"""(?:^|[/\\:=])(?:\.env(?:rc|\.(?!example|sample|template)[\w.-]+|\*)?|[\w-]+(?<!process)\.env|\.dev\.vars|[._]netrc
      | \.(?:npmrc|pypirc|pgpass|git-credentials)|id_(?:rsa|dsa|ecdsa|ed25519)|[\w.-]+\.(?:pem|key|p12|tfvars|tfstate)
      | \.?(?:credentials|secrets?|auth|tokens?)\.(?:json|ya?ml|toml|txt)|\.aws/credentials|\.kube/config
      | \.docker/config\.json|gh/hosts\.yml|etc/shadow|proc/[^/]+/environ)$""",
    re.VERBOSE,
)
_VARIABLE = re.compile(r"\$(?:\{|env:)?([A-Z][A-Z\d_]+)|\$\{?(\w*(?:token|secret|pass|key)\w*)")
_ASSIGNED = re.compile(r"""(?:^|[;&|(\n]|\b(?:export|local|do|then) ) ?(\w++)=(?!"?\$[{A-Za-z])""")
_HARMLESS_VARIABLES = _names("PWD HOME USER PIPESTATUS SECONDS RANDOM LASTEXITCODE")
_ENVIRONMENT_IN_SCRIPT = re.compile(
    r"os\.environ\b(?!\[|\.(?:set|update|copy|pop))|process\.env\b(?![.\[])|import environ\b"
)
_NAMES_FILES_ONLY = _names("ls test [ source . cp mv rm touch chmod stat")
_PATH_LIKE = re.compile(r"""[^\s"'`(),;]+""")
_LONGEST_JUDGED, _LONGEST_SCRIPT = 500, 5000


def prints_something_telling(line: str, commands: Sequence[Command]) -> bool:
    """False if the line only reads or searches files, or if any part of it may print the environment or a secret."""
    acting = [command for command in commands if command.words and not runs_another(command)]
    if may_print_secrets(line, acting):
        return False
    outer = [command for command in acting if not command.is_substituted]
    echoes_a_result = any("$(" in word for each in outer if each.program in _ECHOES for word in each.words)
    is_reading = any(_only_reads(command) and command.program not in _SILENT for command in outer)
    return not all(map(_only_reads, outer if is_reading and not echoes_a_result else acting))


def does_more_than_read(commands: Sequence[Command]) -> bool:
    return any(each.words and not runs_another(each) and not _only_reads(each) for each in commands)


def may_print_secrets(line: str, commands: Sequence[Command]) -> bool:
    known = _HARMLESS_VARIABLES | set(_ASSIGNED.findall(line))  # What the line works out is not the environment's.
    return any(_may_print_secrets(each, known) for each in commands if each.words and not runs_another(each))


def _only_reads(command: Command) -> bool:
    if command.program != "git":
        return command.program in _READERS or command.program in _SILENT
    name, *arguments = subcommand(command)[1:] or [""]
    has_patch = any(word in _GIT_PATCH for word in arguments)
    if name in _GIT_READERS:
        return has_patch or not any(map(_GIT_SUMMARY.fullmatch, arguments))
    return name == "log" and has_patch


def _may_print_secrets(command: Command, known_variables: frozenset[str]) -> bool:
    program, arguments = command.program, command.words[1:]
    if program in _ENVIRONMENT_PRINTERS or (program == "set" and not arguments):
        return True
    if program in _VARIABLE_LISTERS:
        return "-p" in arguments or all(word.startswith("-") for word in arguments)
    if program in _ECHOES or (program == "cat" and command.fed):
        names = {upper or lower for text in arguments + command.fed for upper, lower in _VARIABLE.findall(text)}
        return not command.outputs and not names <= known_variables
    if _CREDENTIAL_PRINTERS.match(" ".join(subcommand(command))[:_LONGEST_JUDGED]):
        return True
    if any(map(_ENVIRONMENT_IN_SCRIPT.search, arguments + command.fed)):
        return True
    if program in _NAMES_FILES_ONLY or (program == "git" and not _only_reads(command)):
        return False
    # Also within a script or a remote command.
    words = (word for text in arguments + command.inputs for word in _PATH_LIKE.findall(text[:_LONGEST_SCRIPT]))
    return any(_SECRETS_FILE.search(word[-_LONGEST_JUDGED:]) for word in words if not word.startswith("-"))
