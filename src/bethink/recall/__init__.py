"""From a question to a response: plan, gather, rank, add context and render."""
