"""The reader: one snapshot, for as many threads as want it."""

import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import repeat
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bethink.core.closing import Closing
from bethink.core.errors import InvalidRequestError
from bethink.lexical import _vocabulary
from bethink.lexical._analyzer import get_analyzer
from bethink.lexical._buffer import DocumentBuffer
from bethink.lexical._commit import HeldSegment, open_commit
from bethink.lexical._errors import ClosedError, CloseError, SchemaError
from bethink.lexical._highlight import highlight
from bethink.lexical._hits import Hit, TopDocs
from bethink.lexical._kernel import searching
from bethink.lexical._manifest import Manifest
from bethink.lexical._ownership import Lease
from bethink.lexical._parser import parse_query
from bethink.lexical._plain import plain_terms
from bethink.lexical._query import PrefixQuery, Query
from bethink.lexical._rewrite import MAX_TERMS, live_terms, rewrite
from bethink.lexical._schema import NumberField, TextField, indexed_field, known_field
from bethink.lexical._segment import Segment
from bethink.lexical._snapshot import LiveSegment, Mask, Snapshot


def open_reader(lease: Lease) -> "IndexReader":
    try:
        return IndexReader(lease, *open_commit(lease))
    except BaseException:
        lease.release()
        raise


class IndexReader(Closing):
    """Documents are numbered from 0 to `max_doc - 1`, oldest first. The numbers hold for this reader and its views."""

    def __init__(
        self, lease: Lease, manifest: Manifest, held: Sequence[HeldSegment], added: Sequence[LiveSegment] = ()
    ) -> None:
        self._lease = lease
        self._finalizer = weakref.finalize(self, lease.release)
        self._manifest = manifest
        self._held = tuple(held)
        self.schema = manifest.schema
        self.metadata: Mapping[str, str] = MappingProxyType(manifest.metadata)
        self.segments = tuple(file.id for file, _ in held)
        snapshot = Snapshot(self.schema, [*(part for _, part in held), *added])
        self.max_doc = snapshot.max_doc
        self.doc_count = snapshot.doc_count
        self._open_snapshot: Snapshot | None = snapshot
        self._open_searcher: searching.Searcher | None = None
        self._analyzers = {n: get_analyzer(f.analyzer) for n, f in self.schema.items() if isinstance(f, TextField)}

    def close(self) -> None:
        """Let go of the files. Views and reopened readers hold their own, and stay open."""
        self._open_snapshot, self._open_searcher, self._held = None, None, ()
        # A reader need not be allowed to remove obsolete files.
        if errors := [error for error in self._finalizer() or () if not isinstance(error, PermissionError)]:
            raise CloseError(errors)

    def reopen(self) -> "IndexReader":
        """A new reader on the latest commit, which shares the segments that this one has open."""
        self._snapshot()
        return open_reader(self._lease.fork("reader"))

    def without(self, mask: ArrayLike) -> "IndexReader":
        """A view in which the marked documents count as deleted, in the statistics too."""
        snapshot, hidden = self._snapshot(), self._mask(mask)
        spans = zip(snapshot.bases, snapshot.parts, strict=True)
        return self._view([part.without(hidden[base : base + part.segment.max_doc]) for base, part in spans])

    def extended(self, documents: Iterable[Mapping[str, str | int]]) -> "IndexReader":
        """A view with more documents, numbered after the others and held in memory only."""
        parts, buffer = list(self._snapshot().parts), DocumentBuffer(self.schema)
        for document in documents:
            buffer.add(document)
        if buffer.doc_count:
            parts.append(LiveSegment(Segment(self.schema, buffer.doc_count, buffer.pack(), "a segment in memory")))
        return self._view(parts)

    def search_text(
        self,
        text: str,
        default_field: str | Sequence[str],
        top_k: int = 10,
        *,
        highlight_fields: Iterable[str] = (),
        count: bool = True,
    ) -> TopDocs:
        """`search` for a string in the query language."""
        analyzer = self._analyzers.get(default_field) if isinstance(default_field, str) else None
        if analyzer and not highlight_fields and isinstance(text, str) and (plain := plain_terms(text, analyzer)):
            return self._hits(*self._searcher().top_terms(str(default_field), *plain, self._cut(top_k), count), count)
        query = parse_query(text, self.schema, default_field)
        return self.search(query, top_k, highlight_fields=highlight_fields, count=count)

    def search(
        self, query: Query, top_k: int = 10, *, highlight_fields: Iterable[str] = (), count: bool = True
    ) -> TopDocs:
        """The best hits by BM25; of equals, the older. `count=False` skips `total_hits`, which is faster."""
        names = (highlight_fields,) if isinstance(highlight_fields, str) else tuple(highlight_fields)
        for name in names:
            if name not in self._analyzers or not self.schema[name].stored:
                raise SchemaError(f"cannot highlight {name!r}: it is not a stored TextField")
        query = self.rewrite(query)
        top = self._hits(*self._searcher().top(query, self._cut(top_k), None, count), count)
        for name in names:
            for hit in top.hits:
                if name in hit.stored_fields:
                    hit.highlights[name] = highlight(hit.stored_fields[name], name, self._analyzers[name], query)
        return top

    def rewrite(self, query: Query, max_terms: int = MAX_TERMS) -> Query:
        """The query with each prefix replaced by its live terms, in order. One with over `max_terms` is an error."""
        return rewrite(query, self.schema, self._snapshot(), _count("max_terms", max_terms))

    def top_documents(
        self, query: Query, top_k: int, allowed: ArrayLike | None = None
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The numbers and scores of the best documents among those `allowed`, which does not change the scores."""
        mask = None if allowed is None else self._mask(allowed)
        docs, scores, _ = self._searcher().top(self.rewrite(query), self._cut(top_k), mask, False)
        return np.array(docs, np.int64), np.array(scores, np.float64)

    def matching(self, query: Query) -> Mask:
        """Whether each document is live and matches."""
        mask = np.zeros(self.max_doc, bool)
        mask[self._searcher().evaluate(self.rewrite(query), None)[0]] = True
        return mask

    def scores(self, query: Query, docs: ArrayLike) -> NDArray[np.float64]:
        """The score of each document; 0 where it is deleted or does not match."""
        distinct, places = np.unique(self._documents(docs), return_inverse=True)
        matches, scores = self._searcher().evaluate(self.rewrite(query), distinct)
        result = np.zeros(len(distinct))
        result[distinct.searchsorted(matches)] = scores
        return result[places]

    def live(self) -> Mask:
        """Whether each document is not deleted."""
        return self._snapshot().live()

    def numbers(self, field: str) -> NDArray[np.int64]:
        """A NumberField's value for each document, deleted ones too; 0 where it has none."""
        if not isinstance(known_field(self.schema, field), NumberField):
            raise SchemaError(f"field {field!r} is not a NumberField")
        columns = [part.segment.numbers[field]["values"] for part in self._snapshot().parts]
        return np.concatenate([np.empty(0, np.int64), *columns])

    def doc_freq(self, field: str, term: str) -> int:
        """The number of live documents that hold the term."""
        return self._searcher().doc_freq(self._indexed(field, term), term)

    def average_length(self, field: str) -> float:
        """The field's words for each live document."""
        return self._snapshot().average_length(self._indexed(field))

    def lengths(self, field: str, docs: ArrayLike) -> NDArray[np.int64]:
        """The number of words, stop words aside, that each document has in the field."""
        return self._snapshot().lengths(self._indexed(field), self._documents(docs))

    def frequencies(self, field: str, terms: Sequence[str], docs: ArrayLike) -> NDArray[np.int32]:
        """How often each term (row) occurs in each document (column); 0 in a deleted one."""
        distinct, places = np.unique(self._documents(docs), return_inverse=True)
        return self._searcher().frequencies(self._indexed(field, *terms), terms, distinct)[:, places]

    def postings(self, field: str, term: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """The live documents that hold the term, in order, and how often each does."""
        return self._snapshot().postings(self._indexed(field, term), term)

    def terms_starting_with(self, field: str, prefix: str) -> list[str]:
        """The terms of live documents' words that begin so, in order."""
        query = PrefixQuery(self._indexed(field), prefix)
        return sorted({term for part in self._snapshot().parts for term in live_terms(part, query)})

    def words_containing(
        self, field: str, part: str, wanted: Callable[[str], bool] = bool, allowed: ArrayLike | None = None
    ) -> Iterator[tuple[str, str]]:
        """The `wanted` words and stems that hold `part`, each with its term, the shortest first.

        They are without case or accents, as `part` must be, and come from the live documents that are `allowed`.
        """
        return self._words(field, part, _vocabulary.containing, wanted, allowed)

    def words_resembling(
        self, field: str, word: str, edits: int, allowed: ArrayLike | None = None
    ) -> Iterator[tuple[str, str]]:
        """Like `words_containing`, the candidates for being within `edits` of a word. The caller measures them.

        They have about its length and its letters, and begin or end as it does.
        """
        edits = _count("edits", edits)
        return self._words(field, word, lambda text: _vocabulary.resembling(text, edits), bool, allowed)

    def _words(
        self,
        field: str,
        text: str,
        finder: Callable[[str], _vocabulary.Finder],
        wanted: Callable[[str], bool],
        allowed: ArrayLike | None,
    ) -> Iterator[tuple[str, str]]:
        field, mask = self._indexed(field, text), None if allowed is None else self._mask(allowed)
        return _vocabulary.words(self._snapshot(), field, finder(text), wanted, mask) if text else iter(())

    def _snapshot(self) -> Snapshot:
        if (snapshot := self._open_snapshot) is None:
            raise ClosedError("this reader is closed; open another with index.open_reader()")
        return snapshot

    def _searcher(self) -> searching.Searcher:
        snapshot, searcher = self._snapshot(), self._open_searcher
        if searcher is None:  # Two threads may each make one, which does no harm.
            searcher = self._open_searcher = searching.Searcher(snapshot)
        return searcher

    def _view(self, parts: Sequence[LiveSegment]) -> "IndexReader":
        held = [HeldSegment(file, part) for (file, _), part in zip(self._held, parts, strict=False)]
        return IndexReader(self._lease.fork("reader"), self._manifest, held, parts[len(held) :])

    def _hits(self, docs: list[int], scores: list[float], total: int, count: bool) -> TopDocs:
        hits = tuple(map(Hit, docs, scores, repeat(self._snapshot())))
        return tuple.__new__(TopDocs, (total if count else None, hits))  # Calling the class takes twice as long.

    def _cut(self, top_k: int) -> int:
        return min(_count("top_k", top_k), self.doc_count)

    def _indexed(self, field: str, *terms: object) -> str:
        indexed_field(self.schema, field)
        if not all(isinstance(term, str) for term in terms):
            raise InvalidRequestError("a term must be a string")
        return field

    def _mask(self, mask: ArrayLike) -> Mask:
        array = np.asarray(mask)
        if array.shape != (self.max_doc,) or (array.size and array.dtype != bool):
            raise InvalidRequestError(f"a mask needs one bool for each of the reader's {self.max_doc} documents")
        return np.ascontiguousarray(array, bool)

    def _documents(self, docs: ArrayLike) -> NDArray[np.int64]:
        array = np.asarray(docs)
        if array.ndim != 1 or (
            array.size and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= self.max_doc)
        ):
            raise InvalidRequestError(f"documents must be a list of integers from 0 to below {self.max_doc}")
        return array.astype(np.int64, copy=False)


def _count(name: str, value: int) -> int:
    if (type(value) is not int and not isinstance(value, np.integer)) or value < 0:
        raise InvalidRequestError(f"{name} must be a whole number and not negative; got {value!r}")
    return int(value)
