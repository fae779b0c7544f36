"""Trained models as a folder: complete, offline, and free of pickles."""
