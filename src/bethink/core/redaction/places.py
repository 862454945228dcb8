"""Places where a password stands without a name of its own: in addresses, options, headers, SQL and some files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from bethink.core.redaction import values
from bethink.core.redaction.finders import Finder, Span

# In each pattern, the last group that matched goes, and what introduces it stays.
_QUOTED = r"""\\?"([^\n"\\]{1,500})\\?"|'([^\n']{1,500})'"""
_ARGUMENT = rf"""(?:{_QUOTED}|([^\s"'`\\|;&-][^\s"'`\\]{{0,500}}))"""
_OPTIONS = r"\b(?:[^\n|;&]|\\\n){0,300}? "
_QUOTE = r"""\\?["']?"""
_NAME_END = "(?:passw(?:or)?d|passphrase|pwd|secret|token|(?:api|access|secret|private|account)[_.-]?key)"
_NAME = rf"[\w.-]{{0,40}}{_NAME_END}"
_PARAMETERS = r"key|code|auth|jwt|sid|(?:x-amz-|x-goog-|oauth_)?signature|jsessionid|phpsessid"
_SQL_ACCOUNT = r"(?i:\b(?:(?:create|alter) (?:user|role)|grant)\b[^;]{0,200}?)"

# The programs that take a password after an option, and the option.
_PASSWORD_OPTIONS = {
    r"mysql\w*|mariadb[\w-]*|7za?|unrar|rar": "-p",
    r"redis-cli|valkey-cli|keydb-cli": "(?:-a|--pass) +",
    r"(?:docker|podman|buildah|skopeo|nerdctl|oras|registry|az|oc|cf|fly|argocd) login": "-p[ =]?",
    r"mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell|twine|rdesktop|useradd": "-p +",
    r"sqlcmd|bcp|isql|ipmitool|mosquitto_[ps]ub|zip|unzip": "-P *",
    r"ldap(?:search|add|modify|delete|whoami|passwd)|(?:add|set)-(?:generic|internet)-password": "-w +",
    r"keytool|jarsigner": "-(?:src|dest)?(?:store|key)pass +",
    r"openssl": r"(?:-k +|-pass\w{0,4} +pass:)",
    r"ssh-keygen": "-[NP] +",
    r"htpasswd": r"-\w{0,4}b\w{0,4} +(?:-\w+ +)?\S{1,200} +\S{1,100} +",
    r"smbclient|rpcclient": r"-U *[^\s%]{1,100}%",
    r"lftp": r"-u +[^\s,]{1,100},",
    r"sqlplus": r"\w{1,100}/",
}
_COOKIES = re.compile(r"""(?i)(?:cookie\\?["']? ?[:=]| -b| --cookie) *\\?["']?((?:[\w.-]{1,99}=[^\s;"'\\]*+;? ?)++)""")
_COOKIE = re.compile(r"([\w.-]+)=([^\s;]*)")
_LOGIN_COOKIE = re.compile(r"(?i)sess|sid|auth|token|jwt|csrf|xsrf|login|remember")


def _place(cue: str, pattern: str, is_secret: Callable[[str], bool] = bool) -> Finder:
    def find(text: str) -> Iterator[Span]:
        for match in re.finditer(pattern, text):
            group = match.lastindex or 0
            if not values.is_reference(match[group]) and is_secret(match[group]):
                yield match.span(group)

    return Finder(cue, find)


def _cookies(text: str) -> Iterator[Span]:
    for header in _COOKIES.finditer(text):
        for cookie in _COOKIE.finditer(text, *header.span(1)):
            name, value = cookie.groups()
            is_login = _LOGIN_COOKIE.search(name) and len(value) >= 6
            if (is_login or (len(value) >= 16 and values.looks_generated(value))) and not values.is_reference(value):
                yield cookie.span(2)


def _is_no_word(value: str) -> bool:
    return not (value.isalpha() and value[1:].islower())


def _is_no_description(value: str) -> bool:
    return not (values.is_description(value) or values.is_fact(value))


def _is_key(value: str) -> bool:
    return len(value) >= 8 and (values.is_mixed(value) or values.looks_generated(value))


_IN_ADDRESSES = [
    _place(r"://\S*@", r"://[^\s/:@]{0,200}+:(?!\d+[/?#])([^\s/]{1,200}|[^\s@]{1,200})@(?=[\w\[])"),
    _place(r"://[\w-]*@", r"https?://([\w-]{20,200})@(?=\w)", _is_key),
    _place("jdbc:oracle", r"jdbc:oracle:\w{1,9}:\w{1,100}/([^\s@]{1,200})@"),
    _place(r"@(?:tcp|unix)\(", r"(?<=\w):([^\s:]{1,200})@(?:tcp|unix)\("),
    _place(r"[?&;]sig=", r"[?&;]sig=([\w%.~+/=-]+)", _is_key),
    _place(rf"[?&;](?:{_PARAMETERS})=", rf"(?i)[?&;](?:{_PARAMETERS})=([\w%.~+/=-]{{12,}})", values.looks_generated),
    _place(r"hooks\.slack", r"hooks\.slack\.com/(?:services|workflows|triggers)/([\w/-]{20,})"),
    _place(r"/api/webhooks/", r"discord(?:app)?\.com/api/webhooks/([\w/-]{20,})"),
]
_ON_COMMAND_LINES = [
    *(
        _place(rf"\b(?:{programs}) ", rf"\b(?:{programs})(?={_OPTIONS}{option}{_ARGUMENT})")
        for programs, option in _PASSWORD_OPTIONS.items()
    ),
    _place(
        "net user |rabbitmqctl ",
        rf"(?:\bnet user|rabbitmqctl (?:add_user|change_password)) +[^\s/]{{1,100}} +{_ARGUMENT}",
        _is_no_word,
    ),
    _place("vault login", rf"vault login +{_ARGUMENT}", _is_key),
    _place("-securestring", rf"(?i)ConvertTo-SecureString +(?:-String +)?(?:{_QUOTED})"),
    _place("sshpass", rf"sshpass +-p *{_ARGUMENT}"),
    _place(
        r"\b(?:curl|https?|xh) ",
        rf"\b(?:curl|https?|xh){_OPTIONS}(?:-[a-zA-Z]{{0,4}}[uU]|--(?:proxy-)?user|-a|--auth)[ =]?"
        r"""["']?[^\s:]{1,100}:(?!//)([^\s"']+)""",
    ),
    _place(
        r"--[\w-]*pass",
        rf"(?<!\S)--(?:[a-z]+-){{0,3}}(?<!no-)(?<!ask-)pass(?:word|wd|phrase)? {_ARGUMENT}(?= -|$|\n)",
        _is_no_description,
    ),
    _place(
        r"sudo -s|chpasswd|--password-stdin",
        rf"\becho +(?:-n +)?{_ARGUMENT} *\| *(?:sudo -S|(?:sudo )?chpasswd|[^\n|]{{0,200}}?--password-stdin)",
    ),
]
_IN_HEADERS = [
    Finder("cookie| -b ", _cookies),
    _place(
        "authorization",
        r"""(?i)authorization\\?["']?\]?\s?[:=,]\s?\\?["']?(?:basic|bearer|token|api-?key|bot|key|ssws|splunk|ntlm)"""
        r" +([\w.~+/=-]{8,})",
        _is_no_description,
    ),
    _place("bearer ", r"[Bb]earer +(?=[\w.~+/-]{0,200}\d)([\w.~+/=-]{16,})"),
]
_IN_SQL = [
    _place("identified ", rf"(?:IDENTIFIED|{_SQL_ACCOUNT} identified) (?i:(?:with \w{{1,40}} )?by) +(?:{_QUOTED})"),
    _place("identified by ", r"IDENTIFIED BY (\w[^\s;]{3,200})", _is_no_word),
    _place(r"password e?\\?'", rf"(?:\bPASSWORD|{_SQL_ACCOUNT} password) [Ee]?'([^\n']{{1,500}})'"),
    _place(r"set password", rf"(?i)set password(?: for \S{{1,200}})? ?= ?(?:password\()?(?:{_QUOTED})"),
]
# A name and its value as two parts: in XML, in Kubernetes' YAML, or as a function's arguments.
_IN_PAIRS = [
    _place(
        rf"</[\w:.-]*{_NAME_END}>",
        rf"(?i)<(?:\w{{1,20}}:)?{_NAME}(?: [^<>\n]{{0,200}})?>\s{{0,40}}+(?:<!\[CDATA\[)?"
        r"([^<>\n]{2,2000}?)(?:\]\]>)?(?:\n\s{0,40}+)?</",
        _is_no_description,
    ),
    _place(
        rf"{_NAME_END}{_QUOTE},?\s+{_QUOTE}value",
        rf"(?i)(?:name|key){_QUOTE}[:=] ?{_QUOTE}{_NAME}{_QUOTE},?\s{{1,40}}{_QUOTE}value{_QUOTE}[:=] ?{_ARGUMENT}",
        _is_no_description,
    ),
    _place(f"{_NAME_END}</key>", rf"(?i)<key>{_NAME}</key>\s{{0,40}}<string>([^<\n]{{2,2000}})<"),
    _place(rf"""{_NAME_END}["'], ?["']""", rf"""(?i)\(["']{_NAME}["'], ?(?:{_QUOTED})""", _is_key),
    _place(
        r"(?:auth=?|login)\(", rf"""(?i)(?:auth=?|login)\(["'][^\n"']{{1,100}}["'], ?(?:{_QUOTED})\)""", _is_no_word
    ),
]
_IN_FILES = [
    _place(  # .pgpass, but neither an IPv6 address nor a line that grep has printed
        r":(?:\d{4,5}|\*):[\w.*-]+:[\w.@*-]+:",
        r"""(?<![^\s"'`])(?!(?:[0-9a-fA-F]{1,4}:){5})(?![\w./-]{1,200}\.(?:py|go|[jt]s|rs|c|h|md|txt|log):)"""
        r"""(?:[\w./-]{1,200}|\*):(?:\d{4,5}|\*):(?:[A-Za-z_][\w.@-]{0,99}:|\*:){2}([^\s"'`]+)""",
    ),
    _place(  # .netrc
        r"login\s+\S+\s+password\s",
        rf"\b(?:machine\s+\S{{1,200}}|default)\s+login\s+\S{{1,200}}\s+password\s+{_ARGUMENT}",
    ),
    _place("requirepass|masterauth", rf"\b(?:requirepass|masterauth) +{_ARGUMENT}(?= *(?:$|\n| -))"),
]
FINDERS = [*_IN_ADDRESSES, *_ON_COMMAND_LINES, *_IN_HEADERS, *_IN_SQL, *_IN_PAIRS, *_IN_FILES]
