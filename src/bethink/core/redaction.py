"""Take credentials out of text before it is stored, logged or embedded.

Secrets are known by their shape or by the name that they are given, never by looking random: commit hashes and
UUIDs are what people search for. Every pattern is bounded or anchored, so the time is linear in the text.
"""

from __future__ import annotations

import re

REDACTED = "[redacted]"

# A key that was cut short has no END line; then its header fields and base64 lines go.
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:(?!-----).)*+-----END [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"|(?:(?:\s|\\[nr])++(?:[A-Za-z-]{4,12}: [\w,.-]++|[A-Za-z0-9+/=]{16,}+))*+)",
    re.DOTALL,
)

_TOKEN_SHAPES = (
    r"sk-(?:ant|proj|or|svcacct|admin)-[\w-]{16,}",  # Anthropic, OpenAI, OpenRouter
    r"sk-[\w-]{0,20}[A-Za-z0-9]{20}[\w-]*",
    r"[sr]k_(?:live|test)_\w{16,}|whsec_\w{24,}",  # Stripe
    r"gh[pousr]_\w{20,}|github_pat_\w{22,}|glpat-[\w-]{20,}",
    r"(?:AKIA|ASIA)[A-Z0-9]{16}\b",  # AWS
    r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",  # Google
    r"xox[abeprs]-[\w-]{10,}|xapp-\d-[\w-]{10,}",  # Slack
    r"(?:hf|npm|gsk|r8|dop_v1|shpat|sbp|lin_api|ntn)_[A-Za-z0-9]{30,}",
    r"(?:xai|pplx|nvapi|tvly)-[A-Za-z0-9][\w-]{30,}",
    r"pypi-AgE[\w-]{30,}|hvs\.[\w-]{24,}|AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",  # SendGrid
    r"(?:bot)?\d{8,10}:AA[\w-]{30,}",  # Telegram
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # a JSON Web Token
)
_SHORTEST_TOKEN = 15
_LONGEST_SPLIT = 1_000_000  # A list of its words takes twenty times the memory of a text.
# A token starts a word, also straight after a line break that is still escaped.
_TOKEN = re.compile(rf"(?:(?<![A-Za-z0-9_-])|(?<=\\[nt]))(?:{'|'.join(_TOKEN_SHAPES)})", re.ASCII)

# In each of these the group `secret` goes, and what introduces it stays. Most text has none of a pattern's cues,
# which is far quicker to see than that it has no match.
_INTRODUCED = {
    ("://",): re.compile(r"://[^\s/:@]{0,200}+:(?!\d+[/?#])(?P<secret>[^\s/]{1,200}|[^\s@]{1,200})@(?=[\w\[])"),
    ("hooks",): re.compile(r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{20,})"),
    ("authorization",): re.compile(
        r"(?i)authorization\\?[\"']?\s?[:=]\s?\\?[\"']?(?:basic|bearer|token) +(?P<secret>[\w.~+/=-]{8,})"
    ),
    ("bearer",): re.compile(r"Bearer +(?=[\w.~+/-]{0,200}\d)(?P<secret>[\w.~+/=-]{16,})"),
    ("curl",): re.compile(
        r"curl\b[^\n|;]{0,300}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,100}:(?P<secret>[^\s\"'$][^\s\"']*)"
    ),
    ("sshpass", "mysql"): re.compile(
        r"(?:sshpass +-p *|mysql(?:dump)?\b[^\n|;]{0,200}? -p)[\"']?(?P<secret>[^\s\"'$][^\s\"']*)"
    ),
}

_NAME_CUES = ("pass", "pwd", "secret", "token", "key")
_NAMES = r"pass(?:word|wd|phrase)|_pass|_pwd|secret|token|(?:api|access|secret|private|account|auth)[_ -]?key"
_VALUE = r"(?:\\?(?P<quote>[\"'`])(?P<quoted>[^\n\"'`\\]{4,500})|(?P<bare>[^\s\"'`\\,;&<>(){}\[\]]{4,2000}+)(?![(\[]))"
_LINK = r"\\?[\"']?[ \t]{0,3}(?::=|=>|[:=])[ \t]{0,3}| is:? | "
# The value is only looked at, since it may itself be a name, as in "the secret token=…".
_ASSIGNED = re.compile(rf"(?i)(?P<name>{_NAMES})(?=(?P<link>{_LINK}){_VALUE})")
# What code and examples put where a secret would go: variables, attributes, paths and placeholders.
_REFERENCE = re.compile(
    r"\$(?:[({]|\w+$)|%[\w(]+[%)]|[<{\[=]|\*+$|~?\.{0,3}/[\w./-]*$|\.{3}|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+$|[A-Z]+(?:_[A-Z]+)+$"
)
_CODE_WORD = re.compile(
    r"none|null|true|false|string|secretstr|text|bytes|undefined|required|optional|await"
    r"|(?:[a-z]+_){0,2}(?:password|passwd|secret|token|key)",
    re.IGNORECASE,
)


def redact(text: str) -> str:
    """`text` with each credential replaced by `[redacted]`."""
    lowered = text.lower()
    text = _PRIVATE_KEY.sub(REDACTED, text)
    if len(text) > _LONGEST_SPLIT or max(map(len, text.split()), default=0) >= _SHORTEST_TOKEN:
        text = _TOKEN.sub(REDACTED, text)
    for cues, pattern in _INTRODUCED.items():
        if any(map(lowered.__contains__, cues)):
            text = pattern.sub(_without_secret, text)
    return _without_assigned_values(text) if any(map(lowered.__contains__, _NAME_CUES)) else text


def _without_secret(match: re.Match[str]) -> str:
    start, end = match.span("secret")
    return match.string[match.start() : start] + REDACTED + match.string[end : match.end()]


def _without_assigned_values(text: str) -> str:
    kept, done = [], 0
    for match in _ASSIGNED.finditer(text):
        group = "quoted" if match["quote"] else "bare"
        if match.start() >= done and _is_secret(match, match[group]):
            kept += [text[done : match.start(group)], REDACTED]
            done = match.end(group)
    return "".join([*kept, text[done:]])


def _is_secret(match: re.Match[str], value: str) -> bool:
    name, link = match["name"], match["link"]
    in_environment = name.isupper() and link == "="  # where a bare word is a value, not a variable
    if _REFERENCE.match(value) or (match["bare"] and not in_environment and _CODE_WORD.fullmatch(value)):
        return False
    is_password = "pass" in name.lower() or "pwd" in name.lower()
    mixed = any(c.isdigit() for c in value) and any(c.isalpha() for c in value)
    if link in (" ", " is ", " is: "):  # prose, or an option and its argument
        is_pair = link == " " and "=" in value.rstrip("=")
        return mixed and " " not in value and not is_pair and len(value) >= (6 if is_password else 16)
    if is_password:
        starts_a_sentence = match["bare"] and ":" in link and match.string.startswith(" ", match.end("bare"))
        return mixed or not starts_a_sentence
    return " " not in value and len(value) >= (8 if mixed or (in_environment and not value.isdigit()) else 20)
