"""The parts that pages are made of: controls, and stored text and results as HTML."""
