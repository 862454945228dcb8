"""The calls for programs that have no logs and no files: messages, a turn's context, and added texts."""
