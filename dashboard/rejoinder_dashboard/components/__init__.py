"""Stored text and results as HTML."""
