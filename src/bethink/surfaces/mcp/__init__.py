"""The MCP server. Importing `server` loads the SDK, which is slow, so the transports put that off."""
