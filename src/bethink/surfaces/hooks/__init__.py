"""`bethink hook`. It runs before every prompt and tool call, so what it imports is the harness's waiting time."""
