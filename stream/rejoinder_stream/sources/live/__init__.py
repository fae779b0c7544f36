"""Forums that are followed as people write."""
