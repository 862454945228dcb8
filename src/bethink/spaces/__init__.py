"""Many people's memories in one process. `bethink.Spaces` is in `spaces`."""
