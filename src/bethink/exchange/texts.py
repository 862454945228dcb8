"""Documents that have no file, in both directions. Each memory may change one, so its versions are put in order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from bethink.api.types.apps import AddedText
from bethink.core import metadata
from bethink.core.errors import InvalidRequestError
from bethink.core.records import passage_id, to_datetime
from bethink.core.redaction import redact
from bethink.exchange import lines
from bethink.exchange.jsonl import BadLineError
from bethink.exchange.merge_state import MergeState
from bethink.exchange.naming import label_keys
from bethink.ingest.added_texts import save
from bethink.ingest.context import IngestContext
from bethink.store.database import Transaction
from bethink.store.tables import added_texts, exchange, sources
from bethink.store.tables.exchange import TextVersion

_TICK = 0.001


def fix_text_versions(db: Transaction) -> None:
    for text in _every(db):
        if (version := _version(db, text)) != exchange.text_version(db, text.path):
            exchange.save_text_version(db, text.path, version)


def text_lines(db: Transaction) -> Iterator[lines.Line]:
    for text in _every(db):
        version = _version(db, text)
        yield lines.AddedText(
            name=text.name,
            time=text.added_at.timestamp(),
            text=text.content,
            metadata=text.metadata,
            origin=version.origin or None,
            revised_at=version.revised_at,
            **label_keys(text.labels),
        )


def merge_texts(state: MergeState, parts: IngestContext, content: Iterable[lines.Line]) -> None:
    fix_text_versions(state.db)
    for line in content:
        assert isinstance(line, lines.AddedText)
        try:
            _merge(state, parts, line)
        except InvalidRequestError as error:
            raise BadLineError(str(error)) from error


def _merge(state: MergeState, parts: IngestContext, line: lines.AddedText) -> None:
    if not line.name.isprintable():
        raise BadLineError("a text's name must be printable")
    db, fields = state.db, metadata.checked(line.metadata)
    text = AddedText(line.name, redact(line.text), fields, line.labels, to_datetime(line.time))
    theirs = TextVersion(line.revised_at or line.time, _digest(text), state.origin(line.origin))
    ours, source = exchange.text_version(db, text.path), added_texts.source_of(db, text.name)
    # A version without its text is one that the owner removed. Only their own export brings that back.
    is_asked_back = not source and state.header.origin == state.own_origin
    if ours is None or theirs[:2] > ours[:2] or is_asked_back:
        exchange.save_text_version(db, text.path, theirs)
        if not (source and ours and ours.digest == theirs.digest):
            save(db, parts, replace(text, labels=text.labels | source.labels) if source else text)
            (state.updated if source else state.added)["text"] += 1
            return
        exchange.save_text_version(db, text.path, theirs._replace(origin=ours.origin))
    if source and source.labels | text.labels != source.labels:
        sources.relabel(db, source, source.labels | text.labels)
        state.tightened += 1


def _every(db: Transaction) -> Iterator[AddedText]:
    for source_id in exchange.text_sources(db):
        yield from added_texts.by_ids(db, [source_id])


def _version(db: Transaction, text: AddedText) -> TextVersion:
    """A change is later than the version that it replaced, whatever the clocks say."""
    known, digest = exchange.text_version(db, text.path), _digest(text)
    if known and known.digest == digest and text.added_at.timestamp() <= known.revised_at:
        return known
    return TextVersion(max(text.added_at.timestamp(), known.revised_at + _TICK if known else 0), digest, "")


def _digest(text: AddedText) -> str:
    return passage_id(text.content, sorted((key, added_texts.packed(value)) for key, value in text.metadata.items()))
