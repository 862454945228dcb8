"""Sessions and their labels, notes and identity, and the owner's power over them."""
