"""Reads RST treebanks."""
