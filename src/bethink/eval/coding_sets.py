"""Reads coding sets: the logs of a project's sessions, questions about them, and prompts from them."""

from __future__ import annotations

import json
import lzma
import tarfile
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from bethink.core.errors import InvalidRequestError, NotFoundError
from bethink.eval.matching import normalized
from bethink.eval.raw_logs import RawLog, Record, time_of
from bethink.eval.sets import holds_judged_sets, numbered_lines

T = TypeVar("T")

_QUESTIONS, _PROMPTS, _LOGS, _ARCHIVE = "questions.jsonl", "prompts.jsonl", "logs", "logs.tar.xz"
_LAYOUT = f"a coding set has {_QUESTIONS}, and {_LOGS}/ or {_ARCHIVE}"


class Question(NamedTuple):
    id: str
    kind: str
    text: str
    answers: tuple[str, ...]  # any one will do; none if the logs hold no answer
    stale: tuple[str, ...] | None  # what used to be the answer; None unless the kind is "changed"


class Prompt(NamedTuple):
    id: str
    session: str
    log: RawLog
    time: float
    text: str
    answers: tuple[str, ...]  # none if it needs nothing from the past


@dataclass(frozen=True)
class CodingSet:
    logs: list[RawLog]
    questions: list[Question]
    prompts: list[Prompt]  # the earliest first


def is_coding_set(path: Path) -> bool:
    """One that lacks a part counts too, so that the error can name the part."""
    has_a_part = any((path.expanduser() / name).exists() for name in (_QUESTIONS, _LOGS, _ARCHIVE))
    return has_a_part and not holds_judged_sets(path)


def read_coding_set(path: Path, scratch: Path) -> CodingSet:
    """Logs that come as an archive are unpacked under `scratch`."""
    folder = path.expanduser().resolve()
    questions = list(_items(folder / _QUESTIONS, _question))
    if not questions:
        raise InvalidRequestError(f"{folder / _QUESTIONS} holds no question")
    root = folder / _LOGS if (folder / _LOGS).is_dir() else _unpacked(folder / _ARCHIVE, scratch)
    logs = [RawLog(each, each.relative_to(root)) for each in sorted(root.rglob("*.jsonl")) if each.is_file()]
    if not logs:
        raise NotFoundError(f"the logs of {folder} include no .jsonl file")
    has_prompts = (folder / _PROMPTS).exists()
    prompts = _items(folder / _PROMPTS, lambda record: _prompt(record, logs)) if has_prompts else ()
    return CodingSet(logs, questions, sorted(prompts, key=lambda prompt: prompt.time))


def _unpacked(archive: Path, scratch: Path) -> Path:
    if not archive.exists():
        raise NotFoundError(f"{archive.parent} has no logs: {_LAYOUT}")
    root = scratch / "unpacked"
    try:
        with tarfile.open(archive, "r:xz") as packed:
            packed.extractall(root, filter="data")
    except (tarfile.TarError, lzma.LZMAError, EOFError, OSError) as error:
        raise InvalidRequestError(f"cannot unpack {archive} ({error}): pack it again, or use {_LOGS}/") from error
    return root / _LOGS if (root / _LOGS).is_dir() else root


def _items(path: Path, read: Callable[[Record], T]) -> Iterator[T]:
    for number, line in numbered_lines(path, _LAYOUT):
        try:
            record = {"id": f"{path.name}:{number}"} | json.loads(line)
        except (ValueError, TypeError, RecursionError):
            raise InvalidRequestError(f"{path}:{number} is not a JSON object: write one on each line") from None
        try:
            yield read(record)
        except InvalidRequestError as error:
            raise InvalidRequestError(f"{path}:{number}: {error}") from None


def _question(record: Record) -> Question:
    kind = normalized(unicodedata.normalize("NFKC", _text(record, "kind"))) if record.get("kind") else ""
    stale = _wordings(record, "stale") if kind == "changed" else None
    return Question(str(record["id"]), kind, _text(record, "text"), _wordings(record, "answers"), stale)


def _prompt(record: Record, logs: list[RawLog]) -> Prompt:
    session, time = _text(record, "session"), time_of({"time": record.get("time")})
    if time is None:
        raise InvalidRequestError('"time" must be a time with its zone, such as "2026-03-02T09:00:00Z"')
    named = [log for log in logs if log.path.stem == session]
    named += (log for log in logs if log.path.match("rollout-*") and log.path.stem.endswith(f"-{session}"))
    if not named:
        raise InvalidRequestError(f"no log is named after the session {session!r:.80}")
    text = _text(record, "text") if "text" in record else named[0].typed_at(time)
    if not text:
        raise InvalidRequestError(f'{named[0].name} has no prompt at {record["time"]}: mend "time", or give "text"')
    return Prompt(str(record["id"]), session, named[0], time, text, _wordings(record, "answers"))


def _text(record: Record, key: str) -> str:
    if not isinstance(text := record.get(key), str) or not text.strip():
        raise InvalidRequestError(f'"{key}" must be a string that is not blank')
    return text


def _wordings(record: Record, key: str) -> tuple[str, ...]:
    listed = record.get(key)
    # Every text would give a blank one.
    if not isinstance(listed, list) or not all(isinstance(each, str) and normalized(each) for each in listed):
        raise InvalidRequestError(f'"{key}" must be a list of strings that are not blank, or []')
    return tuple(listed)
