"""From files to passages: scan, chunk, sync and embed."""
