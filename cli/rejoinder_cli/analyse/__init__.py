"""The commands that read a store's results."""
