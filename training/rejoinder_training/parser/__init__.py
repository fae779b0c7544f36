"""Training and scoring the RST parser."""
