"""The owner's calls on documents that have no file."""

from __future__ import annotations

import time

from bethink.api.listing import first
from bethink.api.types.apps import AddedText
from bethink.api.types.sync import Removal
from bethink.config import MEGABYTE
from bethink.core import metadata as metadata_of
from bethink.core.errors import InvalidRequestError, LimitError, NotFoundError
from bethink.core.records import passage_id, to_datetime
from bethink.core.trust import Labels, Sensitivity
from bethink.ingest.added_texts import save
from bethink.ingest.context import IngestContext
from bethink.memory import inputs
from bethink.memory.memory_store import MemoryStore
from bethink.store.database import Transaction
from bethink.store.tables import added_texts


def add(
    store: MemoryStore,
    parts: IngestContext,
    text: object,
    name: object,
    metadata: object,
    sensitivity: object,
    untrusted: object,
) -> AddedText:
    if not isinstance(text, str) or not text.strip():
        raise InvalidRequestError(f"the text must be a string with something in it, not {text!r:.80}")
    if len(text) > (most := store.config.limits.document_mb) * MEGABYTE:
        raise LimitError(f"the text is over {most} MB: raise limits.document_mb")
    if not isinstance(untrusted, bool | None):
        raise InvalidRequestError(f"untrusted must be true or false, not {untrusted!r:.80}")
    content, now = inputs.redacted(text), to_datetime(time.time())
    name = passage_id("text", content) if name is None else _name(name)
    given = None if metadata is None else metadata_of.checked(metadata)
    with store.writing(embed_all=True) as db:
        old = _named(db, name) or AddedText(name, content, {}, Labels(), now)
        labels = Labels(
            old.labels.sensitivity if sensitivity is None else Sensitivity.parse(sensitivity),
            old.labels.untrusted if untrusted is None else untrusted,
        )
        added_at = old.added_at if content == old.content else now
        new = AddedText(name, content, old.metadata if given is None else given, labels, added_at)
        save(db, parts, new)
    return new


def listed(store: MemoryStore, name: object, limit: object) -> list[AddedText]:
    if type(limit) is not int or not 1 <= limit < 2**31:
        raise InvalidRequestError(f"limit must be a whole number of at least 1, not {limit!r:.80}")
    with store.catalog.read() as db:
        found = added_texts.every(db, limit + 1) if name is None else filter(None, [_named(db, _name(name))])
    return first(found, limit)


def remove(store: MemoryStore, name: object) -> Removal:
    with store.catalog.write() as db:
        if not (source := added_texts.source_of(db, _name(name))):
            raise NotFoundError(f"no text is named {name!r:.80}: `bethink texts` lists them")
        return Removal([], 1, added_texts.delete(db, source.id))


def _named(db: Transaction, name: str) -> AddedText | None:
    source = added_texts.source_of(db, name)
    return added_texts.by_ids(db, [source.id])[0] if source else None


def _name(given: object) -> str:
    """A hit's path names its text too."""
    name = inputs.name(given, "a text's name").removeprefix("text://")
    if not name.strip() or not name.isprintable() or not str(given).isprintable():
        raise InvalidRequestError(f"{given!r:.80} cannot name a text: use printable characters")
    return name
