"""Reads one document into passages, and stores the difference from what the catalog holds."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import PurePath

from bethink.config import MEGABYTE, LimitsConfig
from bethink.core.errors import UnreadableFileError
from bethink.core.records import Passage, passage_id
from bethink.core.trust import UNLABELLED
from bethink.ingest.chunker import Chunker
from bethink.ingest.dated_names import date_in_name
from bethink.ingest.isolation import OUT_OF_MEMORY, IsolatedReading, failure_reason, memory_cap
from bethink.ingest.path_labels import relative_to
from bethink.readers import Block, Document, Reader
from bethink.readers.metadata import stated_title
from bethink.store.database import Transaction
from bethink.store.tables import passages
from bethink.store.tables.sources import SourceRow
from bethink.workspace.paths import file_signature, file_stem, modified_at, open_regular, printable_path

_log = logging.getLogger(__name__)

# Each passage carries its file's tags and aliases, so a long list of them would make the cost quadratic.
_MOST_NAME_CHARACTERS = 3000
# The nearest ones. Those above them are shared by so many files that they would only thin out the text's own words.
_MOST_FOLDERS = 4
_NOTE_TYPES = ("markdown", "text", "rst")
_BLANK = ("the file is empty", "the file holds no text")


@dataclass
class Reading:
    """The outcome of reading a file. `passages` is None where only its times changed."""

    source: SourceRow
    passages: list[Passage] | None


class DocumentReading:
    def __init__(
        self,
        machine: str,
        id_seed: str,
        id_paths: Mapping[str, str],
        chunker: Chunker,
        limits: LimitsConfig,
        isolation: IsolatedReading,
    ) -> None:
        self._machine = machine
        self._id_seed = id_seed
        self._id_paths = id_paths
        self._chunker = chunker
        self._limits = limits
        self._isolation = isolation

    def read(self, path: str, reader: Reader, known: SourceRow | None, root: str) -> Reading:
        """`root` is that of the collection which is being read."""
        name = PurePath(printable_path(relative_to(root, path) or os.path.basename(path)))
        source = SourceRow(0, self._machine, path, "document", reader.type)
        found: list[Passage] | None = []
        try:
            document, modified = self._document(source, reader, known)
            found = None if document is None else list(self._passages(source, name, document, modified))
        except UnreadableFileError as error:
            source.problem = str(error)
            if reader.type in _NOTE_TYPES and source.problem in _BLANK and (title := stated_title(file_stem(path))):
                found = list(self._passages(source, name, Document([Block(title)]), modified_at(source.signature)))
                source.problem += ", so only its name is indexed"
        except MemoryError:
            source.problem = OUT_OF_MEMORY
        except OSError as error:
            # With no signature it is tried again, since the cause may pass while the file stays as it is.
            source.problem, source.signature = f"cannot be read: {error.strerror}", ""
        source.fingerprint = fingerprint(self._chunker, reader, self._limits if source.problem else None)
        return Reading(source, found)

    def _document(self, source: SourceRow, reader: Reader, known: SourceRow | None) -> tuple[Document | None, float]:
        """None if the content is as it was. The bytes are let go here, before the text is cut."""
        data, modified = self._contents(source)
        if known and known.content_hash == source.content_hash and not known.problem and self._same(known, reader):
            return None, modified
        try:
            return self._isolation.read(reader, data), modified
        except (UnreadableFileError, MemoryError, OSError):
            raise
        except Exception as error:
            _log.warning("the %s reader failed:", reader.type, exc_info=True)
            raise UnreadableFileError(failure_reason(reader, error)) from error

    def _same(self, known: SourceRow, reader: Reader) -> bool:
        return known.fingerprint == fingerprint(self._chunker, reader, None)

    def _contents(self, source: SourceRow) -> tuple[bytes, float]:
        with open_regular(source.path) as file:
            status = os.fstat(file.fileno())
            source.signature = file_signature(status)
            if status.st_size > self._limits.document_mb * MEGABYTE:
                raise UnreadableFileError(f"the file is over {self._limits.document_mb} MB: raise limits.document_mb")
            data = file.read()
        source.content_hash = passages.content_hash(data)
        return data, status.st_mtime

    def _passages(self, source: SourceRow, name: PurePath, document: Document, modified: float) -> Iterator[Passage]:
        known_as = self._id_seed, self._id_paths.get(source.path, source.path)
        return passages_of(document, self._chunker, source, name, modified, known_as)


def passages_of(
    document: Document, chunker: Chunker, source: SourceRow, name: PurePath, modified: float, known_as: tuple[str, str]
) -> Iterator[Passage]:
    """`name` is its path in its collection. `known_as` goes into the passages' ids."""
    # The file's name is searched but not embedded, so renaming it costs no model call.
    stem = file_stem(source.path)
    tags = _first(document.tags)
    aliases = "\n".join(filter(None, ("" if stem.isdecimal() else stem, *_first(document.aliases), *tags)))
    # The slashes keep a folder from passing for one of the note's own names, to which a link could lead.
    folders = " ".join(f"{folder} /" for folder in name.parent.parts[-_MOST_FOLDERS:] if not folder.isdecimal())
    file_date = document.date or date_in_name(name)
    repeats: Counter[tuple[str, str]] = Counter()
    for position, chunk in enumerate(chunker.chunk(document)):
        context = " > ".join(dict.fromkeys(filter(None, (document.title, *chunk.headings))))
        date = document.part_dates.get(chunk.location.part or "", file_date)
        repeats[context, chunk.text] += 1
        identity = (*known_as, aliases, context, repeats[context, chunk.text], chunk.text)
        yield Passage(
            id=passage_id(*identity),
            kind="document",
            type=source.type,
            text=chunk.text,
            created_at=date.timestamp() if date else modified,
            labels=UNLABELLED,
            position=position,
            context=f"{context}\n{chunk.columns}" if chunk.columns else context,
            aliases="\n".join(filter(None, (aliases, folders))),
            heading=chunk.headings[-1] if chunk.headings else None,
            location=chunk.location,
            tags=tags,
        )


def _first(names: Sequence[str]) -> tuple[str, ...]:
    lengths = accumulate(len(name) + 1 for name in names)
    return tuple(name for name, length in zip(names, lengths, strict=True) if length <= _MOST_NAME_CHARACTERS)


def fingerprint(chunker: Chunker, reader: Reader, limits: LimitsConfig | None) -> str:
    """What a reading depends on besides the file. A failed one depends on the limits too."""
    made_by = f"{chunker.fingerprint} {reader.type}/{reader.version}"
    if limits is None:
        return made_by
    return f"{made_by} {limits.document_mb}/{limits.unpacked_mb}/{limits.reader_seconds}/{memory_cap()}"


def store_difference(db: Transaction, source_id: int, wanted: list[Passage]) -> list[Passage]:
    """Delete and move the source's passages to match, and return those that are still to be inserted."""
    stored = passages.ids_of_source(db, source_id)
    searched = passages.searched_beside_text(db, source_id) if stored else {}
    for passage in wanted:
        # Its id does not follow from its folders or its table's columns, but the indexes hold those.
        is_current = searched.get(passage.id) == (passage.context, passage.aliases)
        passage.source_id, passage.row = source_id, stored.pop(passage.id) if is_current else 0
    passages.delete(db, list(stored.values()))
    passages.update(db, [passage for passage in wanted if passage.row])
    return [passage for passage in wanted if not passage.row]
