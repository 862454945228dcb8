"""From conversation logs to turns and session labels in the catalog."""

from bethink.ingest.conversations.importer import LogBatch, LogImporter
from bethink.ingest.conversations.listing import SessionSummary, list_sessions

__all__ = ["LogBatch", "LogImporter", "SessionSummary", "list_sessions"]
