"""Whether a request to GitHub's GraphQL API stays within the repositories that it names."""

from __future__ import annotations

import re
from collections.abc import Mapping

from bethink.policy.effects import UNKNOWN

_TOKEN = re.compile(r'\((?:"(?:\\.|[^"\\])*+"|[^()"])*+\)?|\w++|[^\s,]')
_ARGUMENT = re.compile(r'\b(owner|name)\s*+:\s*+(?:"([^"]*+)"|\$(\w++))')
_WITHOUT_WORDS = ("id", "clientMutationId", "isResolved", "number", "url")
# Lists and links that lead from a repository to what is written in others.
_LEADS_AWAY = re.compile(
    r"(?i)repositor(?:y|ies)$|^(?:forks|parent|source|subject|owner|gists?|organizations?|user|contributions\w*)$"
)


def repositories_asked(fields: Mapping[str, str]) -> list[str]:
    """OWNER/NAME of each. None for a mutation that asks for no words back. `fields` has the query and its variables."""
    tokens = _TOKEN.findall(fields.get("query", ""))
    if "{" not in tokens or "$" in tokens or "fragment" in tokens:
        return [UNKNOWN]
    asked, depth = [], 0
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        depth += (token == "{") - (token == "}")
        if not depth or not token[0].isalpha() or after == ":":
            continue
        if tokens[0] == "mutation":
            if depth > 1 and after != "{" and token not in _WITHOUT_WORDS:
                return [UNKNOWN]
        elif depth == 1 and token == "repository":
            given = {name: text or fields.get(variable, "") for name, text, variable in _ARGUMENT.findall(after)}
            asked.append(f"{given['owner']}/{given['name']}" if len(given) == 2 and all(given.values()) else UNKNOWN)
        elif depth == 1 or _LEADS_AWAY.search(token) or (before == "on" and token in ("User", "Organization")):
            return [UNKNOWN]
    return asked if asked or tokens[0] == "mutation" else [UNKNOWN]
