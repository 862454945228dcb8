"""How links and formulas are written in plain text, whatever format they come from."""

from __future__ import annotations

import re
from urllib.parse import unquote

from bethink.readers.decoding import storable

_OUTWARD = re.compile(r"(?:(?:https?|s?ftp):)?//|mailto:|www\.", re.IGNORECASE)
_LONGEST_ADDRESS = 200


def link_suffix(words: str, address: str) -> str:
    """What follows a link's words: its address in parentheses, if it leads outside and the words do not spell it."""
    address = address.strip()
    if not (scheme := _OUTWARD.match(address)):
        return ""
    if len(address) > _LONGEST_ADDRESS:  # mostly for tracking
        address = re.split("[?#]", address)[0][:_LONGEST_ADDRESS]
    if address[scheme.end() :].removeprefix("www.").rstrip("/") in words:
        return ""
    return f" ({storable('%20'.join(unquote(address).split()))})"


def without_addresses(heading: str) -> str:
    return re.sub(rf" \((?:{_OUTWARD.pattern})\S*\)", "", heading)


def grouped(formula: str) -> str:
    """As a part of a fraction, a power or a root: in parentheses, unless it is one word or number."""
    formula = formula.strip()
    return formula if re.fullmatch(r"[-−+]?[\w.,∞′']*|\([^()]*\)", formula) else f"({formula})"


def is_exponent(raised: str) -> bool:
    """Whether raised text needs a `^`, unlike the ending of "1st" or a note's mark in brackets."""
    return bool(re.match(r"[-−+]?\d|[nxik]\b", raised))
