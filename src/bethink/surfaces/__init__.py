"""The ways in. A surface parses, calls the engine and renders; it never ranks or decides trust."""

# Every command takes these, each with a value. They stand here for the code that must read them without argparse.
PLACE_OPTIONS = ("--workspace", "--space", "--config", "--model-cache")
