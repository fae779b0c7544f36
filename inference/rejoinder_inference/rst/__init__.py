"""The RST parser: units from a segmenter, trees from a search over span scores."""
