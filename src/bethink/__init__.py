"""Local memory for AI agents."""
