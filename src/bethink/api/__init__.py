"""What the calls take and return, the same on every surface. It imports nothing, since a hook passes through it."""
