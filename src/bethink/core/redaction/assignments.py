"""Values that are given to a name such as `password` or `api_key`, in settings, in code and in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from bethink.core.redaction import values
from bethink.core.redaction.finders import Finder, Span

_PASSWORD = r"pass(?:word|wd|wort|phrase|code)|[_.-]pass|sshpass|[_.-]pwd?|;pwd|密码"
_PASSWORD += r"|(?<=[\"'])(?:pass|pwd)|\b(?:pwd|psk)(?=[:=] ?[\"'])"
# In the environment, a name may go on to say which of several it is, or else that it is only about the secret.
_ABOUT = "ID|FILE|PATH|DIR|UR[LI]|NAME|TYPE|TTL|LEN|M[IA][NX]|EXPIR|TIME|HEADER|COMMAND|CMD|ENV|HASH|POLICY|RE"
_WHICH = rf"(?P<which>(?-i:(?<=[A-Z])(?:_(?!{_ABOUT})[A-Z0-9]{{1,12}}){{1,2}}(?==)))?"
_KEY_KINDS = "api|access|secret|private|account|auth|app|client|encryption|signing|master|license|session|subscription"
_KEY = rf"secret|token|(?:{_KEY_KINDS})[_ .-]?key(?:_base|-data)?"
# These name many harmless things too.
_VAGUE = r"_key|auth|authorization|credentials?|session_?id|\bpass(?<!--- PASS)|\bpwd|salt|pepper"
_PLAIN = r"""[^\s"'`\\,;&<>(){}\[\]，。；]"""
_QUOTED = r"""\\?(?P<quote>["'`])(?P<quoted>(?![ ,)])(?:(?!(?P=quote))[^\n\\]){4,2000}+)"""
_VALUE = rf"{_QUOTED}|(?P<bare>{_PLAIN}{{4,2000}}+)(?![(\[])"
_SIGN = r"""\\?["']?(?:\]|\*\*)?[ \t]{0,20}+(?::=|=>|[:=：]|\((?=["']))(?:\*\*)?[ \t\xa0]{0,20}+"""
_LINK = rf"{_SIGN}|(?: for [\w .@-]{{1,40}}?)?(?: is:?| was| to|:) | |是"
# The value is only looked at, since it may itself be a name, as in "the secret token=…".
_NAME = rf"(?P<password>{_PASSWORD})|{_KEY}|(?P<vague>{_VAGUE})"
_ASSIGNED = re.compile(rf"(?i)(?:{_NAME}){_WHICH}(?=(?P<link>{_LINK})(?:{_VALUE}))")
_NAME_END = "pass(?:word|wd|wort|phrase|code)?|pwd?|secret|token|key(?:_base|-data)?|auth(?:orization)?|credentials?"
_CUE = (
    rf"""(?:{_NAME_END}|session_?id|salt|pepper)[\\"'\]* \t]*(?:[:=]|：)"""
    r"|(?:pass(?:word|wd|wort|phrase|code)|[_.-]pass) "
    r"|(?:secret|token|key)(?: for |(?: is| was| to)? \S{16})|密码|psk|(?:password|secret|token|key)_\w+=|password\("
)
# A password goes on past a sign that would end any other value, unless the next field starts there.
_REST_OF_PASSWORD = re.compile(rf"(?:[&;,<>(){{}}\[\]]{{1,3}}(?![\w .-]{{1,40}}=|/){_PLAIN}++)*+")
_VARIABLE = re.compile(r"(?i)(?:[a-z]+_){0,2}(?:pass|password|passwd|pwd|secret|token|key)")
_DESCRIBED = re.compile(r" (?:hash|enc(?:od|rypt)ed|salted|protected|derived|signed|based|wrapped|escaped|long\b)")
_MAIL_ADDRESS = re.compile(r"[a-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z]{2,})+")


def _assigned(text: str) -> Iterator[Span]:
    done = 0
    for match in _ASSIGNED.finditer(text):
        start, end = match.span("quoted" if match["quote"] else "bare")
        value = match["quoted"] or match["bare"].rstrip(".:")
        if match.start() >= done and _is_secret(match, value):
            rest = _REST_OF_PASSWORD.match(text, end) if match["password"] and match["bare"] else None
            done = rest.end() if rest and rest[0] else start + len(value)
            yield start, done


def _is_secret(match: re.Match[str], value: str) -> bool:
    name, link = match[0], match["link"]
    in_environment = name.isupper() and link == "="  # where a bare word is a value, not a variable
    if not value or values.is_reference(value) or values.is_fact(value):
        return False
    if match["bare"] and not in_environment and _is_remark(match, value):
        return False
    is_pair = "=" in value.rstrip("=")
    if match["vague"] and is_pair:
        return False
    mixed = values.is_mixed(value)
    if (link == "(" and not (match["password"] and mixed)) or (match["which"] and not mixed):
        return False
    if not any(sign in link for sign in ":=：(") or link.startswith((" is", " for")):  # prose, or an option
        if match["vague"] or " " in value or (is_pair and link == " "):
            return False
        if match["password"]:
            return (mixed and len(value) >= 6) or (link == " is " and match["quote"] in ("'", '"'))
        return mixed and len(value) >= 16 and values.looks_generated(value)
    if match["password"]:
        starts_a_sentence = match["bare"] and ":" in link and match.string.startswith(" ", match.end("bare"))
        return mixed or not starts_a_sentence
    if " " in value or not value.isascii() or len(value) < 8:
        return False
    if match["vague"]:
        is_id = values.is_identifier(value) and not in_environment and "auth" not in name.lower()
        return not is_id and (values.looks_generated(value) or (mixed and value.isalnum()))
    return mixed or (in_environment and not value.isdigit()) or (len(value) >= 20 and _may_be_key(match, value))


def _is_remark(match: re.Match[str], value: str) -> bool:
    """A word about the secret, or a variable that holds it."""
    word = value.rstrip("!?*")
    if values.is_description(word) or (len(word) < 60 and _VARIABLE.fullmatch(word)):
        return True
    return bool(_DESCRIBED.match(match.string, match.end("bare")) or _MAIL_ADDRESS.fullmatch(word))


def _may_be_key(match: re.Match[str], value: str) -> bool:
    return bool(match["quote"]) or values.looks_generated(value) or ("_" not in value and value.islower())


FINDERS = [Finder(_CUE, _assigned)]
