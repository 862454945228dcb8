"""Tell a command's options from its operands."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Arguments(NamedTuple):
    options: list[tuple[str, str]]  # each name with its dashes, and its value if it has one
    operands: list[str]

    def values(self, names: str) -> list[str]:
        wanted = names.split()
        return [value for name, value in self.options if name in wanted]

    def has(self, names: str) -> bool:
        return bool(self.values(names))

    def has_only(self, names: str) -> bool:
        return {name for name, _ in self.options} <= set(names.split())


def parse(words: Sequence[str], valued: str, *, ends_at_operand: int = 0) -> Arguments:
    """`valued` lists the options that take a value. Short ones may be run together, as in `-sSo FILE`."""
    found, takes_value, rest = Arguments([], []), set(valued.split()), iter(words)
    for word in rest:
        if word == "--":
            found.operands.extend(rest)
        elif word.startswith("--") or word in takes_value:
            name, equals, value = word.partition("=")
            found.options.append((name, next(rest, "") if name in takes_value and not equals else value))
        elif word.startswith("-") and word != "-":
            for end, letter in enumerate(word[1:], 2):
                if f"-{letter}" in takes_value:
                    found.options.append((f"-{letter}", word[end:].removeprefix("=") or next(rest, "")))
                    break
                found.options.append((f"-{letter}", ""))
        elif ends_at_operand and len(found.operands) == ends_at_operand:
            found.operands.extend([word, *rest])
        else:
            found.operands.append(word)
    return found
