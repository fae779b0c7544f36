"""A comment's way from a source into the store."""
