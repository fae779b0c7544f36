"""Reads labels and treebanks, and makes batches of them."""
