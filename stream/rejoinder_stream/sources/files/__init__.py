"""Discussions that were saved as files."""
