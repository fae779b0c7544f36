"""Tagged comments as files for other tools."""
