"""The RST parser's text work: units from the segmenter, trees from a search over cuts."""
