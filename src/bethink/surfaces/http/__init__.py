"""The daemon: the library's calls over HTTP."""
