"""Search results."""

from typing import Any, NamedTuple

from bethink.lexical._snapshot import Snapshot


class Hit:
    """A document's number in its reader, and its score. It stays usable after the reader is closed."""

    __slots__ = ("_fields", "_highlights", "_snapshot", "doc", "score")

    def __init__(self, doc: int, score: float, snapshot: Snapshot) -> None:
        self.doc = doc
        self.score = score
        self._snapshot = snapshot
        self._fields: dict[str, Any] | None = None
        self._highlights: dict[str, str] | None = None

    @property
    def stored_fields(self) -> dict[str, Any]:
        """The stored values that the document has, unpacked when first asked for."""
        if self._fields is None:
            segment, doc = self._snapshot.locate(self.doc)
            self._fields = segment.stored_fields(doc)
        return self._fields

    @property
    def highlights(self) -> dict[str, str]:
        """HTML for each of the search's `highlight_fields` that the document has."""
        if self._highlights is None:
            self._highlights = {}
        return self._highlights

    def __eq__(self, other: object) -> bool:
        # Not the number: a merge changes that, and nothing else.
        return isinstance(other, Hit) and self._content() == other._content()

    def _content(self) -> tuple[float, dict[str, Any], dict[str, str]]:
        return self.score, self.stored_fields, self.highlights

    def __repr__(self) -> str:
        return f"Hit(doc={self.doc}, score={self.score}, stored_fields={self.stored_fields})"


class TopDocs(NamedTuple):
    """The best hits, best first, and the number of all matches (None with `count=False`)."""

    total_hits: int | None
    hits: tuple[Hit, ...]
