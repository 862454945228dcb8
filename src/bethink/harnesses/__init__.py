"""All that bethink knows of each harness, a folder for each. Start with `registry`."""
