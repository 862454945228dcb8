"""Looking after a workspace: checks, backups and restoring."""
