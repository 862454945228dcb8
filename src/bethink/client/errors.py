"""The one failure that a `Client` has and an `Engine` has not."""

from bethink.errors import BethinkError


class DaemonError(BethinkError):
    """The daemon cannot be started or reached."""
