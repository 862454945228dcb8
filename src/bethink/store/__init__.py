"""The catalog, which is the truth, and the indexes derived from it. All SQL is here."""
