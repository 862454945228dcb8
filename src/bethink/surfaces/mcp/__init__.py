"""The MCP server. Only `server` and `stdio` import the SDK, which is slow to load."""
