"""Tells which languages a text is in, and what the forms of one word have in common."""
