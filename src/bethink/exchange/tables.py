"""What becomes of each table of the catalog in an export. A test fails for a table that is in neither list."""

# The types of line that carry it.
CARRIED = {
    "added_texts": "text",
    "change_keys": "change",
    "changed_files": "turn",
    "collection_projects": "collection",
    "collections": "collection",
    "corrections": "change",
    "driven_spans": "session",
    "failure_marks": "turn",
    "forgotten": "forgotten removed_note session",
    "given_messages": "message",
    "history": "change",
    "imported_documents": "document",
    "imported_forgettings": "forgotten",
    "imported_notes": "note entry",
    "imported_taints": "passage",
    "imported_vouches": "vouch",
    "lifted_mutes": "mute",
    "mark_times": "mark",
    "marks": "mark",
    "members": "log document",
    "mutes": "mute",
    "passage_taints": "note turn passage change",
    "passages": "note entry turn passage",
    "project_folders": "project",
    "session_projects": "session",
    "session_rises": "read",
    "sessions": "session",
    "sources": "log document",
    "text_metadata": "text",
    "text_versions": "text",
    "texts": "note entry turn passage",
    "turn_facts": "turn",
    "vouches": "vouch",
}

# The reason, and the tables.
LEFT_OUT = {
    "made again from the text, by the importer's own model": ("vectors", "word_codes", "embedding_queue"),
    "one catalog's bookkeeping": ("settings", "counters", "changes", "released_texts", "purges"),
    "how far this machine has read or written its files": (
        *("memory_files", "identity_revisions", "session_logs", "repeated_logs", "shortened_logs"),
        *("likenesses", "id_paths", "passed_over"),
    ),
    "labels of this machine's paths, which travel on the text": ("written_files", "command_runs", "kept_labels"),
    "what a running session has been given": (
        *("live_sessions", "epoch_starts", "given", "tool_calls", "told_failures", "client_notes"),
        *("deliveries", "delivered_lines"),
    ),
}
