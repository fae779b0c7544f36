"""What the product talks about: posts, tags, stances and trees. No input or output."""
