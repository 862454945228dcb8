"""Gives an agent framework bethink's tools, a context before each model call, and capture after it."""
