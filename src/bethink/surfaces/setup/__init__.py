"""Plugs bethink into a harness, and checks that it still is."""
