"""Scores each model against labels, with intervals."""
