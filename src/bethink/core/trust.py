"""Labels: how sensitive a text is, and whether it may have come from an outsider."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from bethink.core.errors import InvalidRequestError
from bethink.core.kinds import Kind, traits_of

__all__ = ["Labels", "Sensitivity"]

TrustTag = Literal["identity", "memory", "memory-tainted"]


class Sensitivity(IntEnum):
    """A text's class, which is also the scale of a caller's clearance."""

    PUBLIC = 0
    PRIVATE = 1
    SECRET = 2

    def __str__(self) -> str:
        return self.name.lower()

    @classmethod
    def parse(cls, name: object) -> Sensitivity:
        if isinstance(name, cls):
            return name
        if isinstance(name, str) and name.upper() in cls.__members__:
            return cls[name.upper()]
        raise InvalidRequestError(f"unknown class {name!r}: use public, private or secret")


@dataclass(frozen=True, slots=True)
class Labels:
    """`a | b` is the stricter of two, and the only way in which labels combine."""

    sensitivity: Sensitivity = Sensitivity.PRIVATE
    untrusted: bool = False

    def __or__(self, other: Labels) -> Labels:
        return Labels(max(self.sensitivity, other.sensitivity), self.untrusted or other.untrusted)

    @property
    def is_restricted(self) -> bool:
        """Whether reading such text limits what a session may do."""
        return self.untrusted or self.is_secret

    @property
    def is_secret(self) -> bool:
        return self.sensitivity is Sensitivity.SECRET

    def to_dict(self) -> dict[str, object]:
        return {"class": str(self.sensitivity), "untrusted": self.untrusted}

    @classmethod
    def from_dict(cls, data: Mapping[str, object]) -> Labels:
        return cls(Sensitivity.parse(data["class"]), bool(data["untrusted"]))


# Adds nothing to a join: the labels of text that only its collection labels.
UNLABELLED = Labels(Sensitivity.PUBLIC)
# What a label counts as when it fails its checksum.
STRICTEST = Labels(Sensitivity.SECRET, untrusted=True)


def strictest(labels: Iterable[Labels], at_least: Labels = UNLABELLED) -> Labels:
    for one in labels:
        at_least |= one
    return at_least


def trust_tag(kind: Kind, labels: Labels) -> TrustTag:
    """The tag that an agent reads at the head of a hit."""
    return "memory-tainted" if labels.untrusted else traits_of(kind).tag


@dataclass(frozen=True, slots=True)
class Audience:
    """What a caller may be given."""

    clearance: Sensitivity
    reads_untrusted: bool
    is_owner: bool = False


OWNER = Audience(Sensitivity.SECRET, reads_untrusted=True, is_owner=True)
