"""Readers that turn a source into posts."""
