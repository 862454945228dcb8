"""A log as it lies on disk. Its text must not come from the readers, whose choices are part of what is measured."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from bethink.config import LimitsConfig
from bethink.readers.conversations import log_format

Record = dict[str, Any]


@dataclass(frozen=True)
class RawLog:
    path: Path
    name: Path  # within the set's folder of logs

    def lines(self) -> Iterator[tuple[bytes, Record]]:
        """Each line with its record, which is empty if the line is torn or holds no object."""
        with self.path.open("rb") as file:
            for line in file:
                try:
                    record = json.loads(line)
                except (ValueError, RecursionError):
                    record = None
                yield line, record if isinstance(record, dict) else {}

    @cached_property
    def harness(self) -> str:
        return log_format(self.path, LimitsConfig()) or "plain"

    @cached_property
    def project(self) -> str | None:
        """The folder in which its session began."""
        for _, record in self.lines():
            if isinstance(folder := record.get("cwd") or record.get("project") or _payload(record).get("cwd"), str):
                return folder
        return None

    def typed_at(self, time: float) -> str:
        """The words of the prompt that has this time, or nothing."""
        return next(filter(None, (_prompt(record) for _, record in self.lines() if time_of(record) == time)), "")


def time_of(record: Record) -> float | None:
    """None unless it is given in ISO 8601, with a zone."""
    try:
        moment = datetime.fromisoformat(record.get("timestamp") or record.get("time") or "")
    except (TypeError, ValueError):
        return None
    return moment.timestamp() if moment.tzinfo else None


def _payload(record: Record) -> Record:
    inner = record.get("payload") or record.get("message")
    return inner if isinstance(inner, dict) else record


def _prompt(record: Record) -> str:
    message = _payload(record)
    if message.get("role") not in ("user", "owner") and message.get("type") != "user_message":
        return ""
    content = message.get("content") or message.get("message") or message.get("text")
    if isinstance(content, list):
        return "\n".join(str(block.get("text", "")) for block in content if isinstance(block, dict)).strip()
    return content if isinstance(content, str) else ""
