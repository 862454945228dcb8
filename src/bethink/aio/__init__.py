"""The async forms of the engine, the client and spaces. `bethink.AsyncEngine` and the others are in `facades`."""
