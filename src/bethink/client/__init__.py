"""The library's calls over HTTP. `bethink.Client` is in `client`."""
