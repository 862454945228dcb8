"""Cuts a document that has no file into passages, as a Markdown file would be."""

from __future__ import annotations

from pathlib import PurePosixPath

from bethink.api.types.apps import AddedText
from bethink.core.errors import InvalidRequestError, UnreadableFileError
from bethink.ingest.context import IngestContext
from bethink.ingest.documents import fingerprint, passages_of, store_difference
from bethink.readers import Reader, reader_for
from bethink.store.database import Transaction
from bethink.store.tables import added_texts, passages, sources
from bethink.store.tables.sources import SourceRow


def save(db: Transaction, parts: IngestContext, text: AddedText) -> None:
    """It takes the place of one with the same name. Passages that are as they were keep their ids and vectors."""
    reader, data = _reader(parts), text.content.encode()
    try:
        document = reader.read(data)
    except UnreadableFileError as error:
        raise InvalidRequestError(str(error).replace("the file", "the text")) from error
    source = added_texts.source_of(db, text.name) or SourceRow(
        0, sources.NO_MACHINE, text.path, "text", reader.type, labels=text.labels
    )
    source.content_hash, source.fingerprint = passages.content_hash(data), fingerprint(parts.chunker, reader, None)
    sources.save(db, source)
    sources.relabel(db, source, text.labels)
    added_texts.save(db, source.id, text)
    name, time = PurePosixPath(text.name), text.added_at.timestamp()
    found = list(passages_of(document, parts.chunker, source, name, time, ("", text.path)))
    passages.insert(db, store_difference(db, source.id, found))
    passages.collect_garbage(db)


def cut_again(db: Transaction, parts: IngestContext) -> None:
    """Those whose passages are not what today's settings would give."""
    for source_id in added_texts.cut_otherwise(db, fingerprint(parts.chunker, _reader(parts), None)):
        save(db, parts, *added_texts.by_ids(db, [source_id]))


def _reader(parts: IngestContext) -> Reader:
    reader = reader_for(".md", parts.readers)
    assert reader, "the built-in readers are always there"
    return reader
