"""What a fuzz target is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]  # raises if the input breaks a promise
    seeds: Sequence[bytes]
    runs: int  # in the short run that the tests make
    mutate: Callable[[Random, bytes], bytes] | None = None  # for a format that general mutations seldom get past
    is_text: bool = True  # so that any piece of a seed can be repeated, to see how the time grows


def text_of(data: bytes) -> str:
    return data.decode(errors="replace")


def encoded(*texts: str) -> list[bytes]:
    return [text.encode() for text in texts]
