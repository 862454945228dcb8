"""Every expected failure. A message is one line that names the cause and, where there is one, the remedy."""


class BethinkError(Exception):
    """The base of all failures that a caller can expect."""


class ConfigError(BethinkError):
    """The configuration cannot be read, or one of its keys is wrong."""


class InvalidRequestError(BethinkError, ValueError):
    """An argument is missing, malformed or out of range."""


class LimitError(InvalidRequestError):
    """Input is past one of the configured limits."""


class RateLimitError(LimitError):
    """A token has made too many requests. Nothing was done, and the message says when to try again."""


class NotFoundError(BethinkError, LookupError):
    """No such collection, file, passage or session."""


class RefusedError(BethinkError):
    """The trust rules or the state of memory forbid the action. Nothing was changed."""


class UnreadableFileError(BethinkError):
    """A reader cannot get text out of a file. The message is the reason, without the path."""


class ModelError(BethinkError):
    """A model cannot be fetched, loaded or reached."""


class StorageError(BethinkError):
    """The workspace cannot be read or written."""


class FormatVersionError(StorageError):
    """Stored data is in a format that this release does not know."""


class DaemonError(BethinkError):
    """The daemon cannot be started or reached."""
