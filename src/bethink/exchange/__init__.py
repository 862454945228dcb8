"""Export and import of a whole memory as JSON Lines. docs/exchange.md describes the format."""
