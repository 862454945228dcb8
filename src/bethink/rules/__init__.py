"""Finds the rules that the owner has stated or keeps repeating, in their own words and with no model."""
