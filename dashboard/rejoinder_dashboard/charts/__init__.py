"""Charts. A click on a mark leads to the comments behind it."""
