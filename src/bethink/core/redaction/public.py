"""The rules of gitleaks, whose file is kept unmodified in `gitleaks/`. `make credential-rules` refreshes it.

They were written to point at lines of code. Here they cut words out of prose for good, so a token may end at any
punctuation, and a value that only a nearby name gives away has to look like a key.
"""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from bethink.core.redaction import values
from bethink.core.redaction.finders import Span, cue_set, linear_pattern

RULE_FILE = Path(__file__).with_name("gitleaks") / "gitleaks.toml"

_LONG_WORD = cue_set([r"[\w.+/=~:-]{15}"])  # Text without one is spared the reading of the file.
_END_IN_CODE, _END_IN_PROSE = r"""(?:[\x60'"\s;]|\\[nr]|$)""", r"(?:[^\w-]|$)"
_NAME_BEFORE = r"[\w.-]{0,50}?"  # It marks the rules that go by a name, and only slows them.
# Identifiers are not secret. The others have stricter rules in `shapes` and `places`, which leave what is around them.
_PASSED_OVER = re.compile(r"-(?:client|access)-id$|-pub(?:lic)?-|^private-key$|^curl-|^slack-webhook")
_ANY_NAME = "generic-api-key"
_ANY_NAME_CUE = r"""(?:access|auth|api|cred|key|passw|secret|token)[\w.-]*\\?["']? ?[:=]"""
_WORDS_AMONG_PREFIXES = {"api-", "ext_", "ops_", "ico-", "v1.0-", "asia"}
_ESCAPE = re.compile(r"""\\[nrt]|\\(?=["'])""")
_REST_OF_WORD = re.compile(r"[\w-]*", re.ASCII)
_NAMES_A_SECRET = re.compile(r"(?i)key|token|secret|passw|auth(?!or)|cred")
_ONE_NAME = re.compile(r"""[\w.-]+[\s'"]*[:=][>=]?[\s'"`]*""")


class _Rule:
    def __init__(self, given: dict[str, Any]) -> None:
        self._given = given
        self._takes_any_name = given["id"] == _ANY_NAME
        self.goes_by_name = _NAME_BEFORE in given["regex"]
        self.cue = _ANY_NAME_CUE if self._takes_any_name else "|".join(map(re.escape, given["keywords"])).lower()

    @cached_property
    def _pattern(self) -> Any:
        return linear_pattern(self._given["regex"].replace(_NAME_BEFORE, "").replace(_END_IN_CODE, _END_IN_PROSE))

    @cached_property
    def _allowed(self) -> list[tuple[bool, Any]]:
        """Each pattern, and whether it is for the whole match. Those for lines and paths are about files."""
        lists = [each for each in self._given.get("allowlists", ()) if each.get("regexTarget") != "line"]
        return [("regexTarget" in each, linear_pattern(one)) for each in lists for one in each.get("regexes", ())]

    def prefixes(self) -> list[str]:
        spelt = "" if self.goes_by_name else self._given["regex"].replace("\\", "").lower()
        return [word for word in self._given["keywords"] if len(word) > 3 and word in spelt]

    def spans(self, text: str, data: bytes) -> Iterator[Span]:
        done = 0
        for match in self._pattern.finditer(data):
            start, end = self._secret_in(match)
            if end > done and self._is_secret(text[match.start() : start], text[start:end]):
                done = end = _end_of_word(text, end)
                yield start, end

    def _secret_in(self, match: Any) -> Span:
        """A group that is followed by more than the word's end is only a part of the pattern."""
        groups = [self._given["secretGroup"]] if "secretGroup" in self._given else range(1, self._pattern.groups + 1)
        start, end = next((match.span(group) for group in groups if match.group(group)), match.span())
        return (start, end) if match.end() - end <= 2 else match.span()

    def _is_secret(self, name: str, value: str) -> bool:
        is_id = values.is_identifier(value) or (self._takes_any_name and values.holds_digest(value))
        if values.is_reference(value) or (is_id and (self._takes_any_name or not _NAMES_A_SECRET.search(name))):
            return False
        if self.goes_by_name and not values.looks_generated(value):
            return False
        if self._takes_any_name and not (_ONE_NAME.fullmatch(name) and self._is_random(value)):
            return False
        if not (any(map(str.isdigit, value)) or self._is_random(value)):
            return False
        whole, alone = (each.encode("ascii", "replace") for each in (name + value, value))
        return not any(pattern.search(whole if on_match else alone) for on_match, pattern in self._allowed)

    def _is_random(self, value: str) -> bool:
        shares = [count / len(value) for count in Counter(value).values()]
        return bool(-sum(share * math.log2(share) for share in shares) > self._given.get("entropy", 0))


class _KnownPrefix:
    """A service's prefix before a body of another length than its rule has: a newer token, or one that was cut."""

    def __init__(self, rules: list[_Rule]) -> None:
        prefixes = sorted({prefix for rule in rules for prefix in rule.prefixes()} - _WORDS_AMONG_PREFIXES)
        self.cue = rf"(?:{'|'.join(map(re.escape, prefixes))})[_-]?[a-z0-9]{{4}}"

    @cached_property
    def _pattern(self) -> Any:
        return linear_pattern(rf"(?i)\b{self.cue}[a-z0-9]{{16}}[\w-]*")

    def spans(self, text: str, data: bytes) -> Iterator[Span]:
        for match in self._pattern.finditer(data):
            token = text[match.start() : match.end()]
            if values.looks_generated(token) and not values.is_identifier(token):
                yield match.span()


def spans(text: str, lowered: bytes) -> Iterator[Span]:
    if not _LONG_WORD.Match(lowered):
        return
    rules, cues = _loaded()
    if cued := cues.Match(lowered):
        # As in JSON that is quoted in JSON, where `\n` would hide the start of a word.
        text = _ESCAPE.sub(lambda escape: " " * len(escape[0]), text) if "\\" in text else text
        data = text.encode("ascii", "replace")  # a byte for each character, so that offsets hold for both
        for index in cued:
            yield from rules[index].spans(text, data)


@cache
def _loaded() -> tuple[list[_Rule | _KnownPrefix], Any]:
    import tomllib

    given = tomllib.loads(RULE_FILE.read_text(encoding="utf-8"))["rules"]
    # A rule with a path is for one type of file, and too loose for any other text.
    public = [_Rule(each) for each in given if "path" not in each and not _PASSED_OVER.search(each["id"])]
    rules: list[_Rule | _KnownPrefix] = [*public, _KnownPrefix(public)]
    return rules, cue_set(rule.cue for rule in rules)


def _end_of_word(text: str, position: int) -> int:
    rest = _REST_OF_WORD.match(text, position)
    return rest.end() if rest else position
