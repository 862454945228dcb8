"""Reads judged sets: BEIR folders, and folders with a conversation in place of the corpus."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bethink.api.types.recall import Hit
from bethink.core.errors import InvalidRequestError, NotFoundError

_QUERIES, _GRADES, _CORPUS, _SESSIONS = "queries.jsonl", "qrels/test.tsv", "corpus.jsonl", "sessions.jsonl"
_LAYOUT = f"a judged set has {_QUERIES}, {_GRADES}, and {_CORPUS} or {_SESSIONS}"


class JudgedQuestion(NamedTuple):
    text: str
    grades: dict[str, int]  # of the relevant documents or turns, by id


@dataclass(frozen=True)
class JudgedSet:
    folder: Path
    questions: list[JudgedQuestion]

    @property
    def is_conversation(self) -> bool:
        return not (self.folder / _CORPUS).exists()

    def documents(self) -> Iterator[tuple[str, str]]:
        """Each document's id, and its text as Markdown."""
        for record in _records(self.folder / _CORPUS):
            title = " ".join(record.get("title", "").split())
            yield record["_id"], (f"# {title}\n\n" if title else "") + record["text"] + "\n"

    def lay_out(self, scratch: Path) -> Corpus:
        """Make what `Engine.add` can read."""
        if self.is_conversation:
            return Corpus(self.folder / _SESSIONS, {})
        scratch.mkdir(parents=True, exist_ok=True)
        ids = {}
        for number, (name, text) in enumerate(self.documents()):
            ids[f"{number}.md"] = name  # An id may be anything, and so cannot be the file's name.
            (scratch / f"{number}.md").write_text(text, encoding="utf-8", errors="replace")
        return Corpus(scratch, ids)


class Corpus(NamedTuple):
    path: Path
    ids_by_file: dict[str, str]

    def id_of(self, hit: Hit) -> str:
        where = hit.provenance
        return where.ref or self.ids_by_file.get(Path(where.path or "").name, hit.id)


def holds_judged_sets(path: Path) -> bool:
    return any(path.expanduser().rglob(_QUERIES))


def read_judged_sets(path: Path) -> list[JudgedSet]:
    """The set in a folder, or those in the folders below it."""
    folders = sorted(found.parent for found in path.expanduser().resolve().rglob(_QUERIES))
    if not folders:
        raise NotFoundError(f"there is no {_QUERIES} in or under {path}: {_LAYOUT}, and a coding set questions.jsonl")
    return [_read_set(folder) for folder in folders]


def _read_set(folder: Path) -> JudgedSet:
    if not (folder / _CORPUS).exists() and not (folder / _SESSIONS).exists():
        raise NotFoundError(f"{folder} has nothing to search: {_LAYOUT}")
    grades = _grades(folder / _GRADES)
    asked = (query for query in _records(folder / _QUERIES) if query["_id"] in grades and query["text"].strip())
    questions = [JudgedQuestion(query["text"], grades[query["_id"]]) for query in asked]
    if not questions:
        raise InvalidRequestError(f"no question in {folder / _QUERIES} has a grade above 0 in {_GRADES}")
    return JudgedSet(folder, questions)


def _grades(path: Path) -> dict[str, dict[str, int]]:
    grades: dict[str, dict[str, int]] = {}
    for place, (number, line) in enumerate(numbered_lines(path, _LAYOUT)):
        try:
            question, item, grade = (column.strip() for column in line.split("\t"))
            if int(grade) > 0:
                grades.setdefault(question, {})[item] = int(grade)
        except ValueError:
            if place:  # The first line may be a header.
                raise InvalidRequestError(f"{path}:{number} is not a query id, an id and a grade, with tabs") from None
    return grades


def _records(path: Path) -> Iterator[dict[str, str]]:
    for number, line in numbered_lines(path, _LAYOUT):
        try:
            record = json.loads(line)
            yield {"_id": str(record["_id"]), "text": record["text"] + "", "title": str(record.get("title") or "")}
        except (ValueError, KeyError, TypeError, RecursionError):
            raise InvalidRequestError(f'{path}:{number} is not a JSON object with "_id" and "text"') from None


def numbered_lines(path: Path, layout: str) -> Iterator[tuple[int, str]]:
    """Those that are not blank. `layout` tells the owner what a set needs, should the file be missing."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from ((number, line) for number, line in enumerate(file, 1) if line.strip())
    except OSError as error:
        raise NotFoundError(f"cannot read {path} ({error.strerror}): {layout}") from error
    except UnicodeDecodeError:
        raise InvalidRequestError(f"{path} is not UTF-8: save it as UTF-8") from None
