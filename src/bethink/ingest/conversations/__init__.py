"""From conversation logs to turns and session labels in the catalog."""

from bethink.ingest.conversations.importer import LogBatch, LogImporter
from bethink.ingest.conversations.listing import list_sessions

__all__ = ["LogBatch", "LogImporter", "list_sessions"]
