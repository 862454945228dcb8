"""The databases that can hold a catalog."""
