"""The results and events of the calls."""
