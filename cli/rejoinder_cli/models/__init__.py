"""The commands that run, train and evaluate models."""
