"""Fits the small things that stand on a frozen encoder: curves, thresholds and last layers."""
