"""Comments as the rows of a table."""
