"""The indexes derived from the catalog, and the views that search them."""
