"""Tell a value that may be secret from what else stands in such places."""

from __future__ import annotations

import re

# What code and examples put where a secret would go: variables, attributes, paths and placeholders.
_REFERENCE = re.compile(
    r"""\$(?:[({]|\w+$|env:) | %(?:[\w(]+[%)]|[sdvq](?::%s)?$) | [<{\[=] | [*•xX]+$ | ~?\.{0,3}/[\w./-]*$ | \.{3} | …
      | [A-Z]+(?:_[A-Z]+)+$ | [A-Za-z]:\\ | (?i:your[_-][a-z_-]+|redacted)$""",
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+")
# An address, a time or a version. A password within an address has a rule of its own.
_FACT = re.compile(
    r"""[a-z][a-z0-9+]{1,20}://.* | www\..* | arn:.* | \d{4}[-/]\d\d[-/]\d\d(?:[T_ ][\d:.,]+(?:Z|[+-][\d:]+)?)?
      | \d{8}T\d{4,6}Z? | \d\d?:\d\d(?::\d\d)?(?:[ap]m)? | \d\d?[/.]\d\d?[/.]\d{4} | v?\d+(?:\.\d+){2,3}(?:-[\w.]+)?
      | [\w./-]{1,200}\.(?:txt|md|json|ya?ml|toml|env|pem|key|conf|cfg|ini|html?|py|go|[jt]sx?|kdbx|gpg)(?::\d+)*""",
    re.VERBOSE,
)
# How a secret is kept, how large it is or what state it is in.
_DESCRIPTION = re.compile(
    r"""(?:argon2(?:id|i|d)?|[bs]crypt|pbkdf2|(?:scram-|hmac-)?sha-?\d{1,3}|md[45]|base(?:32|58|64)(?:url)?|utf-?\d\d?
        |(?:aes|rsa|[ehr]s)-?\d{3,4}|oauth2|[2m]fa|x\.?509|ed25519|pkcs\#?\d\d?|fido2|1password|auth0
        |\d+-?(?:char(?:acter)?|bit|byte|digit|day|hour|minute|month|word)s?)(?:-[a-z]+\d{0,3}){0,3}
      | [a-z]{3,}(?:ed|ing|[ai]ble|tory|ssary|rary|less)
      | none|null|nil|true|false|yes|empty|blank|unset|unknown|optional|mandatory|hidden|forgotten
      | (?:in)?valid|(?:in)?correct|wrong|weak|strong|reset|same|lost|stolen|safe|secure|todo|done|below|above|n/a
      | gone|obsolete|ready|fine|good|okay|short|long|stale|absent|present|unclear|broken|known|sent|kept|given
      | (?:un)?available|never|always|string|secretstr|text|bytes|bool|boolean|await""",
    re.VERBOSE | re.IGNORECASE,
)
_IDENTIFIER = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{7,12}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_WORD = r"[A-Z]{0,5}+[a-z]{2,}+\d{0,3}+|To|Of|I[nsd]|By|A[st]|O[nr]|Up|Ls|No|V\d"
_PLAIN_PART = re.compile(rf"\d+[a-zA-Z]{{0,3}}|(?:{_WORD})++[A-Z]{{0,5}}+\d*|[a-z]?\d*|[A-Z]+\d*")
_SEPARATOR = re.compile(r"[\W_]+")


def is_reference(value: str) -> bool:
    if _ATTRIBUTE.fullmatch(value):
        return not any(len(part) >= 16 and looks_generated(part) for part in value.split("."))
    return bool(_REFERENCE.match(value))


def is_fact(value: str) -> bool:
    return bool(_FACT.fullmatch(value))


def is_description(value: str) -> bool:
    return bool(_DESCRIPTION.fullmatch(value))


def is_identifier(value: str) -> bool:
    """Shaped like a commit's hash, a digest or a UUID."""
    return bool(_IDENTIFIER.fullmatch(value))


def is_mixed(value: str) -> bool:
    return any(map(str.isdigit, value)) and any(map(str.isalpha, value))


def looks_generated(value: str) -> bool:
    """Not just words and numbers, as `release-2026-v2` and `getUserToken` are."""
    return any(len(part) > 7 and not _PLAIN_PART.fullmatch(part) for part in _SEPARATOR.split(value))


def holds_digest(value: str) -> bool:
    """As the key of a cache does."""
    return any(len(part) >= 40 and is_identifier(part) for part in _SEPARATOR.split(value))
