"""Edits to a harness's settings that leave the rest of them as they are."""
