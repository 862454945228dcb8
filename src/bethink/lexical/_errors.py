"""The library's expected failures."""

from collections.abc import Sequence

from bethink.core.errors import InvalidRequestError, LimitError, NotFoundError, StorageError

_EXCERPT_RADIUS = 200


class SchemaError(InvalidRequestError):
    """A schema is malformed, or a document or query does not fit it."""


class QuerySyntaxError(InvalidRequestError):
    """A query string cannot be parsed. Printed, it shows a caret under `source[offset]`."""

    def __init__(self, message: str, offset: int, source: str) -> None:
        super().__init__(message, offset, source)
        self.message = message
        self.offset = offset
        self.source = source

    def __str__(self) -> str:
        start = max(0, self.offset - _EXCERPT_RADIUS)
        excerpt = "".join(c if c.isprintable() else " " for c in self.source[start : self.offset + _EXCERPT_RADIUS])
        return f"{self.message} at offset {self.offset}\n{excerpt}\n{' ' * _columns(excerpt[: self.offset - start])}^"


def _columns(text: str) -> int:
    from unicodedata import combining, east_asian_width

    return sum(2 if east_asian_width(c) in "WF" else 1 for c in text if not combining(c))


class TooManyTermsError(LimitError):
    """A prefix stands for more than `limit` terms."""

    def __init__(self, limit: int, prefix: str = "") -> None:
        super().__init__(limit, prefix)
        self.limit = limit
        self.prefix = prefix

    def __str__(self) -> str:
        return f"the prefix {self.prefix!r} expands to more than {self.limit} terms; make it longer"


class ClosedError(InvalidRequestError):
    """A reader or writer was used after `close()`."""


class IndexNotFoundError(NotFoundError):
    """The folder holds no index."""


class IndexExistsError(StorageError):
    """The folder holds an index already."""


class IndexLockedError(StorageError):
    """Another writer is open."""


class CorruptIndexError(StorageError):
    """The file at `path` is missing or damaged."""

    def __init__(self, path: object, reason: str) -> None:
        super().__init__(path, reason)
        self.path = str(path)
        self.reason = reason

    def __str__(self) -> str:
        return f"{self.path} is damaged ({self.reason}); restore or rebuild the index"


class CloseError(StorageError):
    """Closing went to its end, but the clean-up steps in `errors` failed."""

    def __init__(self, errors: Sequence[Exception]) -> None:
        super().__init__(tuple(errors))
        self.errors = tuple(errors)

    def __str__(self) -> str:
        return f"closed, but cleaning up failed ({'; '.join(map(str, self.errors))}); the next writer will try again"
