"""The YAML or TOML properties at the top of a Markdown file."""

from __future__ import annotations

import re
import tomllib
from dataclasses import dataclass, field

_FENCED = re.compile(
    r"\n*+(?:---[ \t]*\n(?P<yaml>(?:.*\n)*?)(?:---|\.\.\.)|\+\+\+[ \t]*\n(?P<toml>(?:.*\n)*?)\+\+\+) *$", re.M
)
_MAX_CHARACTERS = 65_536
_MAX_DEPTH = 16


@dataclass(frozen=True)
class FrontMatter:
    end: int = 0  # the offset after its closing fence
    # For each key, in lower case, the scalars under it. None if the block is broken or is no mapping.
    values: dict[str, list[str]] | None = field(default_factory=dict)

    def all(self, *keys: str) -> list[str]:
        return [value for key in keys for value in (self.values or {}).get(key, ()) if value]


def read_front_matter(text: str) -> FrontMatter:
    match = _FENCED.match(text, 0, _MAX_CHARACTERS)
    if not match:
        return FrontMatter()
    if match["yaml"] is None:
        return FrontMatter(match.end(), _toml_values(match["toml"]))
    values = _yaml_values(match["yaml"])
    if values is None and not re.match(r"\s*+[\w -]++:", match["yaml"]):
        return FrontMatter()  # ordinary text between two horizontal rules
    return FrontMatter(match.end(), values)


def _yaml_values(text: str) -> dict[str, list[str]] | None:
    """Reads the parser's events, so that no alias is expanded, and `no` or `1.10` stays as it was typed."""
    import yaml

    values: dict[str, list[str]] = {}
    depth, key = 0, None
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            if isinstance(event, yaml.NodeEvent) and not depth and not isinstance(event, yaml.MappingStartEvent):
                return None
            if isinstance(event, yaml.ScalarEvent):
                if depth == 1 and key is None:
                    key = event.value.lower()
                    continue
                if event.style or event.value not in ("null", "~"):
                    values.setdefault(key or "", []).append(event.value)
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                return None
            if depth == 1:
                key = None
    except (yaml.YAMLError, ValueError):
        return None
    return values if values or not text.strip() else None


def _toml_values(text: str) -> dict[str, list[str]] | None:
    if text.count(".") > 2000:  # tomllib takes quadratic time over a key with many dots
        return None
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    return {key.lower(): list(map(str, value if isinstance(value, list) else [value])) for key, value in table.items()}
