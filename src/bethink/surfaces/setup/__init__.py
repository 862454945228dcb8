"""Plugs bethink into a harness: what each needs in its settings, and edits that leave the rest of them as they are."""
