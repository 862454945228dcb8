"""The ways in. A surface parses, calls the engine and renders; it never ranks or decides trust."""
