"""Reading and writing the catalog's tables: one module for each subject."""
