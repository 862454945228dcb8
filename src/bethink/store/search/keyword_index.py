"""The keyword index: one `bethink.lexical` document for each passage."""

from __future__ import annotations

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bethink.core import disk
from bethink.core.records import spoken_text
from bethink.core.roles import TOOL_ROLES
from bethink.languages.roots import ROOTS_VERSION
from bethink.lexical import (
    ANALYSIS_VERSION,
    CorruptIndexError,
    Index,
    IndexNotFoundError,
    IndexReader,
    NumberField,
    Schema,
    TextField,
)
from bethink.store import changes
from bethink.store.catalog import Catalog
from bethink.store.changes import Delta
from bethink.store.database import Transaction, batches
from bethink.store.search import word_forms
from bethink.store.search.derived import DerivedIndex
from bethink.store.tables import passages

TEXT_FIELDS = ("title", "body")
_LAYOUT_VERSION = 2
_FLUSHED_CHARACTERS = 16_000_000  # A flush needs about eight bytes for each.
_WORTH_KEEPING = 32  # passages. Each overlay that is kept is one more segment to search.


class _Overlaid(NamedTuple):
    """An overlay that later ones are built on, so that its passages are analysed once."""

    stored: str  # the position of the files beneath it
    position: str
    reader: IndexReader


class KeywordIndex(DerivedIndex):
    def __init__(self, catalog: Catalog, root: Path, analyzer: str) -> None:
        super().__init__(catalog, root, "keyword", f"{_LAYOUT_VERSION} {ANALYSIS_VERSION} {ROOTS_VERSION} {analyzer}")
        self.analyzer = analyzer
        self.schema = Schema(
            row=NumberField(),
            embeds=NumberField(),
            title=TextField(stored=False, analyzer=analyzer),
            body=TextField(stored=False, analyzer=analyzer),
            **{word_forms.FIELD: TextField(stored=False, analyzer="standard")},
        )
        self._opened: tuple[Path, Index, IndexReader] | None = None
        self._overlaid: _Overlaid | None = None

    def latest(self) -> IndexReader | None:
        """A reader of the last commit, or None if there is no sound index. Its `position` is in its metadata."""
        folder = self.folder()
        return self._open(folder) if folder else None

    def overlay(self, db: Transaction, reader: IndexReader, delta: Delta) -> IndexReader:
        """The reader as it would be with changes that the index has not reached. One thread calls it at a time."""
        stored, kept = reader.metadata["position"], self._overlaid
        if kept and kept.stored == stored and not delta.purged and (rest := changes.since(db, kept.position)):
            reader, delta = kept.reader, rest
        else:
            self._overlaid = None
        if delta.removed:
            reader = reader.without(np.isin(reader.numbers("row"), list(delta.removed)))
        reader = reader.extended(_documents(db, delta.added, self.analyzer)) if delta.added else reader
        if len(delta.added) >= _WORTH_KEEPING:
            self._overlaid = _Overlaid(stored, changes.head(db), reader)
        return reader

    def release(self) -> None:
        self._opened = self._overlaid = None

    def stored_position(self, folder: Path) -> str | None:
        reader = self._open(folder)
        return None if reader is None else reader.metadata.get("position")

    def _open(self, folder: Path) -> IndexReader | None:
        opened = self._opened
        try:
            if opened and opened[0] == folder:
                index, reader = opened[1], opened[2].reopen()
            else:
                reader = (index := Index.open(folder)).open_reader()
        except (CorruptIndexError, IndexNotFoundError):
            self._opened = None
            return None
        self._opened = folder, index, reader
        return reader

    def _build(self, db: Transaction, folder: Path) -> None:
        _write(db, Index.create(folder, self.schema), passages.all_rows(db), (), self.analyzer)

    def _advance(self, db: Transaction, folder: Path, delta: Delta) -> bool:
        opened = self._opened
        try:
            index = opened[1] if opened and opened[0] == folder else Index.open(folder)
            _write(db, index, delta.added, delta.removed, self.analyzer)
        except CorruptIndexError:
            return False
        return True

    def _purged_copy(self, db: Transaction, old: Path, folder: Path, delta: Delta) -> bool:
        """In a copy, since the segments that readers have open cannot be removed."""
        try:
            shutil.copytree(old, folder, copy_function=_copy_durably, ignore=shutil.ignore_patterns(".*"))
            _write(db, index := Index.open(folder), delta.added, delta.removed, self.analyzer)
            with index.writer() as writer:
                for segment in writer.segments:
                    writer.merge([segment])
                writer.commit()
        except (CorruptIndexError, shutil.Error):  # A reader that closes may remove an old segment meanwhile.
            return False
        return True


def _copy_durably(source: str, target: str) -> None:
    with open(shutil.copyfile(source, target), "r+b") as file:
        disk.flush(file.fileno())


def _write(db: Transaction, index: Index, added: Iterable[int], removed: Iterable[int], analyzer: str) -> None:
    with index.writer() as writer:
        for row in removed:
            writer.delete_by_term("row", row)
        buffered = 0
        for document in _documents(db, added, analyzer):
            writer.add_document(**document)
            buffered += len(document["body"]) + len(document.get(word_forms.FIELD, ""))
            if buffered > _FLUSHED_CHARACTERS:
                writer.flush()
                buffered = 0
        writer.commit(metadata={"position": changes.head(db)})


def _documents(db: Transaction, rows: Iterable[int], analyzer: str) -> Iterator[dict[str, Any]]:
    sql = (
        "SELECT id, vector_key IS NOT NULL, context, aliases, who, role, body FROM passages "
        "JOIN texts ON hash = text_hash WHERE id IN (*?) ORDER BY id"
    )
    for batch in batches(sorted(rows), 2000):
        for row, embeds, context, aliases, who, role, text in db.run_in(sql, batch):
            title = f"{context}\n{aliases}"
            document = {"row": row, "embeds": int(embeds), "title": title, "body": spoken_text(who, text)}
            is_read = analyzer == word_forms.ANALYZER and role not in TOOL_ROLES
            if is_read and (entries := word_forms.entries(title, text)):
                document[word_forms.FIELD] = entries
            yield document
