"""A module for each page. Its `draw` takes a `Visit`."""
