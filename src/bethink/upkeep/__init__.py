"""Looking after a workspace: checks, reindexing, backups and restoring."""
