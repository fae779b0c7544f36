"""The commands that collect and tag comments."""
